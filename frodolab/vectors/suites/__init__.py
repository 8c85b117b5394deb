"""This package builds the suites of test cases, and selects them by name."""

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
    """Return the chosen suites without repeats, with "functions" and "all" replaced by their members."""
    names = [choice("suite", name, [*_MAKERS, *_UNIONS]) for name in ([suite] if isinstance(suite, str) else suite)]
    if not names:
        raise InputError("Name at least one suite.")
    return list(dict.fromkeys(part for name in names for part in _UNIONS.get(name, [name])))


def record_count(suites: list[str], count: int | None) -> int:
    """Return how many records the kat suite gets.

    The default is 100, as in the official files, but 3 are enough beside other suites.
    """
    if count is not None and "kat" not in suites:
        raise InputError("count is the number of records in the kat suite, which was not chosen.")
    return integer("count", count, 1, 10**12) if count is not None else 100 if suites == ["kat"] else 3


def cases(
    params: str | Params, suite: str | Iterable[str] = "kat", *, count: int | None = None, seed: bytes = MASTER_SEED
) -> Iterator[Case]:
    """Return an iterator over the test cases of one or more suites. Each case is computed when it is needed.

    Args:
        params: The parameter set, or its name.
        suite: The name of a suite, or several names. "kat" has NIST's known-answer records, "rejection" tests implicit
            rejection, and "lengths" has inputs of wrong lengths. "gen", "sample", "pack", "encode", "decode" and
            "products" test single functions. These six together are "functions", and all nine are "all".
        count: The number of records in the "kat" suite. The default is 100, or 3 beside other suites.
        seed: The 48-byte seed of NIST's master generator, from which every suite draws its random inputs. The default
            is that of the official files.

    Returns:
        An iterator of `Case` objects, suite by suite.

    Raises:
        InputError: The parameter set or a suite is unknown, `count` is out of range or given without the "kat" suite,
            or `seed` is not 48 bytes.

    Example:
        >>> import frodolab
        >>> case = next(frodolab.vectors.cases("FrodoKEM-640-AES", "encode"))
        >>> case
        <Case of encode: the digits 0, 1, 2 and so on>
        >>> case.inputs["mu"][:1].hex(), case.outputs["matrix"][:8].hex(" ", 2)
        ('e4', '0000 0020 0040 0060')
    """
    p, suites = lookup(params), expand(suite)
    records = record_count(suites, count)
    seed = octets("seed", seed)  # a copy, since the cases are made later
    DRBG(seed)  # refuses a bad seed now, not at the first case
    warn_if_non_standard(p)
    parts = (itertools.islice(_MAKERS[name](p, seed), records if name == "kat" else None) for name in suites)
    return itertools.chain.from_iterable(parts)
