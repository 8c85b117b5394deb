from pathlib import Path
from typing import Any

import click

import frodolab
from frodolab.cli.options import budget_option, isa_option, run_folder, run_options
from frodolab.cli.output import json_option, print_json, print_table


@click.command("reproduce", short_help="Measure the paper's Table 2 and Figure 2 on this machine.")
@click.option("--quick", is_flag=True, help="Fewer sizes and rounds: under three minutes, with wider intervals.")
@click.option(
    "--only", multiple=True, metavar="NAME", help="table2, figure2, decaps, levels, shake, panel or amx. Repeatable."
)
@click.option("--peer", multiple=True, metavar="LIB", help="A build of the official code to time too. Repeatable.")
@budget_option("60, or 15 if quick")
@isa_option
@run_options
@json_option
def command(only: tuple[str, ...], out: Path | None, as_json: bool, **options: Any) -> None:
    """Measure Table 2 and Figure 2 of "The Matrix Reloaded" on this machine, beside the published numbers.

    It measures under the paper's conditions, with AVX2, and then with --isa and our faster generation of A.
    `--isa avx2` gives the first pass alone. The folder gets figures, a table in LaTeX, raw samples and a report.
    """
    with run_folder("reproduce", out, options["resume"], options["overwrite"]) as folder:
        from frodolab.paper.experiments import EXPERIMENTS
        from frodolab.report.formats import REPORT

        results = frodolab.reproduce(folder, only=only or EXPERIMENTS, **options)
    if as_json:
        crossovers = results.crossovers().query("experiment not in ['table2', 'panel', 'peers']")
        tables = {"table2": results.table2(), "claims": results.claims(), "answers": results.answers()}
        print_json({**tables, "crossovers": crossovers, "notes": results.notes(), "report": folder / REPORT})
    else:
        _print(results)
        click.echo(f"Report: {folder / REPORT}")


def _print(results: "frodolab.Reproduction") -> None:
    from frodolab.paper import report
    from frodolab.paper.claims import claims
    from frodolab.paper.table import beside_peers, laid_out, table2
    from frodolab.paper.verdicts import DIRECTION, SIZE
    from frodolab.results.analysis import groups

    for key, samples in groups(results._samples(), ["isa"]):
        click.secho(f"== {report.conditions(key['isa'])} ==\n", bold=True)
        if len(table := table2(samples)):
            print_table(laid_out(table), "Table 2 (in parentheses: the ratio to the first column)")
        if len(batched := samples[samples["experiment"] == "figure2"]):
            print_table(report.crossovers_by_size(batched), "Figure 2: where Strassen overtakes RWCF")
        print_table(beside_peers(samples), "Beside your builds of the official code")
        if len(judged := claims(samples)):
            click.echo(f"Directions: {report.tally(judged, DIRECTION)}. Sizes: {report.tally(judged, SIZE)}.\n")
    for paragraph in (*report.opening(results), *report.warnings(results)):
        click.echo(click.wrap_text(paragraph, 110) + "\n")
