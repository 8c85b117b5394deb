"""The products on an emulated Cortex-M4. It needs the extra `frodolab[m4]`. Cycles are estimates."""

from frodolab.m4.reproduction import reproduce
from frodolab.m4.runs import Run, run

__all__ = ["Run", "reproduce", "run"]
