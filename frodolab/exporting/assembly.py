"""This module writes the assembly files of an export, for GNU as and for clang."""

import itertools
import re
import struct
from collections.abc import Callable, Iterable, Iterator

from frodolab.exporting.callees import RUNTIME, Callee
from frodolab.exporting.targets import X86, identifier
from frodolab.simd.compile.standalone import ENTRY
from frodolab.simd.isa import Isa, architecture
from frodolab.strategies.own.c_compiler import target_flags

_NO_EXECUTABLE_STACK = '\t.section\t.note.GNU-stack,"",%progbits\n'
_RED_ZONE = 128  # bytes that x86-64 code may use below its frame


def symbol(isa: Isa, name: str) -> str:
    """Return the linker symbol of a function or a constant of one instruction set."""
    return f"frodokem_{identifier(isa)}_{name}"


def routines_file(isa: Isa, callees: Iterable[Callee], constants: dict[bytes, str]) -> str:
    """Return one assembly file with the callees, the function that clears the registers, and the constants."""
    arch = "" if architecture(isa.triple) == X86 else f"\t.arch\t{target_flags(isa)[0].removeprefix('-march=')}\n"
    pieces = [f"/* The routines for {isa.name}. {identifier(isa)}_routines.h declares them. */\n{arch}"]
    for callee in callees:
        text = re.sub(r"(?<![\w.])\.L(?=\w)", f".L{callee.name}.", callee.assembly)  # each numbered its labels from 0
        text = re.sub(rf"\b({'|'.join(sorted(RUNTIME))})\b", r"frodokem_\1", text)
        pieces.append(_named(isa, callee._replace(assembly=text)))
    pieces.append(_named(isa, Callee("clear_registers", "Those that a caller does not keep", (), _clearing(isa))))
    pieces += [_data(symbol(isa, name), content) for content, name in constants.items()]
    return "\n".join([*pieces, _NO_EXECUTABLE_STACK])


def own_c_file(isa: Isa, callee: Callee) -> str:
    """Return the assembly file of a user's C function. The user's compiler wrote it, so it stays a separate file."""
    return _named(isa, callee)


def _named(isa: Isa, callee: Callee) -> str:
    name = symbol(isa, callee.name)
    return f"/* {callee.origin} */\n\t.hidden\t{name}\n{callee.assembly.replace(ENTRY, name)}"


def _clearing(isa: Isa) -> str:
    """Return the assembly of a function that zeroes the caller-saved registers."""
    if architecture(isa.triple) != X86:
        kept = range(8, 16)  # the lower halves of these are callee-saved
        lines = [f"fmov\td{i}, d{i}" if i in kept else f"movi\tv{i}.2d, #0" for i in range(32)]
        lines += [f"mov\tx{i}, #0" for i in range(18)]
    else:
        lines = ["vzeroall"] if "avx" in isa.features else [f"pxor\t%xmm{i}, %xmm{i}" for i in range(16)]
        lines += [f"vpxord\t%xmm{i}, %xmm{i}, %xmm{i}" for i in range(16, isa.registers)]
        lines += [f"kxorw\t%k{i}, %k{i}, %k{i}" for i in range(8) if "avx512f" in isa.features]
        lines += [
            f"xorl\t%{name}, %{name}" for name in ("eax", "ecx", "edx", "esi", "edi", "r8d", "r9d", "r10d", "r11d")
        ]
    body = "".join(f"\t{line}\n" for line in (*lines, "ret", f".size\t{ENTRY}, .-{ENTRY}"))
    return f"\t.text\n\t.globl\t{ENTRY}\n\t.p2align\t4\n\t.type\t{ENTRY},%function\n{ENTRY}:\n{body}"


def _data(name: str, content: bytes) -> str:
    head = f"\t.section\t.rodata\n\t.globl\t{name}\n\t.hidden\t{name}\n\t.p2align\t6\n{name}:\n"
    return head + "".join(f"\t{line}\n" for line in _data_lines(content))


def _data_lines(content: bytes) -> Iterator[str]:
    for is_zero, rows in itertools.groupby(struct.iter_unpack("<4Q", content), lambda words: not any(words)):
        if is_zero:
            yield f".zero\t{32 * len(list(rows))}"
        else:
            yield from (".quad\t" + ", ".join(map(hex, words)) for words in rows)


# Each instruction that moves the stack pointer down, with the bytes by which it may.
_GROWTH: dict[str, Callable[[str], int]] = {
    r"(?:pushq?|callq?)\t()": lambda _: 8,
    r"subq\t\$(\d+), %rsp": int,
    r"(?:addq|andq)\t\$-(\d+), %rsp": int,
    r"sub\t(?:sp|x9), sp, #?(\d+)$": int,
    r"sub\t(?:sp|x9), sp, #?(\d+), lsl #?12": lambda pages: 4096 * int(pages),
    r"mov\tx1[23], #?(\d+)\n\tsub\tsp, sp, x1[23]": int,
    r"and\tsp, x9, ()": lambda _: 128,
    r"st[pr]\t.*\[sp, #?-(\d+)\]!": int,
}


def frame_bytes(assembly: str) -> int:
    """Return a bound on the stack that this assembly uses: the frames of all its functions together.

    The bound does not account for recursion or alloca.
    """
    growth = (
        size(found) for pattern, size in _GROWTH.items() for found in re.findall(rf"^\t{pattern}", assembly, re.M)
    )
    return _RED_ZONE + sum(growth)
