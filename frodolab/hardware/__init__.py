"""A matrix engine in synthesisable RTL. It needs the extra `frodolab[hardware]`. Cycles come from simulating it."""

from frodolab.hardware.reproduction import reproduce
from frodolab.hardware.simulation import Product, simulate
from frodolab.hardware.synthesis import Area, synth
from frodolab.hardware.verilog import export

__all__ = ["Area", "Product", "export", "reproduce", "simulate", "synth"]
