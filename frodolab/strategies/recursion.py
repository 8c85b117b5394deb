"""One level of a scheme: cut three matrices into blocks, and deal with what does not divide."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from frodolab.simd.elementwise import Terms, clear, combine
from frodolab.simd.program import Program
from frodolab.simd.view import View, spans
from frodolab.strategies.schemes import Scheme

Kernel: TypeAlias = Callable[[View, View, View], None]  # writes the steps of out += x @ y


class BlockProduct(NamedTuple):
    """Each of `outs` gains its coefficient times (the sum of `xs`) @ (the sum of `ys`)."""

    outs: Terms
    xs: Terms
    ys: Terms


def _blocks(matrix: View, down: int, across: int) -> list[View]:
    """Equal blocks, row by row, without the rows and columns that are left over."""
    height, width = matrix.rows // down, matrix.cols // across
    return [matrix.part(rows, cols) for rows in spans(down * height, height) for cols in spans(across * width, width)]


def block_products(scheme: Scheme, out: View, x: View, y: View) -> Iterator[BlockProduct]:
    """The scheme's products on the largest part that it divides; none if the matrices are smaller than the scheme."""
    if x.rows >= scheme.a and x.cols >= scheme.b and y.cols >= scheme.c:
        blocks = _blocks(out, scheme.a, scheme.c), _blocks(x, scheme.a, scheme.b), _blocks(y, scheme.b, scheme.c)
        for rows in zip(scheme.w, scheme.u, scheme.v, strict=True):
            terms = (zip(row, views, strict=True) for row, views in zip(rows, blocks, strict=True))
            yield BlockProduct(*([term for term in side if term[0]] for side in terms))


def fringes(scheme: Scheme, out: View, x: View, y: View) -> Iterator[tuple[View, View, View]]:
    """The ordinary products that cover what `block_products` leaves."""
    m, k, n = x.rows - x.rows % scheme.a, x.cols - x.cols % scheme.b, y.cols - y.cols % scheme.c
    if not (m and k and n):
        yield out, x, y
        return
    top, left = slice(m), slice(n)
    if k < x.cols:
        yield out.part(top, left), x.part(top, slice(k, None)), y.part(slice(k, None), left)
    if n < y.cols:
        yield out.part(top, slice(n, None)), x.part(top), y.part(cols=slice(n, None))
    if m < x.rows:
        yield out.part(slice(m, None)), x.part(slice(m, None)), y


def _in_place(terms: Terms, reuses: int) -> bool:
    """Whether the terms are one block that can be used where it lies.

    The right half of a matrix of 976 columns starts in the middle of a vector. If it is read often, a copy costs less.
    """
    [(coefficient, block), *others] = terms
    return not others and coefficient == 1 and (block.offset % 32 == 0 or reuses < 16)


def _summed(program: Program, terms: Terms, reuses: int) -> View:
    first = terms[0][1]
    if _in_place(terms, reuses):
        return first
    total = program.scratch(first.rows, first.cols)
    combine(program, total, terms)
    return total


def multiply_blocks(program: Program, product: BlockProduct, kernel: Kernel) -> None:
    """Form both sums in memory, multiply them with `kernel`, and hand the result out."""
    with program.scope():
        x = _summed(program, product.xs, reuses=1)
        y = _summed(program, product.ys, reuses=x.rows)
        if _in_place(product.outs, reuses=x.cols // 8):
            kernel(product.outs[0][1], x, y)
            return
        result = program.scratch(x.rows, y.cols)
        clear(program, result)
        kernel(result, x, y)
        for coefficient, out in product.outs:
            combine(program, out, [(1, out), (coefficient, result)])
