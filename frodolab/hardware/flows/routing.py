"""This module measures clock frequency and area on Lattice's ECP5, by placing and routing with nextpnr."""

import dataclasses
import json
from pathlib import Path

from frodolab.hardware.design import Design
from frodolab.hardware.flows.synthesis import chosen_part, name_of, netlist_of, notice

DEVICE = "LFE5U-85F, speed grade 6"
_TARGET = "--85k", "--speed", "6", "--out-of-context", "--freq", "125", "--timing-allow-fail"
_OPTIONS = *_TARGET, "--placer", "static", "--seed", "1"
_CELLS = {"luts": "TRELLIS_COMB", "flip_flops": "TRELLIS_FF", "dsps": "MULT18X18D", "brams": "DP16KD"}


@dataclasses.dataclass(frozen=True)
class Routed:
    """A Routed holds the clock frequency and the area of a part after place and route on the ECP5.

    Attributes:
        part: The name of the part, as `synth` takes it.
        design: A description of the design choices that affect this part.
        mhz: The highest clock frequency from register to register, or None for a part without a clock.
        luts: The number of four-input LUTs.
        flip_flops: The number of flip-flops.
        dsps: The number of 18 × 18 multipliers.
        brams: The number of block RAMs of 18 Kbit.
    """

    part: str
    design: str
    mhz: float | None
    luts: int
    flip_flops: int
    dsps: int
    brams: int


def routed(part: str, chosen: Design) -> Routed:
    """Place and route a part of a validated design, or take the result from the cache."""
    from frodolab.hardware import eda

    version, netlist = eda.nextpnr_version(), netlist_of(part, chosen)
    # LUTs of more than four inputs pay only for the S-boxes of AES, which take twice the area without them.
    has_aes = chosen.feeder != "shake" and part not in ("unit", "sampler")
    command = f"synth_ecp5{'' if has_aes else ' -nowidelut'} -top top -json top.json"

    def work(folder: Path) -> bytes:
        eda.yosys(folder, netlist, command)
        eda.nextpnr(folder, *_OPTIONS, "--json", "top.json", "--report", "report.json")
        return (folder / "report.json").read_bytes()

    how_long = notice("Placing and routing", part, "about ten minutes, and far longer with AES", "some minutes")
    report = json.loads(eda.cached("routed", (netlist, command, _OPTIONS, version), work, how_long))
    mhz = min((round(clock["achieved"], 1) for clock in report["fmax"].values()), default=None)
    used = {name: report["utilization"][cell]["used"] for name, cell in _CELLS.items()}
    return Routed(part, name_of(part, chosen), mhz, **used)


def route(
    part: str = "unit", *, multipliers: int = 16, feeder: str = "shake", rounds: int | None = None, narrow: bool = False
) -> Routed:
    """Place and route a part of the design on an ECP5 of the slowest speed grade, with Yosys and nextpnr.

    The part's ports get no pins, so the frequency holds from register to register. The result is cached on disk.

    Args:
        part: "unit", "feeder", "core", "sampler", "engine" or "kem", as for `synth`.
        multipliers: The number of multipliers, T: 1, 16, 32 or 64.
        feeder: The generator of A: "shake", "aes" or, except for "core" and "engine", "both".
        rounds: The Keccak rounds per cycle for generating A: 1, 2 or 3, and only with SHAKE. The default is the fewest
            that keep up with the multipliers.
        narrow: Whether the multipliers have 16 × 5 bits instead of 16 × 16. This is not available for "kem".

    Returns:
        A `Routed` with the clock frequency and the area.

    Raises:
        InputError: An argument is invalid.
        UnsupportedError: The extra `hardware` or nextpnr is missing, the design is not supported, or a tool fails.
    """
    return routed(*chosen_part(part, multipliers, feeder, rounds, narrow))
