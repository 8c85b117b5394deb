"""`simulate`: from a user's choices to jobs, and from the simulator's counts to a result for each."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path

from frodolab.errors import InputError, UnsupportedError, choice, integer, octets
from frodolab.hardware.design import BEAT, LARGEST_N, MODES, Design, design, feeder_for
from frodolab.hardware.sim import jobs
from frodolab.params import Params, lookup
from frodolab.support import extras
from frodolab.support.files import followed, require_writable

DEFAULT_SET = "FrodoKEM-640-SHAKE"


@dataclasses.dataclass(frozen=True)
class Product:
    """A product that equalled the reference. `cycles` are `startup`, `steps`, `stalls`, and five to finish."""

    design: str
    params: str
    n: int
    operation: str  # in a known-answer record: "KeyGen", "Encaps" or "Decaps"
    mode: str
    cycles: int
    steps: int
    startup: int
    stalls: int


def checked_pressure(back_pressure: object) -> float:
    if not isinstance(back_pressure, int | float) or not 0 <= back_pressure <= 0.99:
        raise InputError(f"back_pressure must be a number from 0 to 0.99, got {back_pressure!r}.")
    return float(back_pressure)


def jobs_for(
    chosen: Design, p: Params, modes: str | Iterable[str], n: int | None, seed: bytes, kat: int | None
) -> list[jobs.Job]:
    """Without `modes`, all that the design has."""
    named = [choice("mode", mode, MODES) for mode in ([modes] if isinstance(modes, str) else modes)]
    if chosen.narrow and "bs-masked" in named:
        raise UnsupportedError("Shares of S have 16 bits, so bs-masked needs the full multipliers. Leave out narrow.")
    wanted = list(dict.fromkeys(named)) or [mode for mode in MODES if mode != "bs-masked" or not chosen.narrow]
    seed = octets("seed", seed)
    if n is not None and integer("n", n, BEAT, LARGEST_N) % BEAT:
        raise InputError(f"n must be a multiple of {BEAT}, got {n}.")
    if kat is None:
        return [jobs.from_seed(dataclasses.replace(p, n=n or p.n), mode, seed) for mode in wanted]
    if n not in (None, p.n):
        raise InputError(f"A known-answer record of {p} has n = {p.n}. Leave out n.")
    return [job for job in jobs.from_record(p, kat, seed) if job.mode in wanted]


def simulate(
    params: str | Params = DEFAULT_SET,
    *,
    multipliers: int = 16,
    rounds: int | None = None,
    narrow: bool = False,
    modes: str | Iterable[str] = (),
    n: int | None = None,
    seed: bytes = b"",
    kat: int | None = None,
    back_pressure: float = 0,
    vcd: str | os.PathLike[str] | None = None,
    vcd_cycles: int = 2000,
) -> list[Product]:
    """Run products on the compiled engine with T = `multipliers`, and raise CheckError unless they equal the reference.

    The operands come from `seed`, or from the official record number `kat`. `back_pressure` is the share of cycles in
    which each stream, and the unit, is held back at random. `vcd` gets `vcd_cycles` from the first command on.
    """
    p = lookup(params)
    chosen = design(multipliers, feeder_for(p), rounds, narrow)
    vcd_cycles = integer("vcd_cycles", vcd_cycles, 1, 10**12)
    pressure = checked_pressure(back_pressure)
    waves = None if vcd is None else Path(vcd)
    if waves and (waves.suffix.lower() != ".vcd" or waves.is_dir() or not followed(waves).parent.is_dir()):
        raise InputError(f"vcd must name a .vcd file in a folder that exists, got {waves}.")
    if waves:
        require_writable(waves)
    extras.require("hardware")
    from frodolab.hardware.sim import engine_simulator

    work = jobs_for(chosen, p, modes, n, seed, kat)
    timings = engine_simulator.run(chosen, work, pressure, waves, vcd_cycles)
    return [
        Product(str(chosen), p.name, job.n, job.name, job.mode, *timing)
        for job, timing in zip(work, timings, strict=True)
    ]
