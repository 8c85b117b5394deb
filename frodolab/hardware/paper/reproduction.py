"""This module builds the hardware report.

The report compares our cycles and areas with Tables 2 to 6 and equations 1 to 3 of Deshpande et al. (2026).
"""

import math
import os
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from frodolab.hardware.cost import Cost, Span
from frodolab.hardware.design import MODES, ROUNDS_FOR
from frodolab.hardware.paper import core_report, figures, published
from frodolab.hardware.paper.tasks import ASIC, FREQUENCY, Omissions, run_all
from frodolab.hardware.sim.timeline import timeline
from frodolab.report.findings import Findings, claim
from frodolab.report.page import Section
from frodolab.report.tables import counted, counted_columns, difference
from frodolab.support import extras
from frodolab.support.files import require_file

NOT_MEASURED = {
    "Power": "It needs a device, or a placed ASIC.",
    "Side-channel leakage": "No cycle depends on a secret, and masked Decaps multiplies shares. No trace was taken.",
}
_FIGURES = "cycles-against-t", "cycles-against-area", "timeline"
_NO_LIBERTY = "It needs your cell library: pass --liberty FILE."
_NO_ROUTING = "Routing was left out, with --no-routing."


def _table_3(cycles: pd.DataFrame) -> pd.DataFrame:
    rows = cycles[cycles["published"].notna()]
    wide = rows.pivot(index=["multipliers", "feeder", "n", "equation_1", "published"], columns="mode", values="cycles")
    wide = wide.reset_index()
    shown = {"T": wide["multipliers"], "feeder": wide["feeder"], "n": wide["n"]}
    shown |= counted_columns(wide, {MODES["as"]: "as", MODES["sa"]: "sa", "equation 1": "equation_1"})
    shown |= {"over it": (wide[["as", "sa"]].max(axis=1) / wide["equation_1"]).map(difference)}
    return pd.DataFrame(shown | {"published": wide["published"].map(counted)})


def _stalls(points: pd.DataFrame) -> pd.DataFrame:
    expected = (points["equation_3"] - points["equation_2"]).clip(lower=0) * (points["n"] - 1)
    keygen = [
        published.table_5("shake" if rounds else "aes", T, 640)["keygen"] if rounds in (0, ROUNDS_FOR[T]) else math.nan
        for T, rounds in zip(points["multipliers"], points["rounds"], strict=True)
    ]
    columns = {"eq. 2": "equation_2", "eq. 3": "equation_3", "stalls by those": "expected"}
    columns |= {"stalls": "stalls", "startup": "startup", "cycles": "cycles", "published KeyGen": "keygen"}
    numbers = counted_columns(points.assign(expected=expected, keygen=keygen), columns)
    return pd.DataFrame({"T": points["multipliers"], "feeder": points["feeder"]} | numbers)


def _method(yosys: str) -> Section:
    return Section(
        "Method",
        "The design is frodolab's own. Cycles are counted in a simulation of its RTL, "
        f"and every result equalled the reference. Areas are from {yosys} for "
        f"UltraScale+, before placing.\n\nPublished figures are those of {published.PAPER}. Its areas are from "
        "Vivado, so they compare only roughly.",
    )


def _engine_cycles(cycles: pd.DataFrame) -> Iterator[Section]:
    yield Section(
        "Table 3 and equation 1: cycles",
        "These run from the command to the last busy cycle. Equation 1 leaves out the wait for the first row of A.",
        _table_3(cycles),
    )
    yield Section(
        "Equations 2 and 3: who waits, in AS + E at n = 640",
        "Equation 2 is the cycles to multiply a row, and equation 3 those to generate one with SHAKE. Their "
        "difference predicts the stalls. Stalls, startup and cycles are simulated.\n\nOne AES core gives eight "
        "entries in a cycle, which is just what T = 64 uses. The design of Deshpande et al. (2026) waits for AES "
        "from T = 32 on. Its figures (Table 5) are for a whole KeyGen, and those for T = 1 are of the core of "
        "Howe et al. (2018).",
        _stalls(_points(cycles)),
        ["cycles-against-t"],
    )


def _engine_areas(units: pd.DataFrame, feeders: pd.DataFrame, drawn: list[str]) -> Iterator[Section]:
    full, narrow = units[~units["dsp"]]["luts"]
    whole = counted_columns(feeders, {"whole feeder's LUTs": "feeder_luts", "its FFs": "feeder_flip_flops"})
    yield Section(
        "Table 2: the generators",
        "The modules of Deshpande et al. (2026) are the cipher alone, and so are our first columns. "
        "Their SHAKE is also the hash, "
        "while ours takes only the message for a row of A. Our whole feeder adds the counters, and cuts blocks "
        "into rows. With AES it can be smaller than the cipher alone, as most bits of its input are zero.",
        pd.DataFrame(
            {"feeder": feeders["feeder"]}
            | core_report.beside(feeders, block_cycles="cycles a block", luts="LUTs", flip_flops="FFs")
            | whole
        ),
    )
    yield Section(
        "Table 3: the matrix unit",
        "Our unit includes the memories for S, the result and two rows of A, for n up to 1344. A DSP costs the "
        "same at any width. Without DSPs, the narrow multipliers change the unit's LUTs by "
        f"{difference(narrow / full)}; those of Deshpande et al. (2026) change their ASIC's logic by "
        f"{difference(published.NARROW_ASIC_RATIO)}.",
        pd.DataFrame(
            {"unit": units["unit"]}
            | core_report.beside(units, luts="LUTs", flip_flops="FFs", dsps="DSPs", brams="BRAMs")
        ),
        drawn,
    )


