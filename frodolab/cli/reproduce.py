from pathlib import Path

import click

import frodolab
from frodolab.cli.options import isa_option, run_folder, run_options
from frodolab.cli.output import json_option, print_json, print_table


@click.command("reproduce", short_help="Measure the paper's Table 2 and Figure 2 on this machine.")
@click.option("--quick", is_flag=True, help="Fewer sizes and rounds: under two minutes, with wider intervals.")
@click.option(
    "--only", multiple=True, metavar="NAME", help="table2, figure2, decaps, levels, shake or panel. Repeatable."
)
@isa_option
@run_options
@json_option
def command(
    quick: bool, only: tuple[str, ...], isa: str, out: Path | None, resume: bool, overwrite: bool, as_json: bool
) -> None:
    """Measure Table 2 and Figure 2 of "The Matrix Reloaded" on this machine, beside the published numbers.

    It measures with AVX2, as the paper does, and then with --isa. The folder gets figures, raw samples and a report.
    """
    with run_folder("reproduce", out, resume, overwrite) as folder:
        from frodolab.paper.experiments import EXPERIMENTS
        from frodolab.report.page import REPORT

        results = frodolab.reproduce(
            folder, quick=quick, only=only or EXPERIMENTS, isa=isa, resume=resume, overwrite=overwrite
        )
    if as_json:
        crossovers = results.crossovers().query("experiment not in ['table2', 'panel']")
        tables = {"table2": results.table2(), "claims": results.claims(), "answers": results.answers()}
        print_json({**tables, "crossovers": crossovers, "report": folder / REPORT})
    else:
        _print(results)
        click.echo(f"Report: {folder / REPORT}")


def _print(results: "frodolab.Reproduction") -> None:
    from frodolab.paper.report import conditions, crossovers_by_size, tally
    from frodolab.paper.table import laid_out, table2
    from frodolab.results.analysis import groups

    claims = results.claims()
    for key, samples in groups(results.frame, ["isa"]):
        click.secho(f"== {conditions(key['isa'])} ==\n", bold=True)
        if len(table := table2(samples)):
            print_table(laid_out(table), "Table 2 (in parentheses: the ratio to transpose, our better version of x64)")
        if len(batched := samples[samples["experiment"] == "figure2"]):
            print_table(crossovers_by_size(batched), "Figure 2: where Strassen overtakes RWCF")
        if len(judged := claims[claims["isa"] == key["isa"]]):
            click.echo(f"The paper's claims: {tally(judged)}.\n")
