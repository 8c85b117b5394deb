"""Area on AMD's UltraScale+, as Yosys maps it. Nothing is placed or routed here."""

import dataclasses
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from frodolab.errors import choice
from frodolab.hardware.design import Design, design, refuse_narrow
from frodolab.support import extras

PARTS = ("unit", "feeder", "core", "sampler", "engine", "kem")

# How many LUTs a cell occupies. Most of them are distributed RAM.
_LUTS = {"LUT[1-6]|INV|SRL.*|RAM(32|64)X1S": 1, "RAM(32|64)X1D|RAM128X1S": 2, "RAM(32|64)M|RAM128X1D|RAM256X1S": 4}
_LUTS["RAM32M16|RAM64M8|RAM256X1D|RAM512X1S|RAM32X16DR8|RAM64X8SW"] = 8
_WEIGHTS: dict[str, dict[str, Any]] = {
    "luts": _LUTS,
    "flip_flops": {"FD.*": 1},
    "dsps": {"DSP48.*": 1},
    "brams": {"RAMB36.*": 1.0, "RAMB18.*": 0.5},
}


@dataclasses.dataclass(frozen=True)
class Area:
    """`luts` includes those that serve as memory, and `brams` counts blocks of 36 Kbit. `cells` are Yosys's."""

    part: str
    design: str
    luts: int
    flip_flops: int
    dsps: int
    brams: float
    cells: dict[str, int]


def netlist_of(part: str, chosen: Design) -> str:
    from frodolab.hardware import tools
    from frodolab.hardware.rtl import engine, sampler, unit
    from frodolab.hardware.rtl.kem.core import Core

    makers: dict[str, Callable[[Design], Any]] = {
        "unit": unit.MatrixUnit,
        "feeder": engine.feeder_of,
        "core": engine.core_of,
        "sampler": lambda chosen: sampler.Sampler(chosen.width),
        "engine": engine.Engine,
        "kem": Core,
    }
    return tools.netlist(makers[part](chosen), "top")


def name_of(part: str, chosen: Design) -> str:
    if part in ("feeder", "core"):
        return chosen.feeder_name
    return str(chosen) if part in ("engine", "kem") else chosen.unit_name


def chosen_part(part: str, multipliers: int, feeder: str, rounds: int | None, narrow: bool) -> tuple[str, Design]:
    chosen, part = design(multipliers, feeder, rounds, narrow), choice("part", part, PARTS)
    if part == "kem":
        refuse_narrow(chosen)
    extras.require("hardware")
    return part, chosen


def area(part: str, chosen: Design, dsp: bool = True) -> Area:
    from frodolab.hardware import tools

    netlist = netlist_of(part, chosen)
    command = f"synth_xilinx -family xcup -top top -flatten -noiopad -noclkbuf{' -nodsp' * (not dsp)}"

    def work(folder: Path) -> bytes:
        tools.yosys(folder, netlist, command, "tee -q -o area.json stat -json")
        return (folder / "area.json").read_bytes()

    statistics = tools.remembered("area", (netlist, command), work)
    counts = json.loads(statistics)["design"]["num_cells_by_type"]
    cells = {name: count for name, count in counts.items() if not name.startswith("$scopeinfo")}
    totals = {
        resource: sum(
            weight * count
            for kind, weight in weights.items()
            for name, count in cells.items()
            if re.fullmatch(kind, name)
        )
        for resource, weights in _WEIGHTS.items()
    }
    without = ", no DSPs" * (not dsp and part in ("unit", "engine", "kem"))
    return Area(part, name_of(part, chosen) + without, **totals, cells=cells)


def synth(
    part: str = "unit",
    *,
    multipliers: int = 16,
    feeder: str = "shake",
    rounds: int | None = None,
    narrow: bool = False,
    dsp: bool = True,
) -> Area:
    """Synthesise the matrix "unit", the "feeder", its cipher's "core", the "sampler", the "engine" or the "kem".

    Without `dsp`, the multipliers are built from LUTs.
    """
    return area(*chosen_part(part, multipliers, feeder, rounds, narrow), dsp)
