"""This module defines `frodolab info`, which describes the machine and the installed versions."""

import click

import frodolab
from frodolab.cli.output import json_option, print_json


@click.command("info")
@json_option
def command(as_json: bool) -> None:
    """Show the CPU, its instruction sets, and versions."""
    from frodolab.support import cache

    facts = {**frodolab.info(), "cache": {"folder": str(cache.directory()), "entries": len(cache.entries())}}
    if as_json:
        print_json(facts)
        return
    for name, value in facts.items():
        lines = [f"{key}: {item}" for key, item in value.items()] if isinstance(value, dict) else [value]
        for index, line in enumerate(lines):
            click.echo(f"{'' if index else name.replace('_', ' '):19}{line}")
