"""This module writes KeyGen, Encaps and Decaps as programs for the core's datapath. No step depends on any data.

A step takes bytes or entries from a source, may transform them, and gives them to its sinks. A product that a step
starts runs in the background, and the first step that reads the result waits for it.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from frodolab.hardware.design import LARGEST_N
from frodolab.hardware.requests import MASK_SEED_BYTES
from frodolab.hardware.rtl.kem.layouts import After, Before, Combine, Length, Operation, Phase, Source
from frodolab.hardware.rtl.layouts import Mode
from frodolab.params import LEN_SEED_A, NBAR, Params

_MATRIX, _SMALL = 2 * NBAR * LARGEST_N, 2 * NBAR * NBAR

Step = dict[str, Any]  # the fields of layouts.STEP that are not zero


def bytes_of(p: Params) -> dict[Length, int]:
    """Return the number of bytes that each `Length` stands for in that parameter set."""
    return {
        Length.ONE: 1,
        Length.SEED_A: LEN_SEED_A,
        Length.MASK_SEED: MASK_SEED_BYTES,
        Length.SEC: p.len_sec,
        Length.SEED_SE: p.len_se,
        Length.SALT: p.len_salt,
        Length.PK: p.length("pk"),
        Length.PACKED: p.len_c1,
        Length.PACKED_SMALL: p.len_c2,
        Length.MATRIX: 2 * NBAR * p.n,
        Length.SMALL: 2 * NBAR * NBAR,
    }


class Field(NamedTuple):
    """A Field is the place of one value, such as seedA or E, in one of the datapath's two memories."""

    memory: str  # "bytes" or "entries"
    address: int
    length: Length


def _fields(memory: str, *fields: tuple[Length, int]) -> list[Field]:
    """Lay out fields one after another in `memory`. Each is given as its length and the bytes of its longest value."""
    starts = itertools.accumulate((room for _, room in fields), initial=0)
    return [Field(memory, start, length) for (length, _), start in zip(fields, starts, strict=False)]


SEED_A, B, C1, C2, SALT, MU, SEED_SE, K, PKH, SS, Z, MASK_SEED = _fields(
    "bytes",
    *((Length.SEED_A, LEN_SEED_A), (Length.PACKED, _MATRIX), (Length.PACKED, _MATRIX), (Length.PACKED_SMALL, _SMALL)),
    *((Length.SALT, 64), (Length.SEC, 32), (Length.SEED_SE, 64), (Length.SEC, 32), (Length.SEC, 32), (Length.SEC, 32)),
    *((Length.SEED_A, LEN_SEED_A), (Length.MASK_SEED, MASK_SEED_BYTES)),
)
E, V, S_OF_DECAPS = _fields("entries", (Length.MATRIX, _MATRIX), (Length.SMALL, _SMALL), (Length.SEC, 32))
BYTES_SIZE, ENTRIES_SIZE = MASK_SEED.address + MASK_SEED_BYTES, S_OF_DECAPS.address + 32

# These fields are aliases: PK spans SEED_A and B, and the others reuse fields that are not in use at the time.
PK = SEED_A._replace(length=Length.PK)
S_OF_KEYGEN, ST_OF_KEYGEN, ST_OF_DECAPS = K, C1._replace(length=Length.MATRIX), E


def _step(*parts: Step, **fields: object) -> Step:
    """Return the step that merges these parts and fields. Sinks accumulate, and otherwise the last value wins."""
    step: Step = {"phase": Phase.COMPUTING, "sinks": {}}
    for part in (*parts, fields):
        step |= part | {"sinks": step["sinks"] | part.get("sinks", {})}
    return step


def _read(field: Field) -> Step:
    """Return the part of a step that reads `field`. The memory of entries is read by adding it to the constant 0."""
    if field.memory == "entries":
        return {"source": Source.CONSTANT, "length": field.length} | _plus(field)
    return {"source": Source.BYTES, "origin": field.address, "length": field.length}


def _from(source: Source, length: Length, origin: int = 0) -> Step:
    return {"source": source, "length": length, "origin": origin}


def _plus(field: Field, combine: Combine = Combine.ADD) -> Step:
    return {"combine": combine, "operand": field.address}


def _to(sink: Field | str) -> Step:
    return {"sinks": {sink: 1}} if isinstance(sink, str) else {"sinks": {sink.memory: 1}, "target": sink.address}


def _compared_with(field: Field) -> Step:
    return {"sinks": {"compare": 1}, "target": field.address}


def _product(mode: Mode) -> Step:
    return {"multiplies": 1, "mode": mode}


_SAMPLED = {"source": Source.HASH, "before": Before.SAMPLE, "length": Length.MATRIX}
_UNPACKED, _PACKED = {"before": Before.UNPACK}, {"after": After.PACK}


def _loaded(*fields: Field) -> list[Step]:
    return [_step(_from(Source.INPUT, field.length), _to(field), phase=Phase.LOADING) for field in fields]


def _unloaded(*fields: Field) -> list[Step]:
    return [_step(_read(field), _to("output"), phase=Phase.UNLOADING) for field in fields]


def _absorbed(*parts: Field | int, new: bool = True, end: bool = True) -> Iterator[Step]:
    """Yield the steps that absorb these fields into the sponge. An integer stands for that single byte.

    The steps start a new hash if `new`, and pad the message after the last part if `end`.
    """
    for index, part in enumerate(parts):
        source = _from(Source.CONSTANT, Length.ONE, part) if isinstance(part, int) else _read(part)
        yield _step(source, _to("hash"), new_hash=new and index == 0, end_hash=end and index == len(parts) - 1)


