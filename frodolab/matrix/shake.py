"""A from SHAKE128 or cSHAKE128: each row is one digest, and each Keccak lane works on a row of its own."""

import math

import numpy as np

from frodolab.matrix.source import GENERATE, Generated, Panels
from frodolab.program.sponge import Shake
from frodolab.program.steps import Program
from frodolab.program.view import View


class ShakeSource(Generated):
    name = "shake"
    gives_columns = False

    def _messages(self, program: Program, shake: Shake, rows: range) -> View:
        """i ‖ seedA"""
        return shake.messages(program.constant(np.array(rows, "<u2").reshape(-1, 1)), self.seed)

    def row_panels(self, program: Program, height: int) -> Panels:
        height = min(math.lcm(height, program.isa.keccak_lanes), self.n)
        shake = Shake(program, 128, self.n)
        with program.stage(GENERATE):
            messages = self._messages(program, shake, range(self.n))
        room = shake.digests(height, 2 * self.n)
        for rows in program.panels(self.n, room.rows):
            with program.stage(GENERATE):
                shake.run(room, messages.part(slice(rows.start, rows.start + room.rows)))
            yield rows, self._finish(program, room.cast(2).part(slice(rows.stop - rows.start), slice(self.n)))

    def column_panels(self, program: Program) -> Panels:
        raise AssertionError("A strategy that needs columns must refuse a source that gives none.")

    def lines(self, program: Program) -> Panels:
        shake = Shake(program, 128, 1, lanes=1)
        row = shake.digests(1, 2 * self.n)
        for line in program.panels(self.n, 1):
            with program.stage(GENERATE), program.scope():
                shake.run(row, self._messages(program, shake, range(line.start, line.stop)))
            yield line, self._finish(program, row.cast(2).columns(0, self.n))


class CShakeSource(ShakeSource):
    name = "cshake"

    def _messages(self, program: Program, shake: Shake, rows: range) -> View:
        """Round 1's: seedA, with the customisation 256 + i"""
        return shake.messages(self.seed, custom=[256 + i for i in rows])
