"""This module has the strategy `blas`, a baseline that gets an exact product from floating-point BLAS."""

from dataclasses import dataclass

import numpy as np

from frodolab.program.memory import Words
from frodolab.program.steps import Callback, Program
from frodolab.program.view import View, spans
from frodolab.strategies.base import KernelStrategy

_MOST_DEPTH = 2**20  # that many products of 32 bits add up to less than 2^52


def _add_product(out: Words, x: Words, y: Words, x_room: Words, y_room: Words, product_room: Words) -> None:
    left, right, product = (room.view(np.float64) for room in (x_room, y_room, product_room))
    left[:], right[:] = x, y
    np.matmul(left, right, out=product)
    product += 2.0**52  # now the low bits of each float are the low bits of the integer
    out += product.view(np.uint16)[:, ::4]


@dataclass(frozen=True, repr=False)
class Blas(KernelStrategy):
    """This baseline uses float64 BLAS, which is exact at these sizes, with as many threads as BLAS is allowed."""

    name = "blas"

    def kernel(self, program: Program, out: View, x: View, y: View) -> None:
        for inner in spans(x.cols, _MOST_DEPTH):
            with program.scope():
                operands = out, x.part(cols=inner), y.part(inner)
                rooms = [program.dense_scratch(view.rows, view.cols, 8) for view in (*operands[1:], out)]
                program.call(Callback(_add_product), *operands, *rooms)
        program.count_product(x, y.cols)

    def panel_height(self, rows: int) -> int:
        return 64 if rows <= 16 else 512
