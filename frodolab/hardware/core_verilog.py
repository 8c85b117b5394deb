"""This module writes the parts of a Verilog export that are specific to the whole KEM core.

They are the description of its ports, its test bench, and test vectors from an official known-answer record.
"""

import string
from collections.abc import Iterator
from importlib import resources

from frodolab.hardware.requests import words_of
from frodolab.hardware.rtl.kem import layouts
from frodolab.hardware.sim.records import cases
from frodolab.hardware.sim.script import fields
from frodolab.params import SIZES, Params

_END, _COMMAND, _INPUT, _OUTPUT = range(4)  # the test bench's actions


def legend() -> Iterator[str]:
    """Yield the lines of a Verilog comment that explains the bits of the core's ports."""
    for port, layout in {"command__payload": layouts.COMMAND, "activity": layouts.ACTIVITY}.items():
        yield f"// {port}: {', '.join(f'{name} [{span[-1]}:{span[0]}]' for name, span in fields(layout).items())}\n"
    for name, values in {"operation": layouts.Operation, "phase": layouts.Phase}.items():
        yield f"// {name}: {', '.join(f'{each.value} {each.name}' for each in values)}\n"
    yield f"// size: {', '.join(f'{number} for n = {n}' for number, n in enumerate(SIZES))}\n"
    yield "// input__payload and output__payload: eight bytes, the first in [7:0]\n"


def vectors(p: Params, record: int) -> Iterator[str]:
    """Yield the lines of `vectors.mem` for a known-answer record: a hex digit for the action, and 16 for its data."""
    for case in cases(p, record):
        yield f"// {case.title}\n"
        yield f"{_COMMAND:x}{case.request.command():016x}\n"
        yield from (f"{_INPUT:x}{word:016x}\n" for word in words_of(case.request.inputs))
        yield from (f"{_OUTPUT:x}{word:016x}\n" for word in words_of(b"".join(case.expected)))
    yield f"{_END:x}{0:016x}\n"


def test_bench(actions: int) -> str:
    """Return the Verilog of the core's test bench, for a `vectors.mem` with this number of actions."""
    template = string.Template(resources.files(__package__).joinpath("core_test_bench.v").read_text(encoding="utf-8"))
    return template.substitute(last_line=actions - 1)
