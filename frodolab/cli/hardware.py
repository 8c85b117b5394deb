"""This module defines the `frodolab hardware` commands, which simulate, export and synthesise the RTL."""

import dataclasses
from pathlib import Path
from typing import Any

import click

import frodolab
from frodolab.cli.options import (
    choice_option,
    given,
    new_folder,
    out_options,
    path_option,
    repeatable,
    seed_option,
    together,
)
from frodolab.cli.output import json_option, numbers, print_result, reproduce_and_print
from frodolab.errors import InputError
from frodolab.params import NBAR
from frodolab.support.files import replacing, require_output_file

_multipliers_option = click.option(
    "-T", "--multipliers", type=int, default=16, show_default=True, help="1, 16, 32 or 64."
)
_rounds_option = click.option(
    "--rounds", type=int, help="Keccak rounds a cycle: 1, 2 or 3.  [default: the fewest that keep up]"
)
_feeder_option = click.option(
    "--feeder", metavar="NAME", help="shake, aes, or both for one core with all twelve sets.  [default: the set's]"
)
_pressure_option = click.option(
    "--back-pressure", type=float, metavar="SHARE", help="Hold each stream back in this share of the cycles."
)
_liberty_option = path_option("--liberty", "FILE", "Your standard cells, for an ASIC: a .lib or .lib.gz file.")
_design_options = together(
    _multipliers_option,
    _rounds_option,
    click.option("--narrow", is_flag=True, help="Multipliers of 16 × 5 bits."),
)
_job_options = together(
    choice_option("--params", "FrodoKEM-640-SHAKE", "Gives n, q and the feeder.", metavar="SET"),
    _design_options,
    repeatable("--mode", "modes", help="as, sa, sb, bs or bs-masked.", default="all"),
    click.option("-n", "--n", type=int, help="Another size than the set's: a multiple of 16."),
    seed_option,
    click.option("--kat", is_flag=True, help="Take all the products of an official known-answer record."),
    click.option("--record", type=int, help="Which one.  [default: 0]"),
)


def _arguments(kat: bool, record: int | None, **options: Any) -> dict[str, Any]:
    """Return the options as keyword arguments, with --kat and --record merged into the record's number `kat`."""
    if record is not None and not kat:
        raise InputError("--record is the number of a known-answer record. Add --kat.")
    return given(options | {"kat": record or 0 if kat else None})


@click.group("hardware", short_help="Simulate, export and synthesise the KEM in RTL.")
@click.pass_context
def command(context: click.Context) -> None:
    """Work with the KEM, and its matrix engine with T multipliers, in synthesisable RTL. Needs frodolab[hardware]."""
    from frodolab.hardware import progress

    context.with_resource(progress.shown())


@command.command()
@_job_options
@_pressure_option
@path_option("--vcd", "FILE", "Write waveforms to this .vcd file.")
@click.option("--vcd-cycles", type=int, default=2000, show_default=True, help="How many, from the first command on.")
@json_option
def simulate(as_json: bool, **options: Any) -> None:
    """Simulate products on the matrix engine, check them against the reference, and count the cycles.

    The first run of a design compiles its simulator, which takes up to a minute.
    """
    from frodolab.hardware.design import MODES

    products = frodolab.hardware.simulate(**_arguments(**options))
    columns = {name: name for name in ("cycles", "steps", "startup", "stalls")}
    rows = [{"product": f"{each.operation} {MODES[each.mode]}".lstrip()} | numbers(each, columns) for each in products]
    title = "{0.params}, n = {0.n}, {0.design}: simulated, and equal to the reference".format(products[0])
    print_result(list(map(dataclasses.asdict, products)), rows, title, as_json)


