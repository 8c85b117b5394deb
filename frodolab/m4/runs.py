"""One kernel on one product: build it, emulate it, and hold its result to the reference."""

import dataclasses
import functools
import hashlib
import os
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from frodolab import extras
from frodolab.errors import CheckError, UnsupportedError, integer, octets
from frodolab.m4 import kernels
from frodolab.m4.kernels import PRODUCTS
from frodolab.params import LEN_SEED_A, NBAR, Params, lookup, marked
from frodolab.reference.functions import Functions
from frodolab.reference.matrices import Matrix, add, reshape, transpose

Spec: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

DEFAULT_SET = "Round1-FrodoKEM-640-AES"


@dataclasses.dataclass(frozen=True)
class Run:
    """A product that equalled the reference. Instructions and bytes are counted; cycles are estimated."""

    params: str
    product: str  # "as", "sa", "sb" or "bs"
    kernel: str
    instructions: int
    cycles: int
    generate_cycles: int
    multiply_cycles: int  # all that is not generating
    peak_ram_bytes: int  # the operands, static data and the stack
    scratch_bytes: int  # the same without the operands
    stack_bytes: int
    code_bytes: int  # of the code that multiplies
    flash_bytes: int  # with the generator, all constants, and the first values of static data


class _Problem(NamedTuple):
    operands: tuple[bytes, bytes, bytes]  # out, s, and the seed or the other matrix
    expected: Matrix


def _stored(matrix: Matrix) -> bytes:
    return np.array(matrix).astype("<u2").tobytes()


@functools.lru_cache(maxsize=4)
def _problem(p: Params, product: str, seed: bytes) -> _Problem:
    f, size = Functions(p), 2 * NBAR * p.n
    seedA, noise, errors, other = (hashlib.shake_128(bytes([i]) + seed).digest(size) for i in range(4))
    seedA = seedA[:LEN_SEED_A]
    s = f.sample_matrix([0xFFFE, 0xFFFF, *f.words(noise)[2:]], p.n)  # with both ends of the sampler's range
    entries = [word % p.q for word in f.words(other)]
    if product in ("as", "sa"):
        matrix, operand = f.gen(seedA), seedA
    else:
        matrix, operand = reshape(entries, NBAR if product == "sb" else p.n), _stored([entries])
    result = f.multiply(s, matrix) if product.startswith("s") else f.multiply(matrix, transpose(s))
    e = f.sample_matrix(f.words(errors)[: len(result) * len(result[0])], len(result[0]))
    return _Problem((_stored(e), _stored(s), operand), add(result, e, p.q))


def pairings(specs: Sequence[str], p: Params, products: Sequence[str]) -> list[tuple[Spec, str]]:
    """What to run, by product. The files among `specs` make one kernel, and an empty list stands for all."""
    from frodolab.m4.toolchain import own_code

    files = tuple(filter(kernels.is_file, specs))
    names = [spec for spec in specs if spec not in files] if specs else kernels.NAMES
    offers: dict[Spec, Sequence[str]] = {files: own_code(kernels.find(files), p).products} if files else {}
    wanted = list(map(kernels.product_named, products)) or offers.get(files) or list(PRODUCTS)
    offers |= {
        kernel.name: [each for each in PRODUCTS if kernel.serves(p, each)] for kernel in map(kernels.find, names)
    }
    # A kernel that was named but serves none of the products is run all the same, so that it says why.
    offers = {spec: served if set(served) & set(wanted) or not specs else wanted for spec, served in offers.items()}
    return [(spec, each) for each in dict.fromkeys(wanted) for spec, served in offers.items() if each in served]


def run(
    kernel: Spec,
    params: str | Params = DEFAULT_SET,
    product: str = "sa",
    *,
    seed: bytes = b"",
    limit: int | None = None,
) -> Run:
    """Run a built-in kernel, or your C and assembly files, on "as", "sa", "sb" or "bs". `seed` picks the operands.

    A wrong result, a fault, or more than `limit` instructions raises CheckError, with the place and the cause.
    """
    extras.require("m4")
    from frodolab.m4 import core, toolchain

    found, p, product = kernels.find(kernel), lookup(params), kernels.product_named(product)
    if not found.serves(p, product):
        other = kernels.papers(p, product)
        raise UnsupportedError(f"{found.name} does not serve {PRODUCTS[product]} with {p}: the paper uses {other}.")
    limit = 1000 * p.n * (p.n if "a" in product else 64) if limit is None else integer("limit", limit, 1, 2**62)
    image, problem = toolchain.build(found, p, product), _problem(p, product, octets("seed", seed))
    try:
        out, *inputs = problem.operands
        outcome = core.emulate(core.Call(image, f"mul_{product}", {"out": out}, inputs, limit))
        _check(outcome.outputs[0], problem, p.q)
    except CheckError as error:
        raise CheckError(f"{found.name} on {PRODUCTS[product]} of {marked(p)} {error}") from None
    scratch = image.static_bytes + outcome.stack_bytes
    cycles, generating = sum(outcome.cycles.values()), outcome.cycles["generating"]
    return Run(
        params=p.name,
        product=product,
        kernel=found.name,
        instructions=outcome.instructions,
        cycles=cycles,
        generate_cycles=generating,
        multiply_cycles=cycles - generating,
        peak_ram_bytes=scratch + sum(map(len, problem.operands)),
        scratch_bytes=scratch,
        stack_bytes=outcome.stack_bytes,
        code_bytes=sum(len(span) for name, span in image.code.items() if name not in ("generating", "hashing")),
        flash_bytes=image.flash_bytes,
    )


def _check(out: bytes, problem: _Problem, q: int) -> None:
    expected = np.array(problem.expected)
    got, addend = (
        np.frombuffer(data, "<u2").reshape(expected.shape).astype(int) for data in (out, problem.operands[0])
    )
    if len(wrong := np.argwhere(got % q != expected)):
        i, j = wrong[0]
        hint = " It overwrites out, but must add to it." if not ((got + addend - expected) % q).any() else ""
        raise CheckError(
            f"is wrong: out[{i},{j}] is {got[i, j] % q}, expected {expected[i, j]} "
            f"({len(wrong):,} of {got.size:,} differ).{hint}"
        )
