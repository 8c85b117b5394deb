"""What can be measured, by its name in options and files, with the words that people read."""

__all__: list[str] = []

PRODUCTS = {"sa": "S'A", "as": "AS"}
OPERATIONS = {"keygen": "KeyGen", "encaps": "Encaps", "decaps": "Decaps"}
MANY_KEYS = {
    "keygen_batch": "KeyGen of many keys",
    "encaps_each": "Encaps to many keys",
    "decaps_each": "Decaps with many keys",
}
WHOLE = OPERATIONS | MANY_KEYS
ALONE, SHARED = "alone", "shared"  # the states of a core
SOURCES = {
    "stored": "A stored",
    "aes": "A generated with AES",
    "shake": "A generated with SHAKE",
    "cshake": "A generated with cSHAKE",
    "xoshiro": "A generated with xoshiro128** (non-standard)",
}


def single(operation: str) -> str:
    """The one of OPERATIONS that a whole operation repeats."""
    return operation.partition("_")[0]
