"""This module has the strategy `numpy`, a baseline that needs no compiled multiplication kernel."""

from dataclasses import dataclass

from frodolab.program.memory import Words
from frodolab.program.steps import Callback, Program
from frodolab.program.view import View
from frodolab.strategies.base import KernelStrategy


def _add_product(out: Words, x: Words, y: Words) -> None:
    out += x @ y


@dataclass(frozen=True, repr=False)
class Numpy(KernelStrategy):
    """This baseline uses numpy's `@` on uint16, which has no BLAS behind it."""

    name = "numpy"

    def kernel(self, program: Program, out: View, x: View, y: View) -> None:
        program.call(Callback(_add_product), out, x, y)
        program.count_product(x, y.cols)
