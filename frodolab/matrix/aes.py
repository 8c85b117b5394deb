"""This module generates A with AES-128: entries j to j + 7 of row i are the encryption of the block i ‖ j ‖ 0 … 0.

The first round sends the four bytes of i and j to four different columns, and the second is linear after its S-boxes.
So the state after two rounds is row_part[i] ^ column_part[j], and a block costs one XOR and eight rounds, not ten.
"""

from typing import NamedTuple

import numpy as np

from frodolab.matrix.source import GENERATE, Generated, Panels
from frodolab.program.steps import Program
from frodolab.program.view import View, round_up
from frodolab.simd.aes import aes_last_rounds, aes_next_key, aes_rounds
from frodolab.simd.compile.routine import Array, Body, routine
from frodolab.simd.isa import Isa
from frodolab.simd.ops import broadcast_blocks, load, store, zero_before, zeros
from frodolab.simd.tile import Tile


@routine
def _expand_key(isa: Isa) -> Body:
    BLOCK = Tile(1, 1, 8)

    def expand_key(keys: Array, seed: Array) -> None:
        key, constant = load(BLOCK, seed, 0, 0), 1
        for i in range(11):
            store(key, keys, i, 0)
            key = aes_next_key(key, constant)
            constant = constant << 1 ^ (constant >> 7) * 0x11B

    return expand_key


@routine
def _prepare(isa: Isa) -> Body:
    lanes = isa.aes_lanes
    VECTOR, TWO_KEYS = Tile(1, 1, lanes), Tile(2, 1, lanes)

    def prepare(keys: Array, parts: Array, blocks: Array, first_column: int) -> None:
        whitening, first_keys = broadcast_blocks(VECTOR, keys, 0, 0), broadcast_blocks(TWO_KEYS, keys, 1, 0)
        origin = aes_rounds(whitening, first_keys)  # the state for i = j = 0; it is in both parts, so one cancels it
        for j in range(0, parts.shape[1], lanes):
            state = aes_rounds(load(VECTOR, blocks, 0, j) ^ whitening, first_keys)
            store(state ^ (origin if j >= first_column else zeros(VECTOR)), parts, 0, j)

    return prepare


@routine
def _encrypt(isa: Isa) -> Body:
    lanes = isa.aes_lanes
    group = 4 if "aes" in isa.features else 1  # independent vectors that hide the latency of a round
    VECTOR, GROUP, KEYS = Tile(1, 1, lanes), Tile(1, group, lanes), Tile(8, 1, lanes)

    def encrypt(out: Array, last_keys: Array, down: Array, across: Array) -> None:
        keys, cols = broadcast_blocks(KEYS, last_keys, 0, 0), out.shape[1]
        grouped = cols - cols % (group * lanes)
        for i in range(out.shape[0]):
            common = broadcast_blocks(VECTOR, down, i, 0)
            for j in range(0, grouped, group * lanes):
                store(aes_last_rounds(common ^ load(GROUP, across, 0, j), keys), out, i, j)
            for j in range(grouped, cols, lanes):
                store(aes_last_rounds(common ^ load(VECTOR, across, 0, j), keys), out, i, j)

    return encrypt


@routine
def _encrypt_without_tables(isa: Isa) -> Body:
    BLOCK, KEYS = Tile(1, 1, 8), Tile(10, 1, 8)

    def encrypt_without_tables(out: Array, keys: Array, i: int) -> None:
        ones = zeros(BLOCK) - 1
        first_word, second_word = ones ^ zero_before(ones, 1), zero_before(ones, 1) ^ zero_before(ones, 2)
        for j in range(0, out.shape[1], 8):
            block = first_word & i | second_word & j
            store(aes_last_rounds(block ^ load(BLOCK, keys, 0, 0), load(KEYS, keys, 1, 0)), out, 0, j)

    return encrypt_without_tables


class Schedule(NamedTuple):
    """A Schedule holds the round keys and the precomputed parts of the state after two rounds.

    Each matrix has one 128-bit block per row. The parts are padded to cover a multiple of 32 rows or columns of A.
    """

    last_keys: View  # of rounds 3 to 10
    row_parts: View
    column_parts: View


class AesSource(Generated):
    """An AesSource generates A with AES-128, by rows or by columns."""

    name = "aes"

    def _round_keys(self, program: Program) -> View:
        keys = program.dense_scratch(11, 8)
        with program.stage(GENERATE):
            program.call(_expand_key(), keys, self.seed.cast(2))
        return keys

    def schedule(self, program: Program) -> Schedule:
        """Write the steps that expand the key and precompute the first two rounds, and return their results."""
        padded = round_up(self.n, 32)
        blocks = np.zeros((padded + padded // 8, 8), np.uint16)
        blocks[:padded, 0] = np.arange(padded)
        blocks[padded:, 1] = np.arange(0, padded, 8)
        keys, parts = self._round_keys(program), program.dense_scratch(len(blocks), 8)
        inputs = program.constant(blocks.reshape(1, -1))
        with program.stage(GENERATE):
            program.call(_prepare(), keys, parts.reshape(1, parts.size), inputs, 8 * padded)
        return Schedule(keys.part(slice(3, None)), parts.part(slice(padded)), parts.part(slice(padded, None)))

    def row_panels(self, program: Program, height: int) -> Panels:
        return self._panels_in(program, program.scratch(min(height, self.n), round_up(self.n, program.isa.aes_lanes)))

    def dense_row_panels(self, program: Program, height: int) -> Panels:
        """Yield panels of whole rows with no gaps between the rows.

        A row's last vector may spill into the next row, which is harmless because that row is written afterwards.
        """
        height, lanes = min(height, self.n), program.isa.aes_lanes
        room = program.scratch(1, height * self.n + lanes).reshape(height, self.n)
        return self._panels_in(program, room._replace(cols=round_up(self.n, lanes)))

    def _panels_in(self, program: Program, room: View) -> Panels:
        keys, row_parts, column_parts = self.schedule(program)
        for rows in program.panels(self.n, room.rows):
            panel = room.part(slice(rows.stop - rows.start))
            with program.stage(GENERATE):
                program.call(_encrypt(), panel, keys, row_parts.part(rows), column_parts.reshape(1, panel.cols))
            yield rows, self._finish(program, panel.columns(0, self.n))

    def column_panels(self, program: Program) -> Panels:
        keys, row_parts, column_parts = self.schedule(program)
        room = program.dense_scratch(round_up(self.n, 4), 8)
        for index, cols in enumerate(program.panels(self.n, 8)):
            # A column of blocks is one long row in memory, with the roles of the two parts exchanged.
            down, across = column_parts.part(slice(index, index + 1)), row_parts.reshape(1, room.size)
            with program.stage(GENERATE):
                program.call(_encrypt(), room.reshape(1, room.size), keys, down, across)
            yield cols, self._finish(program, room.part(slice(self.n), slice(cols.stop - cols.start)))

    def lines(self, program: Program) -> Panels:
        keys, row = self._round_keys(program), program.scratch(1, round_up(self.n, 8))
        for line in program.panels(self.n, 1):
            with program.stage(GENERATE):
                program.call(_encrypt_without_tables(), row, keys, line.start)
            yield line, self._finish(program, row.columns(0, self.n))
