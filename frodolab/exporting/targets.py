"""This module chooses the instruction sets of an export, which need not be this CPU's."""

from collections.abc import Iterable

from frodolab.errors import InputError, InputTypeError, UnsupportedError, choice
from frodolab.simd import isa
from frodolab.simd.isa import Isa

X86, ARM = "x86_64", "aarch64"
ARCHITECTURES = {X86: "x86-64", ARM: "64-bit ARM"}

# An instruction set that this CPU does not run is assumed to have all the features that usually come with it.
_HASWELL = frozenset({"avx", "avx2", "bmi", "bmi2", "aes"})
_ICE_LAKE = _HASWELL | {"vaes", "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vnni", "avx512vbmi"}
_USUAL = {X86: _ICE_LAKE, ARM: frozenset({"neon", "aes"})}


def _offered(architecture: str) -> dict[str, Isa]:
    """Return the instruction sets of an architecture, best first.

    Those that this CPU runs get the features that they have here, so that an export is the code that was measured.
    """
    triple = f"{architecture}-unknown-linux-gnu"
    here = isa.available() if architecture == isa.architecture() else {}
    usual = isa.offered_by(_USUAL[architecture], triple)
    return {name: here.get(name, each)._replace(triple=triple) for name, each in usual.items()}


def _words(given: str | Iterable[str]) -> set[str]:
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(item, str) for item in items):
        raise InputTypeError(f"isa must be a name such as 'avx2', or a list of names, got {given!r}.")
    words = ",".join(map(str, items)).replace(",", " ").split()
    if not words:
        raise InputError("isa must name at least one instruction set.")
    return {choice("instruction set", word, ("auto", "all", *isa.NAMES)) for word in words}


def targets(given: str | Iterable[str], *, matrix_unit: bool = False) -> list[Isa]:
    """Return the instruction sets that `given` names, best first. Several always end with the portable fallback.

    With `matrix_unit`, avx512 gets AMX, unless `given` is just "auto", which stands for this CPU as it is.
    """
    words = _words(given)
    names = {isa.resolve().name if word == "auto" else word for word in words}
    architecture = ARM if "neon" in names else isa.architecture()
    if architecture not in ARCHITECTURES:
        raise UnsupportedError(f"An export is for {' or '.join(ARCHITECTURES.values())}, not for {architecture}.")
    offered = _offered(architecture)
    if foreign := sorted(names - {"all", *offered}):
        if isa.architecture() != X86:
            raise UnsupportedError(f"Only an x86-64 machine can export for {foreign[0]}.")
        raise InputError(f"{foreign[0]} and neon are of different architectures. Export each to a folder of its own.")
    if matrix_unit and "avx512" in offered and words != {"auto"}:
        offered["avx512"] = offered["avx512"]._replace(matrix_unit=isa.AMX)
    if len(names) > 1:
        names.add("portable")
    return [each for name, each in offered.items() if names & {name, "all"}]


def identifier(target: Isa) -> str:
    """Return the instruction set's name as it appears in C and in file names."""
    return target.name.replace("-", "_")
