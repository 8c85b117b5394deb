"""The matrices that the products of one process are timed on."""

import random
from typing import Any

import numpy as np

from frodolab.params import LEN_SEED_A
from frodolab.program import memory
from frodolab.program.memory import Words
from frodolab.program.view import LINE
from frodolab.strategies.problem import LARGEST_SAMPLE

_PAGE_WORDS = 2048


def sampled(rng: np.random.Generator, shape: tuple[int, ...]) -> Words:
    """An S with the range that the KEM's has."""
    return rng.integers(-LARGEST_SAMPLE, LARGEST_SAMPLE + 1, shape, np.int16).view(np.uint16)


class Operands:
    """Room for the largest product. A smaller one takes the start of each, since values do not change the time."""

    def __init__(self, most_entries: int, most_entries_of_a: int) -> None:
        self._rng = np.random.default_rng(0)
        self.out, self.s, self.e = (self._random(most_entries) for _ in range(3))
        self.a, self.seed = self._random(most_entries_of_a), self._random(LEN_SEED_A // 2)
        self.s[:] = sampled(self._rng, self.s.shape)
        self._kept: list[Any] = []

    def _random(self, entries: int) -> Words:
        """On a cache line, but on any within a page: that is part of the layout that differs between processes."""
        skipped = random.SystemRandom().randrange(0, _PAGE_WORDS, LINE // 2)
        [words] = memory.aligned_words(1, skipped + entries)
        words[:] = self._rng.integers(0, 2**16, len(words), np.uint16)
        return np.asarray(words[skipped:])

    def addresses(self, stored: bool) -> dict[str, int]:
        arrays = {"out": self.out, "s": self.s, "a": self.a if stored else self.seed, "e": self.e}
        return {name: memory.address(array) for name, array in arrays.items()}

    def keep(self, array: Any) -> int:
        """The address of a further operand, which now lives as long as these."""
        self._kept.append(array)
        return memory.address(array)

    def touch(self, entries: int, entries_of_a: int) -> None:
        """Bring them into the caches, so that the contender that happens to come first does not pay for it."""
        for words in (self.out[:entries], self.e[:entries], self.s[:entries], self.a[:entries_of_a]):
            words[:: LINE // 2].max(initial=0)
