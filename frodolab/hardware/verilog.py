"""This module turns an Amaranth component into Verilog without initial values, whose RAMs a user can replace."""

import string
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import Any

from frodolab.errors import InputError
from frodolab.hardware import eda
from frodolab.hardware.rtl.storage import Macros
from frodolab.support import tools

# Verilator warns of these in generated code. The last is for two vectors that share bits: Amaranth refuses true loops.
_WAIVED = "WIDTH", "CASEINCOMPLETE", "CASEOVERLAP", "CMPCONST", "UNOPTFLAT"
_COMMANDS = "proc -norom", "setattr -unset init", "opt_clean", "write_verilog -noattr design.v"


def _rom(name: str, bits: int, table: Sequence[int]) -> Iterator[str]:
    top = (len(table) - 1).bit_length() - 1
    yield f"module {name} (input [{top}:0] address, output [{bits - 1}:0] word);\n"
    yield f"  function [{bits - 1}:0] at(input [{top}:0] a);\n    case (a)\n"
    yield from (f"      {address}: at = {bits}'h{word:x};\n" for address, word in enumerate(table) if word)
    yield "      default: at = 0;\n    endcase\n  endfunction\n  assign word = at(address);\nendmodule\n\n"


def source(component: Any, name: str) -> str:
    """Return the component as the Verilog module `name`. The names of all other modules start with that name."""
    macros = Macros(name)
    netlist = eda.netlist(component, name, macros)
    with tools.scratch_folder() as folder:
        eda.yosys(folder, netlist, *_COMMANDS)
        logic = (folder / "design.v").read_text(encoding="utf-8").partition("\n")[2]
    if f"module {name}(" not in logic:  # Yosys has had to escape it
        raise InputError(f"{name} is a keyword of Verilog. Choose another name for the module.")
    rams = string.Template(resources.files(__package__).joinpath("rams.v").read_text(encoding="utf-8"))
    parts = [
        f"// RAM: {count} x {name}_{ram.kind.value} #(.DEPTH({ram.depth}), .BITS({ram.bits}), .LANES({ram.lanes}))\n"
        for ram, count in macros.rams.items()
    ]
    parts += [f"/* verilator lint_off {style} */\n" for style in _WAIVED]
    parts += ["\n", rams.substitute(name=name, guard=f"{name.upper()}_OWN_RAMS"), "\n"]
    parts += [line for rom, content in macros.roms.items() for line in _rom(rom, *content)]
    return "".join(parts) + logic
