"""A from SHAKE128: row i is the digest of i ‖ seedA, and each Keccak lane works on a row of its own."""

import math

import numpy as np

from frodolab.errors import UnsupportedError
from frodolab.matrix.source import GENERATE, Generated, Panels
from frodolab.simd.program import Program
from frodolab.simd.sponge import Shake
from frodolab.simd.view import spans


class ShakeSource(Generated):
    def row_panels(self, program: Program, height: int) -> Panels:
        height = min(math.lcm(height, program.isa.keccak_lanes), self.n)
        shake = Shake(program, 128, self.n)
        with program.stage(GENERATE):
            messages = shake.messages(program.constant(np.arange(self.n, dtype="<u2").reshape(-1, 1)), self.seed)
        room = shake.digests(height, 2 * self.n)
        for rows in spans(self.n, room.rows):
            with program.stage(GENERATE):
                shake.run(room, messages.part(slice(rows.start, rows.start + room.rows)))
            yield rows, self._finish(program, room.cast(2).part(slice(rows.stop - rows.start), slice(self.n)))

    def column_panels(self, program: Program) -> Panels:
        raise UnsupportedError(
            "SHAKE generates whole rows of A and cannot generate it by columns. "
            "Use a strategy that works by rows, such as rwcf, or store A (in a KEM, prepare the key)."
        )
