"""All that follows from a record's own inputs. An input is a value that cannot be derived from the others."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from frodolab.errors import InputError
from frodolab.params import LEN_SEED_A, NBAR, Params
from frodolab.reference.api import algorithms
from frodolab.reference.drbg import LEN_SEED, record_coins
from frodolab.reference.functions import split
from frodolab.vectors.intermediates import INPUTS, Trace, order
from frodolab.vectors.oracle import ArrayFunctions
from frodolab.vectors.parse import notation
from frodolab.vectors.parse.entries import Entry

Given: TypeAlias = Mapping[str, Mapping[str, bytes]]  # inputs that are meant for one operation


class Inputs(NamedTuple):
    values: dict[str, bytes]  # the pieces of the coins, and pk, sk and ct where no coins lead to them
    entries: set[Entry]  # those that gave them


def pieces(p: Params, operation: str) -> dict[str, int]:
    """Of its coins, with their lengths."""
    if operation == "keygen":
        return {"s": p.len_sec, "seedSE": p.len_se, "z": LEN_SEED_A}
    return {"mu": p.len_sec} | ({"salt": p.len_salt} if p.len_salt else {})


def whole(entry: Entry, length: int) -> bytes | None:
    """Its bytes, if it has that many."""
    with contextlib.suppress(InputError):
        if entry.at in ((), (length,)):
            return next((each for each in notation.as_bytes(entry.name, entry.value) if len(each) == length), None)
    return None


def with_coins_named(p: Params, entry: Entry) -> Entry:
    """KeyGen's coins also go by the names of a seed and of a secret key."""
    is_coins = entry.name == "coins" and not entry.operation
    is_alias = entry.name == "sk" or (entry.name == "seed" and p.length("keygen coins") != LEN_SEED)
    if (is_coins or is_alias) and whole(entry, p.length("keygen coins")):
        return entry._replace(operation="keygen", name="coins")
    return entry._replace(operation="encaps") if is_coins and whole(entry, p.length("encaps coins")) else entry


def inputs_of(p: Params, entries: list[Entry], given: Given) -> Inputs:
    found = Inputs({}, set())
    values, names = found.values, [entry.name for entry in entries]

    def take(name: str, length: int, *operations: str | None) -> bytes | None:
        for entry in entries:
            if entry.name == name and entry.operation in operations and (value := whole(entry, length)):
                found.entries.add(entry)
                return value
        return None

    seed = take("seed", LEN_SEED, None, *INPUTS)
    drawn = dict(zip(("keygen", "encaps"), record_coins(p, seed), strict=True)) if seed else {}
    # Without a heading, seedSE is KeyGen's only beside its other coins, and a mu that follows ct is what Decaps found.
    unsure = {"seedSE": not {"s", "z"} & set(names), "mu": "ct" in names and "mu" not in names[: names.index("ct")]}
    unsure["mu"] &= bool({"sk", "z"} & set(names))
    s_follows = "sk" in names and "z" not in names
    for operation in ("keygen", "encaps"):
        lengths = pieces(p, operation)
        coins = given.get(operation, {}).get("coins") or drawn.get(operation)
        if coins := coins or take("coins", sum(lengths.values()), operation):
            values |= dict(zip(lengths, split(coins, *lengths.values()), strict=False))
        for name in (name for name in lengths if name not in values and not (name == "s" and s_follows)):
            if value := take(name, lengths[name], operation, *[None] * (not unsure.get(name))):
                values[name] = value
    for name, coins_of in (("sk", "keygen"), ("pk", "keygen"), ("ct", "encaps")):
        option = next((each[name] for each in given.values() if name in each), None)
        derived = values.keys() >= pieces(p, coins_of).keys() or (name == "pk" and "sk" in values)
        if not derived and (value := option or take(name, p.length(name), None, *INPUTS)):
            values[name] = value
    if "sk" in values:
        values["s"] = values["sk"][: p.len_sec]
    if "ct" in values and p.len_salt:
        values.setdefault("salt", values["ct"][-p.len_salt :])
    if "mu" in values and values.keys() >= pieces(p, "encaps").keys() and "ct" in values:  # it lent only its salt
        found.entries.difference_update(entry for entry in entries if entry.name == "ct")
    return found


