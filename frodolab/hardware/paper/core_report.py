"""This module writes the report's sections on the whole core, which compare it with Deshpande et al. (2026)."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from frodolab.hardware.design import BOTH
from frodolab.hardware.flows.routing import DEVICE
from frodolab.hardware.paper import published
from frodolab.report.page import Section
from frodolab.report.tables import counted, counted_columns, difference
from frodolab.terms import OPERATIONS

_NO_WIN = "The two sides come from different tools, so this claims no win either way."


def beside(frame: pd.DataFrame, **titles: str) -> dict[str, "pd.Series[str]"]:
    """Return the named columns, formatted under these titles, each followed by its published counterpart."""
    shown = {}
    for name, title in titles.items():
        for heading, column in ((title, name), (f"published {title}", f"published_{name}")):
            shown[heading] = frame[column].map(lambda value: "" if pd.isna(value) else f"{value:,g}")
    return shown


def _cycles(cycles: pd.DataFrame) -> Section:
    shown = {"feeder": cycles["feeder"].str.upper(), "T": cycles["multipliers"], "n": cycles["n"]}
    shown["operation"] = cycles["operation"].map(OPERATIONS) + cycles["masked"].map({True: ", masked", False: ""})
    shown["cycles"] = cycles["cycles"].map(counted)
    shown["over the bound"] = (cycles["cycles"] / cycles["bound"]).map(difference)
    shown |= counted_columns(cycles, {"with streams and clearing": "total_cycles", "published": "published"})
    for title, name in (("difference", "cycles"), ("with them", "total_cycles")):
        shown[title] = (cycles[name] / cycles["published"]).map(difference)
    has_timeline = not cycles.query("multipliers == 64 and feeder == 'shake'").empty
    text = (
        "One core ran both feeders, and gave the first official record. Our cycles run from inputs stored to outputs "
        "stored, with all hashing inside; the streams move eight bytes a cycle, and then the core clears itself. "
        "Deshpande et al. (2026) do not say which they count, so both stand beside their figures, which are rounded "
        "to thousands. The bound is n² · 8 / T."
    )
    return Section("Table 5: cycles of whole operations", text, pd.DataFrame(shown), ["timeline"] * has_timeline)


def _area(area: pd.DataFrame) -> Section:
    shown = {"T": area["multipliers"]} | beside(area, luts="LUTs", flip_flops="FFs", dsps="DSPs", brams="BRAMs")
    shown["bits of RAM"] = area["memory_bits"].map(counted)
    for name, title in (("luts", "LUTs"), ("flip_flops", "FFs")):
        shown[f"{title} of its ciphers"] = (area[f"published_shake_{name}"] + area[f"published_aes_{name}"]).map(
            counted
        )
    text = (
        "Ours is from Yosys, and includes AES and two Keccak cores: one for A and one for all other hashes. That of "
        "Deshpande et al. (2026) is from Vivado, and leaves out its AES and its one SHAKE module, which stand in the "
        f"last columns. {_NO_WIN}"
    )
    return Section("Table 4: the core for all twelve sets, on UltraScale+", text, pd.DataFrame(shown))


def times(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the milliseconds and the rate of each operation, for every flow that gave the core a clock frequency.

    Ours on the ECP5 stand beside the published ones on UltraScale+, and ours in standard cells beside the ASIC's.
    """
    clocks = [
        (f"ECP5, {row['design']}", row, row["feeder"], "UltraScale+", published.TABLE_4[row["multipliers"]].mhz)
        for row in (tables["ecp5"].query("part == 'kem'").to_dict("records") if "ecp5" in tables else ())
    ]
    clocks += [
        (f"{row['liberty']}, T = {row['multipliers']}", row, BOTH, "NANGATE45", row["published_mhz"])
        for row in (tables["asic"].dropna(subset="mhz").to_dict("records") if "asic" in tables else ())
    ]
    rows = []
    for target, ours, feeder, their_target, their_mhz in clocks:
        for cost in tables["kem_cycles"].query("not masked").to_dict("records"):
            if cost["multipliers"] == ours["multipliers"] and feeder in (cost["feeder"], BOTH):
                row = {name: cost[name] for name in ("multipliers", "feeder", "n", "operation")}
                sides = (
                    ("", target, ours["mhz"], cost["cycles"]),
                    ("published_", their_target, their_mhz, cost["published"]),
                )
                for side, place, mhz, cycles in sides:
                    figures = {"target": place, "mhz": mhz, "ms": cycles / mhz / 1000, "per_second": mhz * 1e6 / cycles}
                    row |= {side + name: value for name, value in figures.items()}
                rows.append(row)
    return pd.DataFrame(rows)


def _times(table: pd.DataFrame) -> Section:
    shown = {"ours on": table["target"], "published on": table["published_target"]}
    shown |= {"feeder": table["feeder"].str.upper(), "n": table["n"], "operation": table["operation"].map(OPERATIONS)}
    rounded = table.round({"ms": 2, "published_ms": 2, "per_second": 0, "published_per_second": 0})
    shown |= beside(rounded, mhz="MHz", ms="ms", per_second="operations a second")
    text = (
        "Each time is the cycles over the clock, without the streams and the clearing. The published ones follow "
        f"in the same way, from rounded cycles. The ECP5 is a much slower device than an UltraScale+. {_NO_WIN}"
    )
    return Section("Tables 5 and 6: milliseconds and operations a second", text, pd.DataFrame(shown))


