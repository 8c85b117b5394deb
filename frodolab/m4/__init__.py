"""This package runs FrodoKEM and its matrix products on an emulated Cortex-M4.

It needs the extra `frodolab[m4]`. Instructions and bytes are counted, but cycles are estimated from a timing model.
"""

from frodolab.m4.cost import Cost
from frodolab.m4.exporter import export
from frodolab.m4.kem import KEM
from frodolab.m4.paper.reproduction import reproduce
from frodolab.m4.runs import Run, run

__all__ = ["KEM", "Cost", "Run", "export", "reproduce", "run"]
