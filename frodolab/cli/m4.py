import dataclasses
from importlib import resources
from pathlib import Path
from typing import Any

import click

import frodolab
from frodolab import extras
from frodolab.cli.options import given, hexadecimal, new_folder, out_option, overwrite_option
from frodolab.cli.output import json_option, print_findings, print_json, print_rows
from frodolab.params import lookup, marked


@click.group("m4", short_help="Run kernels on an emulated Cortex-M4.")
def command() -> None:
    """The products on an emulated Cortex-M4, with the memories of an STM32F407. Needs frodolab[m4]."""


@command.command()
@click.argument("specs", nargs=-1, metavar="[KERNEL]...")
@click.option("--params", default="Round1-FrodoKEM-640-AES", show_default=True, metavar="SET")
@click.option("--product", multiple=True, metavar="NAME", help="as, sa, sb or bs. Repeatable.  [default: all it has]")
@click.option("--seed", callback=hexadecimal, metavar="HEX", help="Any bytes; they pick the operands.")
@click.option("--limit", type=int, help="The most instructions of a run.  [default: 1,000 n², less without A]")
@json_option
def run(specs: tuple[str, ...], params: str, product: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Check kernels against the reference, and report their cost.

    A KERNEL is c, inner-product, row-by-chunk, least-memory or blocked; without one, all of them run. It can also be
    your own .c or .S file, with a function from `frodolab m4 header`. Several files are linked into one kernel.
    """
    extras.require("m4")
    from frodolab.m4.kernels import PRODUCTS
    from frodolab.m4.runs import pairings

    p = lookup(params)
    runs = [frodolab.m4.run(kernel, p, each, **given(options)) for kernel, each in pairings(specs, p, product)]
    if as_json:
        print_json([dataclasses.asdict(each) | {"non_standard": p.non_standard} for each in runs])
        return
    columns = {"instructions": "instructions", "est. cycles": "cycles", "generating": "generate_cycles"}
    columns |= {"multiplying": "multiply_cycles", "peak RAM": "peak_ram_bytes", "scratch": "scratch_bytes"}
    columns |= {"code": "code_bytes", "flash": "flash_bytes"}
    rows = [
        {"product": PRODUCTS[each.product], "kernel": each.kernel}
        | {title: f"{getattr(each, name):,}" for title, name in columns.items()}
        for each in runs
    ]
    print_rows(rows, f"{marked(p)}: equal to the reference. Cycles are estimated; sizes are in bytes.")


@command.command()
def header() -> None:
    """Print frodo_m4.h: the signatures for your own kernel."""
    click.echo(resources.files("frodolab").joinpath("m4", "firmware", "frodo_m4.h").read_text("utf-8"), nl=False)


@command.command()
@out_option
@overwrite_option
@json_option
def reproduce(out: Path | None, overwrite: bool, as_json: bool) -> None:
    """Set our estimates beside the Cortex-M4 paper's Table 2, and plot cycles against RAM."""
    print_findings(frodolab.m4.reproduce(out or new_folder("m4"), overwrite=overwrite), as_json)
