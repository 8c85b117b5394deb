"""A from SHAKE128, with another hash riding in the last Keccak lane.

Before S is known, a single operation has only hashes that wait for one another. The other lanes meanwhile generate the
first rows of A, which then wait in memory.
"""

from dataclasses import dataclass

from frodolab.matrix.shake import ShakeSource
from frodolab.matrix.source import GENERATE, Panels
from frodolab.program.elementwise import copy
from frodolab.program.shared_keccak import SharedKeccak
from frodolab.program.sponge import RATES, Shake
from frodolab.program.steps import Program
from frodolab.program.view import View, round_up

_RATE = RATES[128]


@dataclass(frozen=True)
class _PartlyStored(ShakeSource):
    first_rows: View | None = None

    def row_panels(self, program: Program, height: int) -> Panels:
        assert self.first_rows
        yield slice(0, self.first_rows.rows), self._finish(program, self.first_rows)
        yield from self._panels_from(program, self.first_rows.rows, height, dense=False)

    dense_row_panels = row_panels


def rows_generated(lanes: int, n: int, permutations: int) -> int:
    """Beside that many of the rider's. They are a multiple of the lanes, so that the other rows fill those too."""
    groups = -(-permutations // -(-2 * n // _RATE))
    return round_up(groups, lanes) * (lanes - 1)


class Ride:
    """The rider has up to `permutations`. A *group* is the rows that are generated side by side."""

    def __init__(self, program: Program, seed: View, n: int, rate: int, permutations: int) -> None:
        self._program, self._source, self._lanes = program, ShakeSource(seed, n), program.isa.keccak_lanes
        self._rows = rows_generated(self._lanes, n, permutations)
        assert self._rows <= n
        with program.stage(GENERATE):
            self.keccak = SharedKeccak(program, self._lanes, _RATE, rate)
            self._messages = self._source.messages(program, Shake(program, 128, self._rows + 1), range(self._rows + 1))
        self._room = program.scratch(self._rows + 1, round_up(2 * n, _RATE), 1)  # the last is the rider's
        self._in_a_row, self._done = self._room.cols // _RATE, 0  # permutations

    def absorb(self, blocks: View) -> None:
        self._advance(blocks.cols // self.keccak.rider_rate, absorbed=blocks)

    def digest(self, message: View, length: int) -> View:
        """A whole hash of a padded message."""
        rate = self.keccak.rider_rate
        digest = self._program.scratch(1, round_up(length, rate), 1)
        with self._program.stage(GENERATE):
            self.keccak.start_rider()
        self.absorb(message.columns(0, message.cols - rate))
        self._advance(1, absorbed=message.columns(message.cols - rate, rate), squeezed=digest.columns(0, rate))
        self._advance(digest.cols // rate - 1, squeezed=digest.part(cols=slice(rate, None)))
        return digest.columns(0, length)

    def finish(self) -> ShakeSource:
        """A, of which the first rows are then in memory. The rider keeps its state."""
        self._advance(self._rows // (self._lanes - 1) * self._in_a_row - self._done, rider=False)
        seed, n = self._source.seed, self._source.n
        return _PartlyStored(seed, n, first_rows=self._room.cast(2).part(slice(self._rows), slice(n)))

    def _advance(
        self, count: int, absorbed: View | None = None, squeezed: View | None = None, rider: bool = True
    ) -> None:
        """The rider's output lands in the first row of the next group, which has not begun."""
        rate, done = self.keccak.rider_rate, 0
        with self._program.stage(GENERATE):
            while done < count:
                group, block = divmod(self._done, self._in_a_row)
                rows = slice(group * (self._lanes - 1), group * (self._lanes - 1) + self._lanes)
                if block == 0:
                    self.keccak.start_main_lanes(self._messages.part(rows))
                now = min(count - done, self._in_a_row - block)
                digests = self._room.part(rows).columns(block * _RATE, now * _RATE)
                self.keccak.run(digests, absorbed and absorbed.columns(done * rate, now * rate), rider=rider)
                if squeezed:
                    output = digests.part(slice(-1, None)).reshape(now, _RATE).columns(0, rate)
                    copy(self._program, squeezed.columns(done * rate, now * rate).reshape(now, rate), output)
                done += now
                self._done += now
