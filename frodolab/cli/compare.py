"""This module defines `frodolab compare`, which compares saved runs."""

import click

import frodolab
from frodolab.cli.output import json_option, print_json, print_table


@click.command("compare", short_help="Set saved runs side by side.")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option("--baseline", metavar="STRATEGY", help="What ratios refer to.  [default: rwcf, if it was swept]")
@click.option("--format", "kind", metavar="F", help="Export the table as markdown, latex, html or csv.")
@json_option
def command(runs: tuple[str, ...], baseline: str | None, kind: str | None, as_json: bool) -> None:
    """Compare saved runs side by side, with 95% confidence intervals.

    Each RUN is a run's folder or a CSV file. Give a single RUN to export its table.
    """
    from frodolab.results.comparison import side_by_side

    frame = frodolab.compare(*runs, baseline=baseline)
    if as_json:
        print_json({"notes": frame.attrs["notes"], "summary": frame})
        return
    if kind:
        click.echo(frodolab.export_table(side_by_side(frame), kind), nl=False)
    else:
        print_table(side_by_side(frame))
    for note in frame.attrs["notes"]:
        click.echo(note, err=bool(kind))
