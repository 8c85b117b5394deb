"""This module holds the numbers that Bos et al. (2021) published.

None of them is measured here, and no measurement depends on them.
"""

CITATION = (
    "J. W. Bos, M. Ofner, J. Renes, T. Schneider and C. van Vredendaal, "
    "“The Matrix Reloaded: Multiplication Strategies in FrodoKEM”"
)
MACHINE = "one core of an AMD Ryzen 9 3900XT, in C with AVX2"

STRATEGIES = ("x64", "strassen", "rwcf")  # the columns of Table 2

# Table 2, in thousands of cycles, by n, operation and source of A. The paper calls a stored A "pre".
TABLE2 = {
    (640, "as", "stored"): (208, 212, 212),
    (640, "sa", "stored"): (396, 282, 202),
    (640, "as", "aes"): (473, 477, 477),
    (640, "sa", "aes"): (661, 547, 467),
    (640, "keygen", "aes"): (902, 902, 903),
    (640, "encaps", "aes"): (1275, 1174, 1068),
    (640, "decaps", "aes"): (1232, 1121, 1025),
    (976, "as", "stored"): (507, 508, 501),
    (976, "sa", "stored"): (931, 759, 493),
    (976, "as", "aes"): (1095, 1096, 1089),
    (976, "sa", "aes"): (1519, 1347, 1081),
    (976, "keygen", "aes"): (1718, 1727, 1712),
    (976, "encaps", "aes"): (2398, 2246, 1955),
    (976, "decaps", "aes"): (2310, 2141, 1850),
    (1344, "as", "stored"): (1060, 1031, 1024),
    (1344, "sa", "stored"): (1888, 1412, 1012),
    (1344, "as", "aes"): (2140, 2111, 2104),
    (1344, "sa", "aes"): (2968, 2492, 2092),
    (1344, "keygen", "aes"): (3070, 3023, 3017),
    (1344, "encaps", "aes"): (4279, 3777, 3363),
    (1344, "decaps", "aes"): (4130, 3634, 3221),
}

# Section 4.2. The paper does not say whether A was stored for these.
CROSSOVER_ROWS = {640: 120, 976: 152, 1344: 64}
GAIN_OVER_RWCF = {640: 9, 976: 5, 1344: 10}  # percent, at batch 128
GAIN_OVER_X64 = {640: 26, 976: 16, 1344: 16}
# The paper's "5 to 11%" and "19 to 35%" restate these gains as speed-ups: 1 / 0.95 = 1.05, and so on.


def kilocycles(n: int, operation: str, source: str, strategy: str) -> int:
    """Return an entry of the published Table 2, in thousands of cycles."""
    return TABLE2[n, operation, source][STRATEGIES.index(strategy)]
