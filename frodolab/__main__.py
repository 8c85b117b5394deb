"""This module runs the command line for `python -m frodolab`."""

from frodolab.cli import main

main(prog_name="frodolab")
