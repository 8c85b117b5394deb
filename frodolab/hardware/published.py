"""Figures and equations from the hardware paper. Its areas are Vivado's, for a Zynq UltraScale+."""

from frodolab.params import NBAR

PAPER = '"Accelerating FrodoKEM in Hardware" (Deshpande, Longa and Szefer)'

# Table 2, by the rounds of Keccak in a cycle, or 0 for AES: LUTs, flip-flops, and cycles for a block.
TABLE_2 = {1: (4_086, 1_621, 25), 2: (7_725, 1_621, 13), 3: (11_157, 1_621, 9), 0: (7_569, 2_698, 1)}
# Table 3, by T: LUTs, flip-flops, DSPs and BRAMs; and thousands of cycles for each n.
TABLE_3_AREA = {16: (1_372, 662, 16, 15), 32: (2_382, 1_170, 32, 15), 64: (4_910, 2_191, 64, 29)}
TABLE_3_CYCLES = {
    16: {640: 205, 976: 476, 1344: 903},
    32: {640: 102, 976: 238, 1344: 451},
    64: {640: 51, 976: 119, 1344: 226},
}
NARROW_ASIC_RATIO = 0.023 / 0.028  # Table 3 at T = 16: mm² of logic with 16 × 5 bits, over that with 16 × 16
# Table 5, by T and feeder: thousands of cycles for a whole KeyGen at n = 640. T = 1 is Howe et al.'s core.
KEYGEN = {(1, "shake"): 3_276, (16, "shake"): 210, (32, "shake"): 105, (64, "shake"): 53}
KEYGEN |= {(1, "aes"): 3_276, (16, "aes"): 208, (32, "aes"): 140, (64, "aes"): 140}


def equation_1(n: int, multipliers: int) -> int:
    """Cycles for a product with A."""
    return 2 + -(-n * n * NBAR // multipliers)


def equation_2(n: int, multipliers: int) -> int:
    """Cycles to multiply a row; a feeder that needs more for one stalls the unit."""
    return n * NBAR // multipliers


def equation_3(n: int, rounds: int) -> int:
    """Cycles to generate a row with SHAKE128."""
    return -(-n * 16 // 1344) * (24 // rounds + 1)
