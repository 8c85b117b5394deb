"""The KEM and its matrix engine in synthesisable RTL. It needs the extra `frodolab[hardware]`. Cycles are simulated."""

from frodolab.hardware.cost import Cost
from frodolab.hardware.exporter import export
from frodolab.hardware.flows.routing import Routed, route
from frodolab.hardware.flows.standard_cells import Asic, asic
from frodolab.hardware.flows.synthesis import Area, synth
from frodolab.hardware.kem import KEM
from frodolab.hardware.paper.reproduction import reproduce
from frodolab.hardware.simulation import Product, simulate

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
