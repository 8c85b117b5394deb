"""One kernel on one product: build it, emulate it, and hold its result to the reference."""

import dataclasses
import os
from collections.abc import Sequence
from typing import TypeAlias

from frodolab.errors import UnsupportedError, integer, octets
from frodolab.m4.build import kernels
from frodolab.m4.build.kernels import PRODUCTS
from frodolab.params import Params, lookup
from frodolab.support import extras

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


def pairings(specs: Sequence[str], p: Params, products: Sequence[str]) -> list[tuple[Spec, str]]:
    """What to run, by product. The files among `specs` make one kernel, and an empty list stands for all."""
    from frodolab.m4.build.toolchain import own_code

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
    constant_time: bool = True,
) -> Run:
    """Run a built-in kernel, or your C and assembly files, on "as", "sa", "sb" or "bs". `seed` picks the operands.

    Your files also get extreme operands. With `constant_time`, their time must not depend on the secret ones. A wrong
    result, a leak, a fault, or more than `limit` instructions raises CheckError, with the place and the cause.
    """
    extras.require("m4")
    from frodolab.m4.build import toolchain
    from frodolab.m4.checks import operands, products

    found, p, product = kernels.find(kernel), lookup(params), kernels.product_named(product)
    if not found.serves(p, product):
        other = kernels.papers(p, product)
        raise UnsupportedError(f"{found.name} does not serve {PRODUCTS[product]} with {p}: the paper uses {other}.")
    limit = 1000 * p.n * (p.n if "a" in product else 64) if limit is None else integer("limit", limit, 1, 2**62)
    seed, image = octets("seed", seed), toolchain.build(found, p, product)
    function, problem = products.Function(found.name, p, product, image, limit), operands.sampled(p, product, seed)
    first = function.right(problem)
    if not found.built_in:
        function.self_test(call_again=False)
        if constant_time:
            function.check_constant_time(first, seed)
    outcome = first.outcome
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
