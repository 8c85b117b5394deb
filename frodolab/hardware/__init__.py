"""This package simulates, synthesises and exports FrodoKEM as RTL.

The "core" is the whole KEM, and the "engine" is the part of it that computes the matrix products. The engine consists
of a matrix "unit" with T multipliers, a "feeder" that generates A with AES or SHAKE, and a sampler. The design follows
Deshpande et al. (2026), "Accelerating FrodoKEM in Hardware".

The package needs the extra `frodolab[hardware]`. All cycles are counted in simulation.
"""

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
