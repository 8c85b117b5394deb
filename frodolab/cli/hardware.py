import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import frodolab
from frodolab.cli.options import Command, given, hexadecimal, new_folder, out_option, overwrite_option
from frodolab.cli.output import json_option, print_findings, print_json, print_rows
from frodolab.errors import InputError


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(function: Command) -> Command:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


_design_options = _together(
    click.option("-T", "--multipliers", type=int, default=16, show_default=True, help="1, 16, 32 or 64."),
    click.option("--rounds", type=int, help="Keccak rounds a cycle: 1, 2 or 3.  [default: the fewest that keep up]"),
    click.option("--narrow", is_flag=True, help="Multipliers of 16 × 5 bits."),
)
_job_options = _together(
    click.option(
        "--params", default="FrodoKEM-640-SHAKE", show_default=True, metavar="SET", help="Gives n, q and the feeder."
    ),
    _design_options,
    click.option(
        "--mode",
        "modes",
        multiple=True,
        metavar="NAME",
        help="as, sa, sb, bs or bs-masked. Repeatable.  [default: all]",
    ),
    click.option("-n", "--n", type=int, help="Another size than the set's: a multiple of 16."),
    click.option("--seed", callback=hexadecimal, metavar="HEX", help="Any bytes; they pick the operands."),
    click.option("--kat", is_flag=True, help="Take all the products of an official known-answer record."),
    click.option("--record", type=int, help="Which one.  [default: 0]"),
)


def _arguments(kat: bool, record: int | None, **options: Any) -> dict[str, Any]:
    if record is not None and not kat:
        raise InputError("--record is the number of a known-answer record. Add --kat.")
    return given(options | {"kat": record or 0 if kat else None})


@click.group("hardware", short_help="Simulate, export and synthesise a matrix engine in RTL.")
def command() -> None:
    """A matrix engine with T multipliers and a feeder of A, in synthesisable RTL. Needs frodolab[hardware]."""


@command.command()
@_job_options
@click.option("--back-pressure", type=float, metavar="SHARE", help="Hold each stream back in this share of the cycles.")
@click.option("--vcd", type=click.Path(path_type=Path), metavar="FILE", help="Write waveforms to this .vcd file.")
@click.option("--vcd-cycles", type=int, default=2000, show_default=True, help="How many, from the first command on.")
@json_option
def simulate(as_json: bool, **options: Any) -> None:
    """Run products on the compiled design, check them against the reference, and count the cycles.

    The first run of a design builds it, which takes up to a minute.
    """
    from frodolab.hardware.design import MODES

    products = frodolab.hardware.simulate(**_arguments(**options))
    if as_json:
        print_json(list(map(dataclasses.asdict, products)))
        return
    rows = [
        {"product": f"{each.operation} {MODES[each.mode]}".lstrip()}
        | {name: f"{getattr(each, name):,}" for name in ("cycles", "steps", "startup", "stalls")}
        for each in products
    ]
    print_rows(rows, "{0.params}, n = {0.n}, {0.design}: simulated, and equal to the reference".format(products[0]))


@command.command()
@_job_options
@out_option
@overwrite_option
def export(out: Path | None, **options: Any) -> None:
    """Write the engine as Verilog, with a self-checking test bench and its vectors.

    The engine serves every n. The vectors are for n = 96, unless you give -n or --kat.
    """
    from frodolab.hardware.verilog import COMMANDS

    paths = frodolab.hardware.export(out or new_folder("verilog"), **_arguments(**options))
    click.echo(f"Wrote {', '.join(path.name for path in paths)} to {paths[0].parent}. There, run one of:")
    click.echo("\n".join(f"  {line}" for line in COMMANDS))


@command.command()
@_design_options
@click.option("--feeder", default="shake", show_default=True, metavar="NAME", help="shake or aes.")
@click.option(
    "--part",
    "parts",
    multiple=True,
    default=["unit"],
    show_default=True,
    metavar="NAME",
    help="unit, feeder, core (the cipher alone), sampler or engine. Repeatable.",
)
@click.option("--dsp/--no-dsp", default=True, help="Whether the multipliers use DSP blocks.")
@json_option
def synth(parts: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Report LUTs, flip-flops, DSPs and BRAMs, from Yosys for AMD's UltraScale+. A part takes a minute or two."""
    areas = [frodolab.hardware.synth(part, **options) for part in parts]
    if as_json:
        print_json(list(map(dataclasses.asdict, areas)))
        return
    columns = {"LUTs": "luts", "flip-flops": "flip_flops", "DSPs": "dsps", "BRAMs": "brams"}
    rows = [
        {"part": area.part, "design": area.design}
        | {title: f"{getattr(area, name):,g}" for title, name in columns.items()}
        for area in areas
    ]
    print_rows(rows, "Synthesised by Yosys for UltraScale+; not placed or routed")


@command.command()
@out_option
@overwrite_option
@json_option
def reproduce(out: Path | None, overwrite: bool, as_json: bool) -> None:
    """Set cycles and area beside Tables 2 and 3 and equations 1 to 3 of "Accelerating FrodoKEM in Hardware".

    The first run builds 16 simulators and synthesises 14 parts, which takes about eight minutes on two cores.
    """
    print_findings(frodolab.hardware.reproduce(out or new_folder("hardware"), overwrite=overwrite), as_json)
