"""`trace`: every intermediate value of the reference's operations."""

from frodolab.errors import InputError
from frodolab.params import Params, lookup
from frodolab.vectors import intermediates
from frodolab.vectors.compare.assumptions import inputs_in
from frodolab.vectors.intermediates import Trace
from frodolab.vectors.parse.reading import Source


def trace(
    params: str | Params,
    operation: str = "all",
    *,
    record: int = 0,
    seed: bytes | None = None,
    coins: bytes | None = None,
    pk: bytes | None = None,
    sk: bytes | None = None,
    ct: bytes | None = None,
    flip: int | None = None,
    file: Source | None = None,
) -> Trace:
    """For "keygen", "encaps", "decaps" or "all": each variable by name, as bytes or a list of rows.

    Inputs that are not given are those of the official `record`, or of the record with that `seed`. `flip` changes a
    bit of the ciphertext before Decaps; bit 0 is the top bit of byte 0. Decaps's decision is in "accepted".
    `pk`, `sk` and `ct` may be DER or PEM, and `sk` also KeyGen's coins. A `file` gives the inputs of its first record;
    "all" then means the operations for which it has them.
    """
    p, wanted = lookup(params), intermediates.operations(operation)
    if flip is not None and "decaps" not in wanted:
        raise InputError("flip changes the ciphertext that Decaps gets, so trace decaps.")
    given = intermediates.given_inputs(p, wanted, coins=coins, pk=pk, sk=sk, ct=ct)
    if file is not None:
        its_seed, its_inputs = inputs_in(p, file)
        given = {name: dict(its_inputs[name]) | given[name] for name in wanted}
        seed = its_seed if seed is None else seed
        wanted = [name for name in wanted if seed or len(given[name]) == len(intermediates.INPUTS[name])]
        if not wanted:
            raise InputError("The file lacks an input: KeyGen takes coins, Encaps pk and coins, and Decaps sk and ct.")
    return intermediates.run(p, intermediates.record_seed(record) if seed is None else seed, wanted, given, flip)
