"""Reading what the compiler and the linker have made, and refusing what the board could not run."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from frodolab.errors import CheckError, InputError
from frodolab.m4.board import FLASH, SRAM

_FLASH_ROOM = len(FLASH) - 4  # the emulator's calls return to its last word


@dataclass(frozen=True)
class Image:
    segments: dict[int, bytes]  # by address
    entries: dict[str, int]  # the functions that other files see
    symbols: dict[int, str]
    code: dict[str, range]  # by the sections of stm32f407.ld, without their dots
    static_bytes: int
    flash_bytes: int  # code, constants, and the first values of static data

    def code_at(self, address: int) -> bytes:
        start = max((start for start in self.segments if start <= address), default=None)
        return b"" if start is None else self.segments[start][address - start : address - start + 4]

    def section_at(self, address: int) -> str:
        return next((name for name, span in self.code.items() if address in span), "text")

    def place(self, address: int) -> str:
        start = max((start for start in self.symbols if start <= address), default=None)
        within = f" ({self.symbols[start]}+{address - start:#x})" if start is not None and address in FLASH else ""
        return f"{address:#010x}{within}"


def _symbols(elf: ELFFile) -> Iterator[Any]:
    """Those that lie in a section."""
    for table in elf.iter_sections("SHT_SYMTAB"):
        yield from (each for each in table.iter_symbols() if isinstance(each["st_shndx"], int))  # type: ignore[attr-defined]


def _is_visible(symbol: Any) -> bool:
    return bool(symbol["st_info"]["bind"] != "STB_LOCAL")


def defined_in(name: str, content: bytes) -> set[str]:
    """What other files see of a user's object file. An assembler gives a section of a new name no flags at all."""
    elf, visible = ELFFile(io.BytesIO(content)), set()
    for symbol in _symbols(elf):
        section = elf.get_section(symbol["st_shndx"])
        flags, is_code = section["sh_flags"], symbol.name.startswith(("$t", "mul_")) and not _is_data(symbol)
        runs = flags & SH_FLAGS.SHF_EXECINSTR and flags & SH_FLAGS.SHF_ALLOC and not flags & SH_FLAGS.SHF_WRITE
        if symbol.name.startswith("$t") and not runs:
            raise InputError(
                f'{name} has code in the section {section.name}, which needs the flags "ax" and no others: '
                f'write .section {section.name}, "ax". Code runs only from the flash.'
            )
        if _is_visible(symbol) and is_code and symbol["st_value"] & ~1 >= section["sh_size"]:
            raise InputError(f"{name}: {symbol.name} has no instructions. It needs at least `bx lr`.")
        visible |= {symbol.name} if _is_visible(symbol) else set()
    for section in elf.iter_sections("SHT_PROGBITS"):
        if section["sh_size"] and not section["sh_flags"] and not section.name.startswith((".debug", ".note")):
            raise InputError(
                f"{name} has data in the section {section.name}, which is not loaded without flags: "
                f'write .section {section.name}, "a" for constants, or "aw" for variables.'
            )
    return visible


def _is_data(symbol: Any) -> bool:
    return bool(symbol["st_info"]["type"] == "STT_OBJECT")


def load(content: bytes, name: str) -> Image:
    elf = ELFFile(io.BytesIO(content))
    sections = {s.name: s for s in elf.iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC and s["sh_size"]}
    spans = {title: range(each["sh_addr"], each["sh_addr"] + each["sh_size"]) for title, each in sections.items()}
    data = spans.pop(".data", range(SRAM.stop, SRAM.stop))
    if len(data) > len(SRAM):
        raise CheckError(
            f"{name} overruns RAM: its {len(data):,} bytes of static data would start at {data.start:#010x}, "
            f"{len(data) - len(SRAM):,} below the {len(SRAM):,} bytes of SRAM. The other 64 KB are for the operands."
        )
    named = [each for each in _symbols(elf) if each.name[:1] not in "$."]
    initialised = next((each["st_value"] for each in named if each.name == "frodo_initialised"), data.stop)
    flash_bytes = sum(map(len, spans.values())) + (data.stop - initialised if data else 0)
    needed = max([flash_bytes, *(span.stop - FLASH.start for span in spans.values())])
    if needed > _FLASH_ROOM:
        raise CheckError(
            f"{name} does not fit the flash: it needs {needed:,} bytes, {needed - _FLASH_ROOM:,} too many."
        )
    return Image(
        segments={each["sh_addr"]: each.data() for each in sections.values()},
        entries={each.name: each["st_value"] & ~1 for each in named if _is_visible(each)},
        symbols={each["st_value"] & ~1: each.name for each in named},
        code={
            title.removeprefix("."): span
            for title, span in spans.items()
            if sections[title]["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
        },
        static_bytes=SRAM.stop - data.start,
        flash_bytes=flash_bytes,
    )
