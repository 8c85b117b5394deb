"""A clock frequency and an area on Lattice's ECP5, after placing and routing with nextpnr."""

import dataclasses
import json
from pathlib import Path

from frodolab.hardware.design import Design
from frodolab.hardware.flows.synthesis import chosen_part, name_of, netlist_of

DEVICE = "LFE5U-85F, speed grade 6"
_OPTIONS = "--85k", "--speed", "6", "--out-of-context", "--freq", "125", "--timing-allow-fail", "--seed", "1"
_CELLS = {"luts": "TRELLIS_COMB", "flip_flops": "TRELLIS_FF", "dsps": "MULT18X18D", "brams": "DP16KD"}


@dataclasses.dataclass(frozen=True)
class Routed:
    """`mhz` holds from register to register. `luts` have four inputs, and `brams` are blocks of 18 Kbit."""

    part: str
    design: str
    mhz: float | None  # None for a part without a clock
    luts: int
    flip_flops: int
    dsps: int
    brams: int


def routed(part: str, chosen: Design) -> Routed:
    from frodolab.hardware import tools

    version, netlist = tools.nextpnr_version(), netlist_of(part, chosen)
    command = "synth_ecp5 -top top -json top.json"

    def work(folder: Path) -> bytes:
        tools.yosys(folder, netlist, command)
        tools.nextpnr(folder, *_OPTIONS, "--json", "top.json", "--report", "report.json")
        return (folder / "report.json").read_bytes()

    report = json.loads(tools.remembered("routed", (netlist, command, _OPTIONS, version), work))
    mhz = min((round(clock["achieved"], 1) for clock in report["fmax"].values()), default=None)
    used = {name: report["utilization"][cell]["used"] for name, cell in _CELLS.items()}
    return Routed(part, name_of(part, chosen), mhz, **used)


def route(
    part: str = "unit", *, multipliers: int = 16, feeder: str = "shake", rounds: int | None = None, narrow: bool = False
) -> Routed:
    """Place and route a part, as `synth` names them, on an ECP5 of the slowest grade. Its ports get no pins."""
    return routed(*chosen_part(part, multipliers, feeder, rounds, narrow))
