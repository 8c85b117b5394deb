"""The suites by name."""

import itertools
from collections.abc import Iterable, Iterator

from frodolab.errors import InputError, choice, integer, octets
from frodolab.params import Params, lookup, warn_if_non_standard
from frodolab.reference.drbg import DRBG, MASTER_SEED
from frodolab.vectors.case import Case
from frodolab.vectors.suites import functions, kem

_FUNCTION_SUITES = ("gen", "sample", "pack", "encode", "decode", "products")
_MAKERS = {
    "kat": kem.known_answers,
    "rejection": kem.rejection,
    "lengths": kem.lengths,
    **{name: getattr(functions, name) for name in _FUNCTION_SUITES},
}
_UNIONS = {"functions": _FUNCTION_SUITES, "all": tuple(_MAKERS)}


def expand(suite: str | Iterable[str]) -> list[str]:
    names = [choice("suite", name, [*_MAKERS, *_UNIONS]) for name in ([suite] if isinstance(suite, str) else suite)]
    if not names:
        raise InputError("Name at least one suite.")
    return list(dict.fromkeys(part for name in names for part in _UNIONS.get(name, [name])))


def record_count(suites: list[str], count: int | None) -> int:
    """As in the official files; but a few are enough beside other suites."""
    if count is not None and "kat" not in suites:
        raise InputError("count is the number of records in the kat suite, which was not chosen.")
    return integer("count", count, 1, 10**12) if count is not None else 100 if suites == ["kat"] else 3


def cases(
    params: str | Params, suite: str | Iterable[str] = "kat", *, count: int | None = None, seed: bytes = MASTER_SEED
) -> Iterator[Case]:
    """The cases of one or more suites, one at a time. `seed` is the 48-byte seed of NIST's master generator.

    The suites are "kat", "rejection", "lengths", "gen", "sample", "pack", "encode", "decode" and "products". The last
    six together are "functions", and all nine are "all".
    """
    p, suites = lookup(params), expand(suite)
    records = record_count(suites, count)
    seed = octets("seed", seed)  # a copy, since the cases are made later
    DRBG(seed)  # refuses a bad seed now, not at the first case
    warn_if_non_standard(p)
    parts = (itertools.islice(_MAKERS[name](p, seed), records if name == "kat" else None) for name in suites)
    return itertools.chain.from_iterable(parts)
