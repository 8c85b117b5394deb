"""The report: our cycles and areas beside the hardware paper's Tables 2 and 3 and equations 1 to 3."""

import os

import pandas as pd

from frodolab import extras
from frodolab.hardware import figures, published
from frodolab.hardware.design import MODES, ROUNDS_FOR
from frodolab.report.findings import Findings
from frodolab.report.folder import claim
from frodolab.report.page import Section
from frodolab.report.tables import counted, difference

NOT_MEASURED = {
    "Clock frequency": "Nothing is placed or routed, so there are no times or throughputs either.",
    "Power": "It needs a placed design and a device.",
    "ASIC area": "There is no cell library. LUTs without DSPs only hint at what narrow multipliers save.",
    "Side-channel leakage": "The cycles do not depend on S, and its shares are never added. No trace was taken.",
    "Whole operations": "There is no controller for a KEM. Loading S and E and reading the result are not counted.",
}


def _beside(frame: pd.DataFrame, **titles: str) -> dict[str, "pd.Series[str]"]:
    """Each column, and its published twin."""
    return {
        f"{prefix}{title}".replace("_", " "): frame[prefix + name].map(
            lambda value: "" if pd.isna(value) else f"{value:,g}"
        )
        for name, title in titles.items()
        for prefix in ("", "published_")
    }


def _table_3(cycles: pd.DataFrame) -> pd.DataFrame:
    rows = cycles[cycles["published"].notna()]
    wide = rows.pivot(index=["multipliers", "feeder", "n", "equation_1", "published"], columns="mode", values="cycles")
    wide = wide.reset_index()
    shown = {"T": wide["multipliers"], "feeder": wide["feeder"], "n": wide["n"]}
    shown |= {MODES[mode]: wide[mode].map(counted) for mode in ("as", "sa")}
    shown |= {"equation 1": wide["equation_1"].map(counted)}
    shown |= {"over it": (wide[["as", "sa"]].max(axis=1) / wide["equation_1"]).map(difference)}
    return pd.DataFrame(shown | {"published": wide["published"].map(counted)})


def _stalls(points: pd.DataFrame) -> pd.DataFrame:
    expected = (points["equation_3"] - points["equation_2"]).clip(lower=0) * (points["n"] - 1)
    keygen = [
        1000 * published.KEYGEN[T, "shake" if rounds else "aes"] if rounds in (0, ROUNDS_FOR[T]) else float("nan")
        for T, rounds in zip(points["multipliers"], points["rounds"], strict=True)
    ]
    numbers = {"eq. 2": points["equation_2"], "eq. 3": points["equation_3"], "stalls by those": expected}
    numbers |= {name: points[name] for name in ("stalls", "startup", "cycles")}
    numbers |= {"published KeyGen": pd.Series(keygen, points.index)}
    names = {"T": points["multipliers"], "feeder": points["feeder"]}
    return pd.DataFrame(names | {title: column.map(counted) for title, column in numbers.items()})


def _sections(tables: dict[str, pd.DataFrame], points: pd.DataFrame, yosys: str) -> list[Section]:
    units, feeders = tables["units"], tables["feeders"]
    full, narrow = units[~units["dsp"]]["luts"]
    whole = {
        "whole feeder's LUTs": feeders["feeder_luts"].map(counted),
        "its FFs": feeders["feeder_flip_flops"].map(counted),
    }
    return [
        Section(
            "Method",
            "The design is frodolab's own. Cycles are counted in a simulation of its RTL, from the one that takes the "
            f"command to the last that is busy, and every result equalled the reference. Areas are from {yosys} for "
            f"UltraScale+, before placing.\n\nPublished figures are those of {published.PAPER}. Its areas are from "
            "Vivado, so they compare only roughly.",
        ),
        Section(
            "Table 3 and equation 1: cycles",
            "Equation 1 leaves out the wait for the first row of A, which ours include.",
            _table_3(tables["cycles"]),
        ),
        Section(
            "Equations 2 and 3: who waits, in AS + E at n = 640",
            "Equation 2 is the cycles to multiply a row, and equation 3 those to generate one with SHAKE. Their "
            "difference predicts the stalls. Stalls, startup and cycles are simulated.\n\nOne AES core gives eight "
            "entries in a cycle, which is just what T = 64 uses. The paper's design waits for AES from T = 32 on. Its "
            "figures (Table 5) are for a whole KeyGen, and those for T = 1 are of Howe et al.'s core.",
            _stalls(points),
            ["cycles-against-t"],
        ),
        Section(
            "Table 2: the generators",
            "The paper's modules are the cipher alone, and so are our first columns. Its SHAKE is also the hash, "
            "while ours takes only the message for a row of A. Our whole feeder adds the counters, and cuts blocks "
            "into rows. With AES it can be smaller than the cipher alone, as most bits of its input are zero.",
            pd.DataFrame(
                {"feeder": feeders["feeder"]}
                | _beside(feeders, block_cycles="cycles a block", luts="LUTs", flip_flops="FFs")
                | whole
            ),
        ),
        Section(
            "Table 3: the matrix unit",
            "Our unit includes the memories for S, the result and two rows of A, for n up to 1344. A DSP costs the "
            "same at any width. Without DSPs, the narrow multipliers change the unit's LUTs by "
            f"{difference(narrow / full)}; the paper's change its ASIC's logic by "
            f"{difference(published.NARROW_ASIC_RATIO)}.",
            pd.DataFrame(
                {"unit": units["unit"]} | _beside(units, luts="LUTs", flip_flops="FFs", dsps="DSPs", brams="BRAMs")
            ),
            ["cycles-against-area"],
        ),
        Section("Not measured", "", tables["not_measured"]),
    ]


def reproduce(out: str | os.PathLike[str] | None = None, *, overwrite: bool = False, progress: bool = True) -> Findings:
    """Simulate and synthesise every T and feeder, beside the paper. `out` gets the tables, figures and a report."""
    extras.require("hardware")
    from frodolab.hardware import measurements, tools

    tools.compiler()
    folder = None if out is None else claim(out, overwrite)
    yosys = tools.yosys_version()  # its first launch must not race another
    tables = measurements.measure(progress)
    tables["not_measured"] = pd.DataFrame(NOT_MEASURED.items(), columns=["what", "why"])
    points = tables["cycles"].query("n == 640 and mode == 'as'")
    unit_luts = tables["units"].query("dsp").set_index("multipliers")["luts"]
    feeder_luts = tables["feeders"].set_index("feeder")["feeder_luts"]
    points = points.assign(luts=points["multipliers"].map(unit_luts) + points["feeder"].map(feeder_luts))
    drawn = {
        "cycles-against-t": figures.cycles_against_t(points),
        "cycles-against-area": figures.cycles_against_area(points),
    }
    result = Findings("FrodoKEM's matrix engine in hardware", tables, drawn, _sections(tables, points, yosys))
    if folder:
        result._save(folder, "hardware")
    return result
