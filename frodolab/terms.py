"""What can be measured, by its name in options and files, with the words that people read."""

__all__: list[str] = []

PRODUCTS = {"sa": "S'A", "as": "AS"}
OPERATIONS = {"keygen": "KeyGen", "encaps": "Encaps", "decaps": "Decaps"}
SOURCES = {
    "stored": "A stored",
    "aes": "A generated with AES",
    "shake": "A generated with SHAKE",
    "cshake": "A generated with cSHAKE",
    "xoshiro": "A generated with xoshiro128** (non-standard)",
}
