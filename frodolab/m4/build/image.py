"""Reading what the compiler and the linker have made, and refusing what the board could not run."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from frodolab.errors import CheckError
from frodolab.m4.build.board import FLASH, SRAM

_RUNS = SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_EXECINSTR
_FLASH_ROOM = len(FLASH) - 4  # the emulator's calls return to its last word


@dataclass(frozen=True)
class Image:
    segments: dict[int, bytes]  # by address
    entries: dict[str, int]  # the functions that other files see
    symbols: dict[int, str]
    code: dict[str, range]  # by the sections of stm32f407.ld, without their dots
    static_bytes: int
    flash_bytes: int  # code, constants, and the first values of static data
    advice: str = ""  # to follow the message of a failure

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


def visible_in(content: bytes) -> set[str]:
    """What other files see of an object file."""
    return {symbol.name for symbol in _symbols(ELFFile(io.BytesIO(content))) if _is_visible(symbol)}


def has_static_data(content: bytes) -> bool:
    """Return whether an object file has variables that outlive a call."""
    sections = ELFFile(io.BytesIO(content)).iter_sections()
    return any(section["sh_flags"] & SH_FLAGS.SHF_WRITE and section["sh_size"] for section in sections)


def doubts_about(name: str, content: bytes) -> Iterator[str]:
    """What in a user's object file would explain a failure. A section of a new name gets no flags by itself."""
    elf, with_code = ELFFile(io.BytesIO(content)), set()
    for symbol in _symbols(elf):
        section = elf.get_section(symbol["st_shndx"])
        if symbol.name.startswith("$t"):  # which marks Thumb code
            with_code.add(section.name)
        is_function = symbol.name.startswith("mul_") or section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
        if _is_visible(symbol) and is_function and symbol["st_value"] & ~1 >= section["sh_size"]:
            yield f"In {name}, {symbol.name} has no instructions; a function needs at least `bx lr`."
    for section in elf.iter_sections("SHT_PROGBITS"):
        flags, directive = section["sh_flags"], f".section {section.name}"
        if section.name in with_code and flags & (_RUNS | SH_FLAGS.SHF_WRITE) != _RUNS:
            yield f'In {name}, code in {section.name} runs only from flash: write {directive}, "ax".'
        elif section["sh_size"] and not flags and not section.name.startswith((".debug", ".note")):
            yield f'In {name}, {section.name} is not loaded: write {directive}, "a" for constants, or "aw".'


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
