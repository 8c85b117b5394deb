"""The memories of the STM32F407. Its 192 KB of RAM are two banks that do not touch."""

FLASH = range(0x0800_0000, 0x0810_0000)
CCM = range(0x1000_0000, 0x1001_0000)  # holds the operands
SRAM = range(0x2000_0000, 0x2002_0000)  # holds static data and the stack
RNG = range(0x5006_0000, 0x5006_2000)  # for the emulator: how many coins have been drawn, and then these two
FAILING_COIN = RNG[4]  # the index of the coin at which the generator reports an error
COINS = RNG[8:4100]