@command.command()
@choice_option("--params", "FrodoKEM-640-SHAKE", metavar="SET")
@_multipliers_option
@_feeder_option
@_rounds_option
@_pressure_option
@path_option("--timeline", "FILE", "Draw it: a .png, .svg or .pdf file.")
@json_option
def kem(timeline: Path | None, as_json: bool, **options: Any) -> None:
    """Simulate KeyGen, Encaps and Decaps on the whole core, check them against the reference, and count the cycles.

    The inputs are those of the first official known-answer record. The first run of a design compiles its simulator,
    which takes a minute or two.
    """
    from frodolab.hardware.paper import published
    from frodolab.terms import OPERATIONS

    if timeline:
        require_output_file("--timeline", timeline, ".png", ".svg", ".pdf")
    core = frodolab.hardware.KEM(**given(options))
    costs, p, design = core.check(), core.params, core._design
    theirs = published.table_5(p.generator, design.multipliers, p.n)
    rows = [
        {"params": p.name, "design": str(design), "operation": cost.operation, "masked": cost.masked}
        | {"cycles": cost.cycles, "total_cycles": cost.total_cycles, "bound": p.n**2 * NBAR // design.multipliers}
        | {"published": theirs.get(cost.operation)}
        for cost in costs
    ]
    if timeline:
        _draw(costs, f"{p}: {design}", timeline)
    columns = {
        "cycles": "cycles",
        "with streams and clearing": "total_cycles",
        "bound": "bound",
        "published": "published",
    }
    shown = [
        {"operation": OPERATIONS[str(row["operation"])] + (", masked" if row["masked"] else "")}
        | {title: f"{row[name]:,}" if row[name] else "" for title, name in columns.items()}
        for row in rows
    ]
    title = f"{p}, {design}: simulated, and equal to the reference. Published: Table 5 of Deshpande et al. (2026)."
    print_result(rows, shown, title, as_json)


def _draw(costs: Any, title: str, path: Path) -> None:
    from frodolab.hardware.sim.timeline import timeline
    from frodolab.report import style

    picture = style.render(timeline(costs, title), path.suffix.lower().removeprefix("."))
    with replacing(path) as file:
        file.write(picture)


@command.command()
@_job_options
@click.option("--core", is_flag=True, help="The whole KEM, with an official record, in the place of the engine.")
@_feeder_option
@click.option("--axi", is_flag=True, help="Wrap the core in AXI4-Stream and AXI4-Lite.")
@click.option("--name", metavar="NAME", help="The top module's.  [default: frodo_engine, frodo_core or frodo_core_axi]")
@out_options
def export(out: Path | None, **options: Any) -> None:
    """Write the engine, or the whole core, as Verilog, with a self-checking test bench and its vectors.

    The engine serves every n. The vectors are for n = 96, unless you give -n or --kat.
    """
    from frodolab.hardware.exporter import commands

    options["kat"] |= options["core"]
    paths = frodolab.hardware.export(out or new_folder("verilog"), **_arguments(**options))
    click.echo(f"Wrote {', '.join(path.name for path in paths)} to {paths[0].parent}. There, run one of:")
    [name] = {path.stem for path in paths if path.suffix == ".v"} - {"test_bench"}
    click.echo("\n".join(f"  {line}" for line in commands(name)))


@command.command()
@_design_options
@choice_option("--feeder", "shake", "shake, aes or both.")
@click.option(
    "--part",
    "parts",
    multiple=True,
    default=["unit"],
    show_default=True,
    metavar="NAME",
    help="unit, feeder, core (the cipher alone), sampler, engine or kem. Repeatable.",
)
@click.option("--dsp/--no-dsp", default=True, help="Whether the multipliers use DSP blocks.")
@click.option("--ecp5", is_flag=True, help="Place and route it for the ECP5 instead, for a clock frequency.")
@_liberty_option
@json_option
def synth(parts: tuple[str, ...], dsp: bool, ecp5: bool, liberty: Path | None, as_json: bool, **options: Any) -> None:
    """Report LUTs, flip-flops, DSPs and BRAMs, from Yosys for AMD's UltraScale+.

    A part takes a minute or two. The whole KEM (--part kem) takes a few minutes, and about ten to route with SHAKE.
    """
    from frodolab.hardware.flows import routing, standard_cells

    if (ecp5 and liberty) or (not dsp and (ecp5 or liberty)):
        raise InputError("--ecp5, --liberty and --no-dsp are for different targets. Give one of them.")
    columns = {"LUTs": "luts", "flip-flops": "flip_flops", "DSPs": "dsps", "BRAMs": "brams"}
    results: list[Any]
    if liberty:
        results = [frodolab.hardware.asic(liberty, part, **options) for part in parts]
        columns = {"mm²": "mm2", "MHz": "mhz"}
        title = f"Logic without RAMs, mapped to {liberty.name}; not placed or routed"
        if not standard_cells.has_sta():
            click.echo(standard_cells.NO_STA, err=True)
    elif ecp5:
        results = [frodolab.hardware.route(part, **options) for part in parts]
        columns, title = {"MHz": "mhz", **columns}, f"Placed and routed by nextpnr for the {routing.DEVICE}"
    else:
        results = [frodolab.hardware.synth(part, dsp=dsp, **options) for part in parts]
        title = "Synthesised by Yosys for UltraScale+; not placed or routed"
    rows = [{"part": each.part, "design": each.design} | numbers(each, columns) for each in results]
    print_result(list(map(dataclasses.asdict, results)), rows, title, as_json)


@command.command()
@out_options
@_liberty_option
@click.option("--routing/--no-routing", default=True, help="Whether to place and route for the ECP5.")
@json_option
def reproduce(**options: Any) -> None:
    """Compare cycles, area and frequency with those that Deshpande, Longa and Szefer published.

    The comparison covers Tables 2 to 6 and equations 1 to 3 of their "Accelerating FrodoKEM in Hardware". The first run
    takes half an hour or more on two cores, and less with --no-routing. If you stop it, the next run continues from
    what has finished.
    """
    reproduce_and_print("hardware", **options)