def _squeezed(*fields: Field) -> list[Step]:
    return [_step(_from(Source.HASH, field.length), _to(field)) for field in fields]


def _keygen() -> Iterator[Step]:
    yield from _loaded(S_OF_KEYGEN, SEED_SE, Z)
    yield from _absorbed(Z)
    yield _step(_from(Source.HASH, Length.SEED_A), _to(SEED_A), _to("seed"))
    yield from _absorbed(0x5F, SEED_SE)
    yield _step(_SAMPLED, _to("stored"), _to(ST_OF_KEYGEN))
    yield _step(_product(Mode.AS), _SAMPLED, _to(E))
    yield from _absorbed(SEED_A, end=False)
    yield _step(_from(Source.COLUMNS, Length.MATRIX), _plus(E), _PACKED, _to(B), _to("hash"), end_hash=1)
    yield from _squeezed(PKH)
    yield from _unloaded(PK, S_OF_KEYGEN, PK, ST_OF_KEYGEN, PKH)


def _encrypt() -> Iterator[Step]:
    """Yield the steps that Encaps and Decaps share. They leave C in `V`, E' in `E`, and the product S'A under way."""
    yield from _absorbed(PKH, MU, SALT)
    yield from _squeezed(SEED_SE, K)
    yield from _absorbed(0x96, SEED_SE)
    yield _step(_read(SEED_A), _to("seed"))
    yield _step(_SAMPLED, _to("stored"))
    yield _step(_product(Mode.SB), _read(B), _UNPACKED, _to("lines"))
    yield _step(_from(Source.ROWS, Length.SMALL), _to(V))
    yield _step(_product(Mode.SA), _SAMPLED, _to(E))
    yield _step(_SAMPLED, _plus(V), _to(V), length=Length.SMALL)
    yield _step(_read(MU), _plus(V), _to(V), before=Before.ENCODE)


def _encaps() -> Iterator[Step]:
    yield from _loaded(PK, MU, SALT)
    yield from _absorbed(PK)
    yield from _squeezed(PKH)
    yield from _encrypt()
    yield _step(_read(V), _PACKED, _to(C2))
    yield _step(_from(Source.ROWS, Length.MATRIX), _plus(E), _PACKED, _to(C1), _to("hash"), new_hash=1)
    yield from _absorbed(C2, SALT, K, new=False)
    yield from _squeezed(SS)
    yield from _unloaded(C1, C2, SALT, SS)


def _decrypt() -> Iterator[Step]:
    """Yield the steps that decode C - B'S into `MU`."""
    yield _step(_read(ST_OF_DECAPS), _to("stored"))
    yield _step(_product(Mode.BS), _read(C1), _UNPACKED, _to("lines"))
    yield _step(_read(C2), _UNPACKED, _to(V))
    yield _step(_from(Source.COLUMNS, Length.SMALL), _plus(V), _to(MU), after=After.DECODE)


def _decrypt_masked() -> Iterator[Step]:
    """Yield the steps that decode C - B'S into `MU`, with S split into two shares.

    The multipliers see only S0, which is the hash of the mask's seed, and then S1 = S - S0.
    """
    yield _step(_read(C1), _UNPACKED, _to("stored"))
    yield from _absorbed(MASK_SEED)
    yield _step(_product(Mode.BS_MASKED), _from(Source.HASH, Length.MATRIX), _to("lines"))
    yield from _absorbed(MASK_SEED)
    yield _step(_from(Source.HASH, Length.MATRIX), _plus(ST_OF_DECAPS, Combine.SUBTRACT_FROM), _to("lines"))
    yield _step(_read(C2), _UNPACKED, _to(V))
    yield _step(_from(Source.ROWS, Length.SMALL), _plus(V), _to(V))
    yield _step(_from(Source.ROWS, Length.SMALL, origin=1), _plus(V), _to(MU), after=After.DECODE)


def _decaps(masked: bool) -> Iterator[Step]:
    yield from _loaded(S_OF_DECAPS, PK, ST_OF_DECAPS, PKH, C1, C2, SALT, *[MASK_SEED] * masked)
    yield from _decrypt_masked() if masked else _decrypt()
    yield from _encrypt()
    yield _step(_read(V), _PACKED, _compared_with(C2))
    yield from _absorbed(C1, C2, SALT, end=False)
    yield _step(_from(Source.ROWS, Length.MATRIX), _plus(E), _PACKED, _compared_with(C1))
    yield _step(_read(K), _plus(S_OF_DECAPS, Combine.REPLACE_IF_REJECTED), _to("hash"), end_hash=1)
    yield from _squeezed(SS)
    yield from _unloaded(SS)


def programs() -> dict[tuple[Operation, bool], list[Step]]:
    """Return the steps of each program, keyed by its operation and by whether it is masked."""
    found = {
        (Operation.KEYGEN, False): list(_keygen()),
        (Operation.ENCAPS, False): list(_encaps()),
        (Operation.DECAPS, False): list(_decaps(masked=False)),
        (Operation.DECAPS, True): list(_decaps(masked=True)),
    }
    for steps in found.values():
        steps[-1]["last"] = 1
    return found
