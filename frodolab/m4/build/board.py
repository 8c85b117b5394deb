"""This module has the memory map of the STM32F407, whose 192 KB of RAM are two separate banks."""

FLASH = range(0x0800_0000, 0x0810_0000)
CCM = range(0x1000_0000, 0x1001_0000)  # the core-coupled RAM, which holds the operands
SRAM = range(0x2000_0000, 0x2002_0000)  # holds static data and the stack
RNG = range(0x5006_0000, 0x5006_2000)  # emulated: the count of random bytes drawn, then FAILING_COIN and COINS
FAILING_COIN = RNG[4]  # holds the index of the random byte at which randombytes reports an error
COINS = RNG[8:4100]  # holds the bytes that randombytes returns