def _points(cycles: pd.DataFrame) -> pd.DataFrame:
    return cycles.query("n == 640 and mode == 'as'")


def _figures(tables: dict[str, pd.DataFrame]) -> dict[str, Figure]:
    drawn = {}
    if "cycles" in tables:
        points = _points(tables["cycles"])
        unit_luts = tables["units"].query("dsp").set_index("multipliers")["luts"]
        feeder_luts = tables["feeders"].set_index("feeder")["feeder_luts"]
        points = points.assign(luts=points["multipliers"].map(unit_luts) + points["feeder"].map(feeder_luts))
        drawn["cycles-against-t"] = figures.cycles_against_t(points)
        drawn["cycles-against-area"] = figures.cycles_against_area(points)
    if "kem_timeline" in tables:
        groups = tables["kem_timeline"].groupby(["operation", "masked", "cycles", "total_cycles"], sort=False)
        costs = [
            Cost(*key, tuple(map(Span._make, spans[list(Span._fields)].itertuples(index=False))))  # type: ignore[arg-type, call-arg]
            for key, spans in groups
        ]
        drawn["timeline"] = timeline(costs, "FrodoKEM-640-SHAKE at T = 64")
    return drawn


def reproduce(
    out: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    progress: bool = True,
    liberty: str | os.PathLike[str] | None = None,
    routing: bool = True,
) -> Findings:
    """Simulate, synthesise and route the core and its parts, and compare them with Deshpande et al. (2026).

    Each result is cached on disk, so a run that was stopped resumes where it was. If a missing tool or a damaged cell
    library prevents a measurement, the reason is printed once and listed in the table "not_measured".

    Args:
        out: A folder for `report.html`, the figures, and the tables as `results.json`. By default nothing is written.
        overwrite: Whether to replace an earlier report in `out`.
        progress: Whether to print progress to stderr.
        liberty: The path of a standard-cell library, as `.lib` or `.lib.gz`. Without one, there are no ASIC figures.
        routing: Whether to place and route for the ECP5. Without it, there is no FPGA frequency.

    Returns:
        An object with `tables` (DataFrames by name), `figures` (matplotlib figures by name), and `report` (the path of
        the HTML file, or None without `out`).

    Raises:
        InputError: `liberty` does not exist, `out` cannot be written, or `out` has conflicting files and `overwrite` is
            not set.
        UnsupportedError: The extra `hardware` is missing, or Yosys fails in an FPGA synthesis.
        CheckError: A simulated result differs from the reference's.
    """
    extras.require("hardware")
    from frodolab.hardware import eda
    from frodolab.hardware.paper import core_measurements, measurements

    cells = None if liberty is None else require_file(liberty)
    folder = None if out is None else claim(out, _FIGURES, overwrite)
    yosys, omissions = eda.yosys_version(), Omissions()  # Yosys's first launch must end before the parallel tasks start
    work = core_measurements.tasks(cells, routing, omissions) | measurements.tasks()
    results = run_all(work, omissions, progress, "half an hour or more" if routing else "20 minutes or more")
    tables = core_measurements.tables(results) | measurements.tables(results)
    if "kem_cycles" in tables:
        tables["area_times_time"] = core_report.area_times_time(tables)
        if not (times := core_report.times(tables)).empty:
            tables["kem_times"] = times
    missing = omissions.reasons | ({} if routing else {FREQUENCY: _NO_ROUTING})
    missing |= ({} if cells else {ASIC: _NO_LIBERTY}) | NOT_MEASURED
    tables["not_measured"] = pd.DataFrame(missing.items(), columns=["what", "why"])
    drawn = _figures(tables)
    sections = [
        _method(yosys),
        *core_report.sections(tables),
        *(_engine_cycles(tables["cycles"]) if "cycles" in tables else ()),
        *_engine_areas(tables["units"], tables["feeders"], ["cycles-against-area"] * ("cycles" in tables)),
        Section("Not measured", "", tables["not_measured"]),
    ]
    result = Findings("FrodoKEM in hardware", tables, drawn, sections)
    if folder:
        result._save(folder, "hardware", overwrite)
    return result
