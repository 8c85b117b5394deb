"""Figures from the two microcontroller papers. All were measured on an STM32F407, for the Round 1 scheme."""

PAPER = "the Cortex-M4 paper (FrodoKEM-640 with smlad and xoshiro128**)"
SLIDES = 'by Howe, Oder, Krausz and Güneysu, "Standard Lattice-Based Key Encapsulation on Embedded Devices"'

# Table 2, n = 640 at 24 MHz: cycles in all, for generating A, and for multiplying. "c" is its column "Ref".
TABLE_2: dict[tuple[str, str, str], tuple[int | None, int | None, int]] = {
    ("cshake", "as", "c"): (90_053_180, 73_612_819, 16_423_218),
    ("cshake", "as", "inner-product"): (78_068_108, 71_948_659, 6_114_896),
    ("cshake", "sa", "c"): (105_905_509, 73_614_739, 35_955_867),
    ("cshake", "sa", "row-by-chunk"): (80_789_865, 73_615_219, 7_578_258),
    ("aes", "as", "c"): (48_764_566, 32_315_402, 16_423_218),
    ("aes", "as", "inner-product"): (38_449_619, 32_327_961, 6_114_896),
    ("aes", "sa", "c"): (50_544_249, 32_469_159, 17_240_744),
    ("aes", "sa", "row-by-chunk"): (40_292_651, 32_469_079, 7_041_221),
    ("xoshiro", "as", "row-by-chunk"): (10_811_476, 2_867_639, 7_527_058),
    ("xoshiro", "sa", "inner-product"): (9_192_436, 3_072_351, 6_115_378),
    # Section 5.2, in the text.
    ("stored", "sb", "c"): (None, None, 369_439),
    ("stored", "sb", "row-by-chunk"): (None, None, 111_103),
    ("stored", "bs", "c"): (None, None, 410_222),
    ("stored", "bs", "inner-product"): (None, None, 84_461),
}

NOT_REPRODUCED = (
    ("Paper, Table 1", "Cycles of KeyGen, Encaps and Decaps at 168 MHz", "14.2 to 118.7 million"),
    ("Paper, Table 2, last three rows", "Cycles of KeyGen, Encaps and Decaps at 24 MHz", "14.0 to 112.1 million"),
    ("Paper, Table 3", "Cycles beside those of PQM4 and Howe et al.", "9.2 to 112.4 million"),
    ("Slides, cycle counts", "Cycles of a whole key exchange at 168 MHz", "140.4 to 695.0 million"),
    ("Slides, stack usage", "Stack of KeyGen, Encaps and Decaps", "22,376 to 63,628 bytes"),
)
