"""This module measures the whole core's cycles, area and frequency, for Tables 4 to 6 of Deshpande et al. (2026)."""

import dataclasses
import functools
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from frodolab.errors import InputError
from frodolab.hardware import eda
from frodolab.hardware.design import BOTH, FEEDERS, Design, design
from frodolab.hardware.flows import standard_cells
from frodolab.hardware.flows.routing import routed
from frodolab.hardware.flows.synthesis import area, memory_bits
from frodolab.hardware.kem import KEM
from frodolab.hardware.paper import published
from frodolab.hardware.paper.tasks import ASIC, CYCLES, FREQUENCY, Omissions, Task, sources_digest
from frodolab.hardware.sim import cxxrtl
from frodolab.hardware.sim.core_driver import core_netlist
from frodolab.params import NBAR, SIZES

SIMULATED = [design(multipliers, BOTH) for multipliers in published.TABLE_4]
SYNTHESISED = SIMULATED.copy()
ROUTED = [(part, design(16, "shake")) for part in ("kem", "unit")]  # AES would double the LUTs, and crowd the router


def _costs(chosen: Design) -> Any:
    """Return a row for each operation, generator of A and n, from a simulation or from the cache."""

    def work(_: Path) -> list[dict[str, Any]]:
        names = (f"FrodoKEM-{n}-{generator}" for generator in FEEDERS for n in SIZES)
        kems = [KEM(name, chosen.multipliers, feeder=chosen.feeder) for name in names]
        return [
            {"feeder": kem.params.generator, "n": kem.params.n, **dataclasses.asdict(cost)}
            for kem in kems
            for cost in kem.check()
        ]

    return eda.cached_json("costs", (cxxrtl.compiler(), core_netlist(chosen), sources_digest()), work)


def tasks(liberty: Path | None, routing: bool, omissions: Omissions) -> dict[Hashable, Task]:
    """Return the tasks that route, synthesise and simulate the whole core, with the longest first."""
    found: dict[Hashable, Task] = {}
    for part, chosen in ROUTED if routing else ():
        work = functools.partial(routed, part, chosen)
        found["routed", part, chosen] = Task(f"routed the {part}: {chosen}", work, FREQUENCY)
    for chosen in SYNTHESISED:
        found["area", chosen] = Task(f"synthesised the kem: {chosen}", functools.partial(area, "kem", chosen))
    if cells := _cells(liberty, omissions):
        for chosen in SYNTHESISED:
            mapping = functools.partial(standard_cells.mapped, "kem", chosen, cells)
            found["asic", chosen] = Task(f"mapped the kem to standard cells: {chosen}", mapping, ASIC)
    for chosen in SIMULATED:
        found["costs", chosen] = Task(f"simulated the kem: {chosen}", functools.partial(_costs, chosen), CYCLES)
    return found


def _cells(liberty: Path | None, omissions: Omissions) -> standard_cells.Liberty | None:
    """Return the cell library, or None if it is absent or unusable. Note in `omissions` what cannot be measured."""
    if liberty is None:
        return None
    try:
        cells = standard_cells.read_liberty(liberty)
    except InputError as error:
        omissions.note(ASIC, error)
        return None
    if not standard_cells.has_sta():
        omissions.note("ASIC frequency", standard_cells.NO_STA)
    return cells


def tables(results: Mapping[Hashable, Any]) -> dict[str, pd.DataFrame]:
    """Return the tables on the whole core by name, leaving out those for which the tasks gave no results."""
    rows: dict[str, list[dict[str, Any]]] = {
        name: [] for name in ("kem_cycles", "kem_timeline", "kem_area", "ecp5", "asic")
    }
    for chosen in SIMULATED:
        for cost in results.get(("costs", chosen), ()):
            place = {"multipliers": chosen.multipliers, "feeder": cost["feeder"], "n": cost["n"]}
            place |= {"operation": cost["operation"], "masked": cost["masked"]}
            theirs = published.table_5(cost["feeder"], chosen.multipliers, cost["n"])[cost["operation"]]
            counts = {name: cost[name] for name in ("cycles", "total_cycles")}
            bound = cost["n"] ** 2 * NBAR // chosen.multipliers
            rows["kem_cycles"].append(place | counts | {"bound": bound, "published": theirs})
            if (chosen.multipliers, cost["feeder"], cost["n"]) == (64, "shake", 640):
                spans = (dict(zip(("unit", "start", "stop", "busy"), span, strict=True)) for span in cost["timeline"])
                rows["kem_timeline"] += [place | counts | span for span in spans]
    for chosen in SYNTHESISED:
        ours = {name: getattr(results["area", chosen], name) for name in ("luts", "flip_flops", "dsps", "brams")}
        paper = {f"published_{name}": value for name, value in published.TABLE_4[chosen.multipliers]._asdict().items()}
        ours["memory_bits"] = memory_bits(chosen)
        for cipher, rounds in (("shake", chosen.rounds), ("aes", 0)):
            luts, flip_flops, _ = published.TABLE_2[rounds]
            paper |= {f"published_{cipher}_luts": luts, f"published_{cipher}_flip_flops": flip_flops}
        rows["kem_area"].append({"multipliers": chosen.multipliers} | ours | paper)
        if mapped := results.get(("asic", chosen)):
            mm2, mhz = published.TABLE_6[chosen.multipliers]
            asic = {"multipliers": chosen.multipliers, "liberty": mapped.liberty, "mm2": mapped.mm2, "mhz": mapped.mhz}
            asic |= {"memory_bits": ours["memory_bits"], "published_mm2": mm2, "published_mhz": mhz}
            rows["asic"].append(asic | {"published_memory_mm2": published.TABLE_6_MEMORY[chosen.multipliers]})
    for part, chosen in ROUTED:
        if placed := results.get(("routed", part, chosen)):
            rows["ecp5"].append(
                {"multipliers": chosen.multipliers, "feeder": chosen.feeder, **dataclasses.asdict(placed)}
            )
    return {name: pd.DataFrame(each) for name, each in rows.items() if each}
