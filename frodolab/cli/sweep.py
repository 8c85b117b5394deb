from pathlib import Path
from typing import Any

import click

import frodolab
from frodolab.cli.options import isa_option, numbers, run_folder, run_options
from frodolab.cli.output import json_option, print_json, print_table


@click.command("sweep", short_help="Measure chosen strategies over sizes and batches.")
@click.argument("strategies", nargs=-1)
@click.option("-n", "--n", multiple=True, callback=numbers, metavar="LIST", help="Sizes of A.  [default: 640,976,1344]")
@click.option(
    "--batches", multiple=True, callback=numbers, metavar="LIST", help="Such as 1-16,32-128:32.  [default: 1,2,4,…,128]"
)
@click.option("--source", multiple=True, metavar="NAME", help="stored, aes or shake. Repeatable.  [default: stored]")
@click.option("--operation", default="sa", show_default=True, metavar="NAME", help="sa, as, keygen, encaps or decaps.")
@click.option("--rounds", type=int, default=15, show_default=True, help="Samples of each measurement.")
@click.option("--baseline", metavar="STRATEGY", help="What ratios refer to.  [default: rwcf, if it is swept]")
@isa_option
@run_options
@json_option
def command(
    strategies: tuple[str, ...], baseline: str | None, out: Path | None, as_json: bool, **settings: Any
) -> None:
    """Check and time STRATEGIES, and plot their crossovers.

    \b
    frodolab sweep rwcf strassen "strassen(levels=2, leaf=tiled)" -n 976 --batches 1-32
    """
    if not strategies and not settings["resume"]:
        raise click.UsageError("Name at least one strategy; `frodolab strategies` lists them.")
    with run_folder("sweep", out, settings["resume"], settings["overwrite"]) as folder:
        from frodolab.bench import runner
        from frodolab.errors import choice
        from frodolab.strategies.registry import parse

        if strategies and baseline:
            choice("baseline", str(parse(baseline)), [str(parse(spec)) for spec in strategies])
        if strategies:
            given = {name: value for name, value in settings.items() if value not in ([], ())}
            results = frodolab.sweep(strategies, out=folder, **given)
        else:
            results = runner.resume("sweep", folder, progress=True)
        results._publish(folder, baseline)
    if as_json:
        print_json({"summary": results.summary(baseline), "crossovers": results.crossovers(baseline), "folder": folder})
    else:
        _print(results, baseline)
        click.echo(f"Samples and figures: {folder}")


def _print(results: "frodolab.Results", baseline: str | None) -> None:
    from frodolab.bench.analysis import VIEW, groups

    summary = results.summary(baseline)
    summary["entry"] = [f"{row['seconds'] * 1e6:,.1f} ({row['ratio']:.2f})" for row in summary.to_dict("records")]
    for view, points in groups(summary, [*VIEW, "baseline"]):
        table = points.pivot(index=["n", "batch"], columns="strategy", values="entry").reset_index()
        print_table(table, "{operation}, {source}, {isa}: measured µs (ratio to {baseline})".format(**view))
    print_table(results.crossovers(baseline)[["source", "n", "strategy", "baseline", "crossover"]], "Crossovers")
