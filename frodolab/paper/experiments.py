"""The cells that the reproduction measures."""

import functools
import itertools
from collections.abc import Collection, Iterable, Iterator

from frodolab.paper.published import STRATEGIES
from frodolab.params import SIZES
from frodolab.results.cells import Cell, Contender

PAPER_ISA = "avx2"
EXPERIMENTS = ("table2", "figure2", "decaps", "levels", "shake", "panel")
SHARED_AS = Contender("as", "rwcf")  # the one routine for AS + E behind all three columns of Table 2

_FINE = (1, 2, 3, 4, 6, 8, 10, 12, 15, 19, 24, 32, 40, 48, 64, 80, 96, 128)  # has the paper's crossovers 8, 15 and 19
_COARSE = (1, 2, 4, 8, 16, 32, 48, 64, 96, 128)
_QUICK = (1, 4, 12, 32, 128)
_SKETCH = (1, 8, 128)


def _each(operation: str, strategies: Iterable[str]) -> list[Contender]:
    return [Contender(operation, strategy) for strategy in strategies]


_sa = functools.partial(_each, "sa")


def _strassen(levels: int, leaf: str = "rwcf") -> str:
    """As a strategy prints itself: without the options that are at their defaults."""
    options = [f"levels={levels}"] * (levels != 1) + [f"leaf={leaf}"] * (leaf != "rwcf")
    return f"strassen({', '.join(options)})" if options else "strassen"


def _rwcf(panel: int) -> str:
    return "rwcf" if panel == 8 else f"rwcf(panel={panel})"


def _pass(isa: str, best: bool, quick: bool) -> Iterator[Cell]:
    """All experiments on one instruction set. Our own strategies join on the CPU's best."""

    def grid(name: str, sources: Iterable[str], batches: Iterable[int], *contenders: Contender) -> Iterator[Cell]:
        for source, n, batch in itertools.product(sources, SIZES, batches):
            repeats = 3 if batch == 1 else 1  # single operations are cheap, and carry most claims
            rounds = repeats * (9 if quick else 15)
            yield Cell(name, source, isa, n, batch, rounds, contenders)

    both, ours = ("stored", "aes"), ["tiled", "auto"] if best else []
    fine, coarse = (_QUICK, _SKETCH) if quick else (_FINE, _COARSE)
    depths = (1, 2) if quick else (1, 2, 3, 4)
    products = [*_sa([*STRATEGIES, *ours]), *_each("as", [SHARED_AS.strategy, *ours])]
    whole = [
        *_each("keygen", [SHARED_AS.strategy, *ours]),
        *_each("encaps", [*STRATEGIES, *ours]),
        *_each("decaps", [*STRATEGIES, *ours]),
    ]
    yield from grid("table2", ["stored"], [1], *products)
    yield from grid("table2", ["aes"], [1], *products, *whole)
    yield from grid("figure2", both, fine, *_sa([*STRATEGIES, *ours[1:]]))
    yield from grid("decaps", ["aes"], (1, 8, 32) if quick else coarse, *_each("decaps", [*STRATEGIES, *ours]))
    yield from grid("levels", ["stored"], coarse, *_sa(["rwcf", *map(_strassen, depths)]))
    if best:
        yield from grid("levels-tiled", ["stored"], coarse, *_sa(["tiled", *(_strassen(d, "tiled") for d in depths)]))
    yield from grid("shake", ["shake"], coarse, *_sa(["rwcf", "strassen", *ours[1:]]))
    yield from grid("panel", both, [1], *_sa(map(_rwcf, (4, 8, 16) if quick else (1, 2, 4, 8, 16, 32))))


def cells(quick: bool, only: Iterable[str], best: str, available: Collection[str]) -> list[Cell]:
    """First under the paper's conditions, if this CPU has AVX2, then on `best`."""
    passes = dict.fromkeys([PAPER_ISA, best] if PAPER_ISA in available else [best])
    return [cell for isa in passes for cell in _pass(isa, isa == best, quick) if cell.experiment.split("-")[0] in only]
