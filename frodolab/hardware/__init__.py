"""The KEM and its matrix engine in synthesisable RTL. It needs the extra `frodolab[hardware]`. Cycles are simulated."""

from frodolab.hardware.cost import Cost
from frodolab.hardware.kem import KEM
from frodolab.hardware.reproduction import reproduce
from frodolab.hardware.routing import Routed, route
from frodolab.hardware.simulation import Product, simulate
from frodolab.hardware.standard_cells import Asic, asic
from frodolab.hardware.synthesis import Area, synth
from frodolab.hardware.verilog import export

__all__ = [
    "KEM",
    "Area",
    "Asic",
    "Cost",
    "Product",
    "Routed",
    "asic",
    "export",
    "reproduce",
    "route",
    "simulate",
    "synth",
]
