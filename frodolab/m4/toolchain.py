"""From C and assembly to an image of the board's memories, with the clang and lld inside the ziglang package."""

import io
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import ziglang
from elftools.elf.elffile import ELFFile

from frodolab import constants
from frodolab.errors import CheckError, InputError
from frodolab.m4.board import FLASH, SRAM
from frodolab.m4.kernels import FIRMWARE, PRODUCTS, Kernel
from frodolab.params import Params
from frodolab.text import c_source

_ZIG = Path(ziglang.__file__).parent
_TARGET = "--target=thumbv7em-none-eabi", "-mcpu=cortex-m4", "-mfloat-abi=softfp", "-ffreestanding", "-nostdinc"
_OPTIONS = "-O2", "-fomit-frame-pointer", "-ffunction-sections", "-fdata-sections", "-fno-unwind-tables"
_GENERATORS = {
    "aes": "frodo_gen_aes.c",
    "shake": "frodo_gen_shake.c",
    "cshake": "frodo_gen_shake.c",
    "xoshiro": "frodo_gen_xoshiro.c",
}
_MOST_SECONDS = 120


@dataclass(frozen=True)
class Image:
    segments: dict[int, bytes]  # by address
    entry: int
    symbols: dict[int, str]
    code: list[range]
    generating: range  # the addresses of the code that generates A
    static_bytes: int
    flash_bytes: int  # code and constants, with the generator's
    code_bytes: int  # the code that multiplies

    def code_at(self, address: int) -> bytes:
        start = max(start for start in self.segments if start <= address)
        return self.segments[start][address - start : address - start + 4]

    def place(self, address: int) -> str:
        start = max((start for start in self.symbols if start <= address), default=None)
        within = f" ({self.symbols[start]}+{address - start:#x})" if start is not None and address in FLASH else ""
        return f"{address:#010x}{within}"


def _tool(*arguments: str | Path) -> str:
    try:
        done = subprocess.run(
            [_ZIG / "zig", *arguments], capture_output=True, text=True, errors="replace", timeout=_MOST_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"The kernel's build did not end within {_MOST_SECONDS} seconds.") from None
    if done.returncode:
        raise InputError("The kernel does not build:\n" + "\n".join(done.stderr.splitlines()[:40]))
    return done.stdout


def compiler_version() -> str:
    return _tool("clang", "--version").splitlines()[0]


def _tables_header() -> str:
    def halves(lane: int) -> str:
        bits = f"{lane:064b}"
        return f"{{{int(bits[1::2], 2)}u, {int(bits[::2], 2)}u}}"

    lists: dict[str, Iterable[object]] = {
        "AES_TABLE": (f"{word}u" for word in constants.column_table(0, last=False)),
        "KECCAK_CONSTANTS": map(halves, constants.round_constants()),
        "KECCAK_ROTATIONS": (constants.rotations()[x, y] for y in range(5) for x in range(5)),
    }
    return "".join(f"#define {name} {', '.join(map(str, values))}\n" for name, values in lists.items())


def _compile(file: Path, target: Path, definitions: dict[str, object]) -> Path:
    """A copy is compiled, because clang reads UTF-8 alone."""
    copy = target.with_suffix(".c" if file.suffix.lower() == ".c" else ".S")
    copy.write_text(c_source(file), encoding="utf-8", errors="replace")
    folders = target.parent, file.parent.resolve(), FIRMWARE, _ZIG / "lib" / "include"
    flags = [f"-D{name}={value}" for name, value in definitions.items()] + [f"-I{folder}" for folder in folders]
    _tool("clang", *_TARGET, *_OPTIONS, *flags, "-c", copy, "-o", target)
    return target


def _objects(kernel: Kernel, p: Params, product: str, folder: Path) -> Iterator[Path]:
    """The generator's, the C library's, and then the kernel's."""
    public: dict[str, object] = {"FRODO_N": p.n, **{f"FRODO_{g.upper()}": int(g == p.generator) for g in _GENERATORS}}
    private = {"KERNEL": f"mul_{product}", **{f"PRODUCT_{each.upper()}": int(each == product) for each in PRODUCTS}}
    (folder / "tables.h").write_text(_tables_header())
    yield _compile(FIRMWARE / _GENERATORS[p.generator], folder / "generator.o", public)
    yield _compile(FIRMWARE / "string.c", folder / "string.o", {})
    for index, file in enumerate(kernel.files):
        yield _compile(file, folder / f"kernel{index}.o", public | private if kernel.built_in else public)


