"""This module adapts the reference for the checks, which run it many times with one A and with chosen noise."""

import functools
from collections.abc import Callable

from frodolab.params import Params
from frodolab.reference.api import algorithms
from frodolab.reference.functions import Functions
from frodolab.reference.kem import Values
from frodolab.reference.matrices import Matrix

Sampler = Callable[[int], int]  # from a 16-bit word to an entry


@functools.lru_cache(maxsize=1)
def _matrix_a(p: Params, seedA: bytes) -> Matrix:
    return Functions(p).gen(seedA)


class Oracle(Functions):
    """An Oracle is the reference implementation with a cached A. A given `sampler` replaces the parameter set's."""

    def __init__(self, p: Params, sampler: Sampler | None = None) -> None:
        super().__init__(p)
        self._sampler = sampler or super().sample

    def gen(self, seedA: bytes) -> Matrix:
        return _matrix_a(self.p, seedA)

    def sample(self, r: int) -> int:
        return self._sampler(r)

    def run(self, operation: str, *arguments: bytes) -> Values:
        """Run "keygen", "encaps" or "decaps", and return all of the algorithm's variables by name."""
        values: Values = getattr(algorithms(self.p), operation)(self, *arguments)
        return values


def extreme_samplers(p: Params) -> dict[str, Sampler]:
    """Return samplers with extreme distributions within the set's range, keyed by a description of their entries."""
    bound = Functions(p).sample(0xFFFE)
    return {
        f"uniform from {-bound} to {bound}": lambda word: word % (2 * bound + 1) - bound,
        f"all {bound}": lambda _: bound,
        f"all {-bound}": lambda _: -bound,
        "all 0": lambda _: 0,
    }
