"""This module is the contract between frodolab and a CPU architecture, with the defaults that suit any CPU.

To support another architecture, subclass `Target` in a file beside this one, and add it to `TARGETS` in `__init__.py`.
Only `machine`, `title`, `sets` and `host_features` are needed: every tile operation has a plain form, which LLVM
compiles for any CPU. The other members make it faster, or allow C strategies, profiles and exports.

A *feature* is LLVM's name for an extension, such as "avx2". A method that emits code reads the features from its
`Emitter`, and not from an `Isa`, since a user's own `@njit` function is compiled with those of the host.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias

from llvmlite import ir

from frodolab.constants import column_table

if TYPE_CHECKING:
    from frodolab.simd.tile import Emitter

Value: TypeAlias = Any  # an LLVM value
Features: TypeAlias = frozenset[str]

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


@dataclass(frozen=True)
class MatrixUnit:
    """A MatrixUnit multiplies tiles of bytes, with the operations of `simd/matrix_unit.py`.

    This class is the emulation in vectors, which tests use. A subclass is a real unit.

    Attributes:
        title: Its name for users.
        features: The features that only the programs which use the unit need.
        caution: What the README of an export that uses the unit must say about it.
    """

    title: ClassVar[str] = "emulated"
    features: ClassVar[Features] = frozenset()
    caution: ClassVar[str] = ""

    def is_offered(self, features: Set[str], triple: str) -> bool:
        """Return whether a CPU with these features has the unit, and the triple's system can grant it."""
        return False

    def enable(self) -> None:
        """Make the unit usable in this process, or raise UnsupportedError. This precedes each program that uses it."""


class InstructionSet(NamedTuple):
    """An InstructionSet is one value of the `isa` argument. On a given CPU it becomes an `Isa`."""

    name: str
    needs: Features
    extras: Features = frozenset()  # these are used too, on a CPU that has them
    lanes: int = 8  # 16-bit words in a vector
    registers: int = 16  # vector registers
    matrix_unit: MatrixUnit | None = None  # this is used too, on a CPU that has it


PORTABLE = InstructionSet("portable", frozenset())


class Target:
    """A Target is a CPU architecture.

    Attributes:
        machine: The first word of LLVM's target triple.
        title: Its name for users.
        sets: Its instruction sets, best first. Every architecture also has `portable`.
        capabilities: For each thing that kernels ask about, the features of which any one provides it. They ask for
            "vnni" (one instruction multiplies pairs and accumulates them), "rotations" (of 64-bit lanes), "byte
            permutations" (across a whole vector) and "row prefetching" (the core fetches the next rows of a matrix in
            time by itself).
        llvm_cpu: LLVM's name for the oldest CPU of the architecture.
        relocation: LLVM's relocation model for code that runs in this process.
        intrinsics: For each feature, a pattern that finds its instructions in LLVM IR.
        least_no_ops: How many no-ops a core with SMT issues in 100 cycles at least, if its other thread is idle.
        program_counter: Its offset in Linux's ucontext_t, which lets `explain` find the hottest loop.
        usual_features: The features that an export may assume of a CPU that is not this one.
        cross_compiles: Whether a machine of another architecture can export for this one.
        stack_growth: Patterns for each instruction that lowers the stack pointer, with the bytes by which it may.
        red_zone: The bytes that a function may use below its stack frame.
    """

    machine = title = ""
    sets: tuple[InstructionSet, ...] = ()
    capabilities: ClassVar[Mapping[str, Set[str]]] = {}

    llvm_cpu, relocation = "generic", "default"
    intrinsics: ClassVar[Mapping[str, str]] = {}

    least_no_ops = 0
    program_counter: int | None = None

    usual_features: Features = frozenset()
    cross_compiles = False
    stack_growth: ClassVar[Mapping[str, Callable[[str], int]]] = {}
    red_zone = 0

    def host_features(self) -> set[str]:
        """Return the features of the CPU that this process runs on, which is of this architecture."""
        return set()

    def llvm_hints(self, features: Set[str]) -> set[str]:
        """Return the tuning features to give to LLVM besides these."""
        return set()

    def c_flags(self, features: Set[str]) -> list[str]:
        """Return the flags with which GCC and clang use these features."""
        return []

    def register_class(self, features: Set[str], bits: int) -> str | None:
        """Return the inline assembly constraint of a register that holds a vector of this size, if there is one."""
        return None

    def vector_registers(self, features: Set[str]) -> list[str]:
        """Return the names of the vector registers in inline assembly, for `vacate_registers`."""
        return []

    def joins_pairs(self, features: Set[str], lanes: int) -> bool:
        """Return whether `dot` leaves the sum of each pair of products in the pair's first lane."""
        return False

    def dot(self, e: "Emitter", sums: Value, a: Value, b: Value) -> Value:
        """Emit sums + a · b for vectors of 16-bit words. Unless `joins_pairs`, each lane keeps its own product."""
        return e.ir.add(sums, e.ir.mul(a, b))

    def narrow(self, e: "Emitter", low: Value, high: Value) -> Value:
        """Emit the words of two vectors of pair sums: in every 128 bits, four from `low` and then four from `high`."""
        lanes = low.type.count
        firsts = [lane // 8 * 8 + lane % 4 * 2 + lane % 8 // 4 * lanes for lane in range(lanes)]
        words = e.shuffle(low, high, firsts)
        if self.joins_pairs(e.features, lanes):
            return words
        return e.ir.add(words, e.shuffle(low, high, [lane + 1 for lane in firsts]))

    def look_up(self, e: "Emitter", table: Value, indices: Value) -> Value:
        """Emit a lookup in a vector of 32 words, in constant time. Only vectors that wide need it."""
        raise NotImplementedError

    def aes_name(self, features: Set[str]) -> str:
        """Return the name of the instructions that `aes_round` uses, for users."""
        return "table AES"

    def aes_lanes(self, features: Set[str]) -> int:
        """Return the number of 16-bit words in the widest vector that `aes_round` takes."""
        return 8

    def aes_round(self, e: "Emitter", state: Value, key: Value, last: bool) -> Value:
        """Emit an AES round that ends with the addition of its key. The `last` round has no MixColumns.

        The default uses lookup tables. That leaks the key through the cache, and is acceptable only because FrodoKEM's
        AES key, seedA, is public.
        """
        before = e.recast(state, 32)
        after = ir.Constant(before.type, None)
        for column in range(4):
            terms = []
            for row in range(4):
                word = e.ir.extract_element(before, I32((column + row) % 4))
                byte = e.ir.and_(e.ir.lshr(word, I32(8 * row)), I32(0xFF))
                terms.append(e.ir.load(e.table_entry(f"aes_table_{row}_{last}", I32, column_table(row, last), byte)))
            after = e.ir.insert_element(after, functools.reduce(e.ir.xor, terms), I32(column))
        return e.ir.xor(e.recast(after, 16), key)

    def keccak(self, e: "Emitter", words: list[Value], round_constants: Value) -> list[Value] | None:
        """Emit Keccak-f[1600] on 25 vectors, or return None to leave it to the plain form in `simd/keccak.py`."""
        return None

    def disassembled(self, code: bytes, address: int) -> Iterator[tuple[int, str, str]]:
        """Yield the address, mnemonic and operands of each instruction. Only `program_counter` calls for this."""
        raise NotImplementedError

    def directives(self, features: Set[str]) -> str:
        """Return the lines with which an assembly file of an export declares that it uses these features."""
        return ""

    def clearing(self, features: Set[str]) -> list[str]:
        """Return the instructions that zero all caller-saved registers. Only `usual_features` calls for this."""
        raise NotImplementedError