def _open(path: Path) -> ELFFile:
    return ELFFile(io.BytesIO(path.read_bytes()))


def _symbols(elf: ELFFile) -> Iterator[tuple[str, int, bool]]:
    """The name and address of each defined symbol, and whether other files see it."""
    for table in elf.iter_sections("SHT_SYMTAB"):
        for symbol in table.iter_symbols():  # type: ignore[attr-defined]
            if symbol.name[:1] not in "$." and isinstance(symbol["st_shndx"], int):
                yield symbol.name, symbol["st_value"] & ~1, symbol["st_info"]["bind"] != "STB_LOCAL"


def _products(kernel: Kernel, objects: list[Path]) -> list[str]:
    names = {name for path in objects for name, _, visible in _symbols(_open(path)) if visible}
    if found := [product for product in PRODUCTS if f"mul_{product}" in names]:
        return found
    raise InputError(
        f"{kernel.name} defines none of mul_as, mul_sa, mul_sb and mul_bs. In assembly they must be .global. "
        "`frodolab m4 header` prints their signatures."
    )


def defined_products(kernel: Kernel, p: Params) -> list[str]:
    """Those for which a user's kernel has a function."""
    with tempfile.TemporaryDirectory(prefix="frodolab-") as folder:
        return _products(kernel, list(_objects(kernel, p, "sa", Path(folder))))


def build(kernel: Kernel, p: Params, product: str) -> Image:
    with tempfile.TemporaryDirectory(prefix="frodolab-") as name:
        folder, entry = Path(name), f"mul_{product}"
        objects = list(_objects(kernel, p, product, folder))
        if product not in (defined := _products(kernel, objects)):
            raise InputError(f"{kernel.name} does not define {entry}, only {', '.join(f'mul_{d}' for d in defined)}.")
        # A user's own a_next or memcpy replaces ours, which is linked only if it is needed.
        ours, script = ("--start-lib", *map(str, objects[:2]), "--end-lib"), FIRMWARE / "stm32f407.ld"
        options = "--gc-sections", "--nmagic", "--no-check-sections", "-e", entry, "-o", str(folder / "image.elf")
        _tool("ld.lld", "-T", script, *objects[2:], *ours, *options)
        return _load(_open(folder / "image.elf"), kernel)


def _load(elf: ELFFile, kernel: Kernel) -> Image:
    sections = {each.name: each for each in elf.iter_sections() if each["sh_flags"] & 2 and each["sh_size"]}  # ALLOC
    spans = {name: range(each["sh_addr"], each["sh_addr"] + each["sh_size"]) for name, each in sections.items()}
    data = spans.pop(".data", range(SRAM.stop, SRAM.stop))
    if len(data) > len(SRAM):
        raise CheckError(
            f"{kernel.name} overruns RAM: its {len(data):,} bytes of static data would start at {data.start:#010x}, "
            f"below the {len(SRAM):,} bytes of SRAM at {SRAM.start:#010x}. The other 64 KB are for the operands."
        )
    for name, span in spans.items():
        if span.start not in FLASH or span.stop > FLASH.stop - 4:
            raise CheckError(f"{kernel.name} does not fit the flash: its section {name} ends at {span.stop:#010x}.")
    return Image(
        segments={each["sh_addr"]: each.data() for each in sections.values()},
        entry=elf["e_entry"] & ~1,
        symbols={address: name for name, address, _ in _symbols(elf)},
        code=[span for name, span in spans.items() if name != ".rodata"],
        generating=spans.get(".generate", range(0)),
        static_bytes=SRAM.stop - data.start,
        flash_bytes=sum(map(len, spans.values())),
        code_bytes=sum(len(span) for name, span in spans.items() if name not in (".generate", ".rodata")),
    )
