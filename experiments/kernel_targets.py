"""The kernels against outside yardsticks: a library's AES and SHAKE, OpenBLAS, and the core's own limit."""

import functools
import hashlib
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from Crypto.Cipher import AES

from frodolab.bench.cells import exact_product
from frodolab.errors import CheckError
from frodolab.matrix.public import PublicMatrix
from frodolab.params import SIZES
from frodolab.program.limits import multiply_limit
from frodolab.race import race, seconds
from frodolab.results.statistics import estimate
from frodolab.strategies.api import matmul

Call = Callable[[], object]

_SEED = bytes(range(16))
_LARGE = 1024
_RIVALS = [f"strassen(levels={levels}, leaf=tiled)" for levels in (1, 2, 3)]
_RIVALS += ["strassen-winograd(leaf=tiled)", "fused-strassen", "winograd", "blas"]


def _product(rows: int, a: PublicMatrix, stored: bool, strategy: str, isa: str) -> Call:
    """S'A + E' through `matmul`, with its checks and its allocation."""
    s, e = np.random.default_rng(rows).integers(0, 2**16, (2, rows, a.shape[0]), np.uint16)
    call = functools.partial(matmul, s, np.asarray(a) if stored else a, e, strategy=strategy, q=a.q, isa=isa)
    if not np.array_equal(call(), (exact_product(s, np.asarray(a)) + e) & (a.q - 1)):
        raise CheckError(f"{strategy} gave a wrong result for {a}.")
    return call


def _library_aes(n: int) -> Call:
    """The faster of its two forms: with a ready output buffer, or returning a new one."""
    blocks = np.zeros((n, n // 8, 8), "<u2")
    blocks[..., 0], blocks[..., 1] = np.ogrid[:n, :n:8]
    cipher, ready, room = AES.new(_SEED, AES.MODE_ECB), blocks.tobytes(), bytearray(blocks.nbytes)
    forms: dict[int, Call] = {0: lambda: cipher.encrypt(ready), 1: lambda: cipher.encrypt(ready, output=room)}
    times = seconds(race(forms, 9))
    return forms[min(times, key=lambda form: float(np.median(times[form])))]


def _library_shake(n: int) -> Call:
    messages = [i.to_bytes(2, "little") + _SEED for i in range(n)]
    return lambda: [hashlib.shake_128(message).digest(2 * n) for message in messages]


def _comparisons(n: int, isa: str) -> Iterator[tuple[dict[str, Call], dict[str, tuple[str, str]]]]:
    """Contenders that share their rounds, and the ratios to report: a yardstick's time over ours."""
    aes, shake = PublicMatrix(f"FrodoKEM-{n}-AES", _SEED), PublicMatrix(f"FrodoKEM-{n}-SHAKE", _SEED)
    yield (
        {"auto": _product(8, aes, False, "auto", isa), "library": _library_aes(n)},
        {"8 rows, AES: speed-up over pycryptodome generating A (target 2)": ("library", "auto")},
    )
    yield (
        {"auto": _product(8, shake, False, "auto", isa), "library": _library_shake(n)},
        {"8 rows, SHAKE: speed-up over hashlib generating A (target 5)": ("library", "auto")},
    )
    x, y = np.ones((_LARGE, n), np.float32), np.asarray(aes, np.float32)
    yield (
        {name: _product(_LARGE, aes, True, name, isa) for name in ("auto", "tiled", "rwcf", *_RIVALS)}
        | {"float32": lambda: x @ y, "limit": multiply_limit(_LARGE * n * n, isa)},
        {
            "1,024 rows: tiled's share of the multiply limit (target 0.8)": ("limit", "tiled"),
            "1,024 rows: auto's speed-up over float32 BLAS (target 2)": ("float32", "auto"),
            "1,024 rows: auto's share of the multiply limit (aim: above 1)": ("limit", "auto"),
            "1,024 rows: auto's speed-up over rwcf": ("rwcf", "auto"),
        }
        | {f"1,024 rows: speed of {name} over tiled": ("tiled", name) for name in _RIVALS},
    )


def kernel_targets(isa: str = "auto", rounds: int = 41) -> pd.DataFrame:
    """A row for each ratio and a column for each n. BLAS must have been limited to one thread before numpy loaded."""
    table: dict[str, dict[str, str]] = {}
    for n in SIZES:
        for contenders, ratios in _comparisons(n, isa):
            times = seconds(race(contenders, rounds))
            for label, (yardstick, ours) in ratios.items():
                entry = f"{estimate(times[yardstick] / times[ours])}, {np.median(times[ours]) * 1e6:,.0f} µs"
                table.setdefault(label, {})[f"n = {n}"] = entry
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("measured").reset_index()