def inside_public_key(p: Params, pk: bytes) -> dict[str, Any]:
    f, (seedA, b) = ArrayFunctions(p), split(pk, LEN_SEED_A)
    return {"seedA": seedA, "A": f.gen(seedA), "B": f.unpack(b, NBAR), "b": b, "pk": pk, "pkh": f.shake(pk, p.len_sec)}


def inside_secret_key(p: Params, sk: bytes) -> dict[str, Any]:
    """KeyGen's values, with E = B - AS. "sk" is the key again, with the right pkh."""
    s, pk, secret, _ = split(sk, p.len_sec, p.length("pk"), 2 * NBAR * p.n)
    values, ST = inside_public_key(p, pk), np.frombuffer(secret, "<i2").reshape(NBAR, p.n)
    E = centred(p, np.array(values["B"]) - ArrayFunctions(p).multiply(values["A"], ST.T))
    return values | {"s": s, "ST": ST, "E": E, "sk": s + pk + secret + (b"" if p.round1 else values["pkh"])}


def centred(p: Params, entries: Any) -> Any:
    return (np.asarray(entries, np.int64) + p.q // 2) % p.q - p.q // 2


def fault_in_key(p: Params, values: Mapping[str, Any]) -> tuple[str, str] | None:
    """The place and the detail, if S or E is beyond the sampler's range."""
    most = sum(entry < 2**15 - 1 for entry in p.table)
    for name, shown in (("ST", "S^T"), ("E", "(B - AS)")):
        matrix = np.asarray(values[name], np.int64)
        if len(beyond := np.argwhere(abs(matrix) > most)):
            i, j = beyond[0]
            detail = f"is {matrix[i, j]}, but a sample lies within ±{most} ({len(beyond):,} of {matrix.size:,} do not)"
            return f"{shown}[{i},{j}]", detail
    return None


def _determined(p: Params, operation: str, own: Mapping[str, bytes], run: Callable[[bytes], Any]) -> dict[str, Any]:
    """Where a piece of the coins is missing: the values that stay the same whatever it is."""
    lengths = pieces(p, operation)
    coins = {b"".join(own.get(name, bytes([fill]) * length) for name, length in lengths.items()) for fill in (1, 2)}
    first, *others = map(run, coins)
    same = (name for name in order(p)[operation] if all(np.array_equal(first[name], each[name]) for each in others))
    return {name: first[name] for name in same}


def trace_of(p: Params, own: Mapping[str, bytes], given: Given, shows_encaps: bool) -> Trace:
    """Like a trace, but without the values that these inputs leave open."""
    f, scheme = ArrayFunctions(p), algorithms(p)
    keygen = inside_secret_key(p, own["sk"]) if "sk" in own else inside_public_key(p, own["pk"]) if "pk" in own else {}
    if own.keys() & {"seedSE", "z"}:
        keygen |= _determined(p, "keygen", own, lambda coins: scheme.keygen(f, coins))
    pk = given.get("encaps", {}).get("pk") or keygen.get("pk")
    sk = given.get("decaps", {}).get("sk") or own.get("sk") or keygen.get("sk")
    encaps: dict[str, Any] = {name: own[name] for name in pieces(p, "encaps") if name in own}
    if pk and ("mu" in own or not (sk and "ct" in own)):
        encaps = _determined(p, "encaps", own, lambda coins: scheme.encaps(f, pk, coins))
    ct = given.get("decaps", {}).get("ct") or encaps.get("ct") or own.get("ct")
    decaps = scheme.decaps(f, sk, ct) if sk and ct else {}
    if pk and decaps and "ct" not in encaps and (decaps["accepted"] or shows_encaps):
        encaps = scheme.encaps(f, pk, decaps["mu"] + own.get("salt", b""))
    found = {"keygen": keygen, "encaps": encaps, "decaps": decaps}
    return {key: {name: found[key][name] for name in names if name in found[key]} for key, names in order(p).items()}
