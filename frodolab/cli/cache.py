"""This module defines `frodolab cache`, which manages the cache of compiled kernels."""

import click

import frodolab


@click.group("cache")
def command() -> None:
    """Manage the cache of compiled kernels."""


@command.command()
def clear() -> None:
    """Delete the compiled kernels. They are compiled again when needed."""
    click.echo(f"Deleted {frodolab.clear_cache()} compiled kernels.")