def _ecp5(ecp5: pd.DataFrame) -> Section:
    columns = {
        "design": "design",
        "mhz": "MHz",
        "luts": "LUT4s",
        "flip_flops": "FFs",
        "dsps": "multipliers",
        "brams": "EBRs",
    }
    text = (
        f"Placed and routed by nextpnr, for the {DEVICE}, from register to register. The 193 MHz of "
        "Deshpande et al. (2026) at T = 16 is from Vivado for an UltraScale+, a much faster device. "
        "The core is routed with SHAKE alone, as the S-boxes of AES would double its LUTs."
    )
    return Section("Frequency on the ECP5", text, ecp5[["part", *columns]].rename(columns=columns))


def _asic(asic: pd.DataFrame) -> Section:
    shown = {"T": asic["multipliers"], "mm²": asic["mm2"].round(3), "published mm²": asic["published_mm2"]}
    shown |= {"MHz": asic["mhz"].map(counted), "published MHz": asic["published_mhz"]}
    shown |= {"bits of RAM": asic["memory_bits"].map(counted), "published mm² of RAM": asic["published_memory_mm2"]}
    text = (
        f"Logic alone, mapped by Yosys to {asic['liberty'][0]}, whose areas are taken for µm². OpenSTA gives the "
        "critical path, before placing and without the RAMs, which flatters it. Deshpande et al. (2026) placed their "
        f"design with OpenROAD for NANGATE45. {_NO_WIN}"
    )
    return Section("Table 6: the core for all twelve sets, as an ASIC", text, pd.DataFrame(shown))


def area_times_time(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the table of area × time for Decaps of FrodoKEM-640-SHAKE, for our core and the published one.

    Where a flow gives no clock frequency, the time is in millions of cycles.
    """
    decaps = tables["kem_cycles"].query("feeder == 'shake' and n == 640 and operation == 'decaps' and not masked")
    cycles = decaps.set_index("multipliers").to_dict("index")
    rows = []

    def add(row: Mapping[Any, Any], figure: str, flow: str, area: float, mhz: float | None) -> None:
        if (count := cycles.get(row["multipliers"], {}).get(figure)) and not pd.isna(mhz):
            time, unit = (count / mhz / 1000, "ms") if mhz else (count / 1e6, "million cycles")
            source = "published" if figure == "published" else "ours"
            rows.append((row["multipliers"], source, flow, area, time, unit, area * time))

    for row in tables["kem_area"].to_dict("records"):
        with_ciphers = row["published_luts"] + row["published_shake_luts"] + row["published_aes_luts"]
        add(row, "cycles", "LUTs, Yosys for UltraScale+", row["luts"], 0)
        add(row, "published", "LUTs with its ciphers, Vivado for UltraScale+", with_ciphers, 0)
        add(row, "published", "LUTs with its ciphers, Vivado for UltraScale+", with_ciphers, row["published_mhz"])
        add(row, "published", "mm², OpenROAD for NANGATE45", *published.TABLE_6[row["multipliers"]])
    for row in tables["ecp5"].query("part == 'kem'").to_dict("records") if "ecp5" in tables else ():
        add(row, "cycles", f"LUT4s with the feeder {row['feeder']}, nextpnr for the ECP5", row["luts"], row["mhz"])
    for row in tables["asic"].to_dict("records") if "asic" in tables else ():
        add(row, "cycles", "mm², Yosys and OpenSTA, before placing", row["mm2"], row["mhz"])
    frame = pd.DataFrame(rows, columns=["multipliers", "source", "flow", "area", "time", "unit", "product"])
    return frame.sort_values(["multipliers", "unit"], kind="stable", ignore_index=True)


def _area_times_time(table: pd.DataFrame) -> Section:
    def rounded(value: float) -> str:
        return counted(value) if value >= 1000 else f"{value:.3g}"

    shown = {
        "T": table["multipliers"],
        "source": table["source"],
        "area in": table["flow"],
        "area": table["area"].map(rounded),
    }
    shown |= {"time": table["time"].map(rounded) + " " + table["unit"], "area × time": table["product"].map(rounded)}
    text = f"For Decaps of FrodoKEM-640-SHAKE, without the streams. Memories and DSPs are not in the area. {_NO_WIN}"
    return Section("Area × time", text, pd.DataFrame(shown))


def sections(tables: Mapping[str, pd.DataFrame]) -> Iterator[Section]:
    """Return the report's section for each of the whole core's tables that is present."""
    makers = {
        "kem_cycles": _cycles,
        "kem_times": _times,
        "kem_area": _area,
        "ecp5": _ecp5,
        "asic": _asic,
        "area_times_time": _area_times_time,
    }
    return (make(tables[name]) for name, make in makers.items() if name in tables)
