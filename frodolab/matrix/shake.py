"""This module generates A with SHAKE128 or cSHAKE128. Each row is one digest, and each Keccak lane computes a row."""

import math

import numpy as np

from frodolab.matrix.source import GENERATE, Generated, Panels
from frodolab.program.sponge import RATES, Shake
from frodolab.program.steps import Program
from frodolab.program.view import View


class ShakeSource(Generated):
    """A ShakeSource generates A with SHAKE128. It can deliver only rows."""

    name = "shake"
    gives_columns = False

    def messages(self, program: Program, shake: Shake, rows: range) -> View:
        """Return the padded message i ‖ seedA for each row i."""
        return shake.messages(program.constant(np.array(rows, "<u2").reshape(-1, 1)), self.seed)

    def row_panels(self, program: Program, height: int) -> Panels:
        return self._panels_from(program, 0, height, dense=False)

    def dense_row_panels(self, program: Program, height: int) -> Panels:
        last_block = 2 * self.n % RATES[128]
        return self._panels_from(program, 0, height, dense=self.n % 4 == 0 and last_block != 8)  # stores are wider

    def _panels_from(self, program: Program, first: int, height: int, dense: bool) -> Panels:
        if not (count := self.n - first):
            return
        height, shake = min(math.lcm(height, program.isa.keccak_lanes), count), Shake(program, 128, count)
        with program.stage(GENERATE):
            messages = self.messages(program, shake, range(first, self.n))
        room = shake.digests(height, 2 * self.n)
        if dense:
            room = room._replace(cols=2 * self.n, stride=2 * self.n)
        for rows in program.panels(count, room.rows):
            with program.stage(GENERATE):
                shake.run(room, messages.part(slice(rows.start, rows.start + room.rows)))
            panel = room.cast(2).part(slice(rows.stop - rows.start), slice(self.n))
            yield slice(first + rows.start, first + rows.stop), self._finish(program, panel)

    def column_panels(self, program: Program) -> Panels:
        raise AssertionError("A strategy that needs columns must refuse a source that gives none.")

    def lines(self, program: Program) -> Panels:
        shake = Shake(program, 128, 1, lanes=1)
        row = shake.digests(1, 2 * self.n)
        for line in program.panels(self.n, 1):
            with program.stage(GENERATE), program.scope():
                shake.run(row, self.messages(program, shake, range(line.start, line.stop)))
            yield line, self._finish(program, row.cast(2).columns(0, self.n))


class CShakeSource(ShakeSource):
    """A CShakeSource generates A with cSHAKE128, as FrodoKEM did in round 1 of the NIST process."""

    name = "cshake"

    def messages(self, program: Program, shake: Shake, rows: range) -> View:
        """Return the padded message for each row i: seedA, with the customisation string 256 + i."""
        return shake.messages(self.seed, custom=[256 + i for i in rows])
