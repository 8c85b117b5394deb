"""How close each kernel of the KEM comes to the core's limit for the instructions that it cannot do without."""

from collections.abc import Callable, Iterator

import pandas as pd

from frodolab.batch.packing import pack
from frodolab.batch.secret import sample
from frodolab.errors import UnsupportedError
from frodolab.matrix.aes import AesSource
from frodolab.matrix.shake import ShakeSource
from frodolab.matrix.source import Stored
from frodolab.params import LEN_SEED_A, NBAR, SIZES, Params, lookup
from frodolab.program.elementwise import copy
from frodolab.program.limits import aes_loop, multiply_loop, vector_loop
from frodolab.program.sponge import RATES, shake
from frodolab.program.steps import Program
from frodolab.race import race, seconds
from frodolab.results.statistics import estimate
from frodolab.simd.isa import resolve
from frodolab.strategies.auto import Auto

Writer = Callable[[Program], object]

_KECCAK = 24 * 90  # instructions in a permutation, with rotations and three-input logic
_REPEATS = 50  # of the short kernels, so that the call itself does not count


def _kernels(p: Params) -> Iterator[tuple[str, Writer, Writer]]:
    """Each kernel's name, its steps, and those of its limit. The operands are whatever the workspace holds."""
    n, lanes, words = p.n, 32, 2 * NBAR * p.n

    def product(rows: int, fused: bool) -> Writer:
        def write(w: Program) -> None:
            a = AesSource(w.scratch(1, LEN_SEED_A, 1), n) if fused else Stored(w.dense_scratch(n, n))
            Auto().add_sa(w, w.dense_scratch(rows, n), w.dense_scratch(rows, n), a)

        return write

    def repeated(step: Callable[..., object]) -> Writer:
        def write(w: Program) -> None:
            x, y = w.scratch(1, words), w.scratch(1, words)
            for _ in range(_REPEATS):
                with w.scope():
                    step(w, x, y)

        return write

    yield "Multiply 1,024 rows, of `vpdpwssd`", product(1024, False), lambda w: multiply_loop(w, 1024 * n * n)
    yield "Multiply 8 rows, stored A, of `vpdpwssd`", product(8, False), lambda w: multiply_loop(w, 8 * n * n)
    yield (
        "AES fused with 8 rows, of 18 instructions a vector",
        product(8, True),
        lambda w: vector_loop(w, 18 * n * n // lanes),
    )
    yield (
        "Generate A with AES, of 8 rounds a block",
        lambda w: list(AesSource(w.scratch(1, LEN_SEED_A, 1), n).row_panels(w, 8)),
        lambda w: aes_loop(w, n * n),
    )
    yield (
        "Generate A with SHAKE, of 90 instructions a round",
        lambda w: list(ShakeSource(w.scratch(1, LEN_SEED_A, 1), n).row_panels(w, 8)),
        lambda w: vector_loop(w, n // 8 * -(-2 * n // RATES[128]) * _KECCAK),
    )
    yield (
        "Hash in 8 lanes, of the same",
        lambda w: shake(w, p.shake, [w.scratch(8, 64, 1)], 2 * words),
        lambda w: vector_loop(w, -(-2 * words // RATES[p.shake]) * _KECCAK),
    )
    yield (
        "Sample, of 2 instructions a table entry and 5 more",
        repeated(lambda w, x, y: sample(w, p, x, y)),
        lambda w: vector_loop(w, _REPEATS * words // lanes * (2 * len(p.table) + 3)),
    )
    yield "Pack, of a copy", repeated(lambda w, x, y: pack(w, p, x)), repeated(copy)


def kernel_shares(rounds: int = 41) -> pd.DataFrame:
    """A row for each kernel and a column for each n: the limit's time over the kernel's, in the same rounds."""
    isa = resolve()
    if not {"vaes", "avx512vnni"} <= isa.features:
        raise UnsupportedError("These limits count AVX-512 instructions, so they need a CPU with VAES and VNNI.")
    table: dict[str, dict[str, str]] = {}
    for n in SIZES:
        for name, *writers in _kernels(lookup(f"FrodoKEM-{n}-AES")):
            programs = [Program(isa) for _ in writers]
            for write, program in zip(writers, programs, strict=True):
                write(program)
            times = seconds(race({i: p.link().run for i, p in enumerate(programs)}, rounds))
            table.setdefault(name, {})[f"n = {n}"] = f"{estimate(times[1] / times[0])}"
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("kernel, and its limit").reset_index()
