"""What a whole operation costs."""

import dataclasses

TITLES = {"keygen": "KeyGen", "encaps": "Encaps", "decaps": "Decaps"}
STAGES = ("generating", "multiplying", "hashing", "sampling", "packing", "other")


@dataclasses.dataclass(frozen=True)
class Cost:
    """Of one operation. Instructions and bytes are counted. Cycles are estimated, and the last six add up to them."""

    operation: str  # "keygen", "encaps" or "decaps"
    instructions: int
    cycles: int
    stack: int  # bytes, with static data, and without the keys and the ciphertext
    flash: int  # bytes, for all three operations
    generating: int
    multiplying: int
    hashing: int
    sampling: int
    packing: int
    other: int
