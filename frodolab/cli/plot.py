from pathlib import Path

import click

import frodolab
from frodolab.support.files import followed


@click.command("plot", short_help="Draw saved results again.")
@click.argument("results", type=click.Path(path_type=Path))
@click.option("--baseline", metavar="STRATEGY", help="What ratios refer to.  [default: rwcf, if it was swept]")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="[default: beside the samples]")
def command(results: Path, baseline: str | None, out: Path | None) -> None:
    """Draw the figures of RESULTS, a run's folder or a CSV file of samples. A reproduction also gets its report.

    Figures of the same names are replaced; samples never are.
    """
    loaded = frodolab.load(results)
    out = out or (results if results.is_dir() else results.parent)
    followed(out).mkdir(parents=True, exist_ok=True)
    for path in loaded._publish(out, baseline):
        click.echo(path)
