"""The engine as Verilog, with a test bench and its vectors."""

import os
import string
import tempfile
from collections.abc import Iterable, Iterator
from importlib import resources
from pathlib import Path

from frodolab import extras
from frodolab.errors import InputError
from frodolab.hardware.design import Design, design, feeder_for
from frodolab.hardware.simulation import DEFAULT_SET, jobs_for
from frodolab.params import Params, lookup
from frodolab.text import followed, replacing

VERSION = 1
SMALL_N = 96  # enough for a row to span two blocks of SHAKE, and seconds rather than minutes for Icarus
COMMANDS = (
    "verilator --binary --top-module test_bench test_bench.v frodo_engine.v && obj_dir/Vtest_bench",
    "iverilog -g2012 -o test_bench.vvp test_bench.v frodo_engine.v && vvp test_bench.vvp",
)


def _legend(chosen: Design) -> Iterator[str]:
    from frodolab.hardware.rtl import layouts
    from frodolab.hardware.script import fields

    ports = {"load__payload": layouts.load(chosen.width), "command__payload": layouts.COMMAND}
    for port, layout in (ports | {"read": layouts.place(chosen.width)}).items():
        bits = (f"{name.rpartition('.')[2]} [{span[-1]}:{span[0]}]" for name, span in fields(layout).items())
        yield f"// {port}: {', '.join(bits)}\n"
    yield f"// mode: {', '.join(f'{mode.value} {mode.name}' for mode in layouts.Mode)}\n"  # type: ignore[attr-defined]
    yield from (f"/* verilator lint_off {style} */\n" for style in ("WIDTH", "CASEINCOMPLETE", "CASEOVERLAP"))


def _engine(chosen: Design) -> str:
    from frodolab.hardware import simulator, tools

    with tempfile.TemporaryDirectory(prefix="frodolab-") as folder:
        commands = "proc -norom", "memory_collect", "opt_clean", "write_verilog -noattr engine.v"
        tools.yosys(Path(folder), simulator.engine_netlist(chosen), *commands)
        return "".join(_legend(chosen)) + Path(folder, "engine.v").read_text(encoding="utf-8").partition("\n")[2]


def _test_bench(chosen: Design, actions: int) -> str:
    from frodolab.hardware.rtl import layouts
    from frodolab.hardware.script import RESULT_AT

    sizes = {"load": layouts.load(chosen.width).size, "command": layouts.COMMAND.size}
    sizes |= {"read": layouts.place(chosen.width).size, "result": 16 * chosen.width}
    template = string.Template(resources.files(__package__).joinpath("test_bench.v").read_text(encoding="utf-8"))
    tops = {f"{name}_top": size - 1 for name, size in sizes.items()}
    usage = "".join(f"//   $ {command}\n" for command in COMMANDS)
    return f"// Run it in this folder with one of:\n{usage}" + template.substitute(
        tops, last_line=actions - 1, result_at=RESULT_AT
    )


def export(
    out: str | os.PathLike[str],
    params: str | Params = DEFAULT_SET,
    *,
    multipliers: int = 16,
    rounds: int | None = None,
    narrow: bool = False,
    modes: str | Iterable[str] = (),
    n: int | None = None,
    seed: bytes = b"",
    kat: int | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write frodo_engine.v, test_bench.v and vectors.mem into the folder `out`. The options are those of `simulate`.

    The engine serves every n, but the vectors are for n = 96 unless `n` or `kat` is given. A file with other content
    is replaced only with `overwrite`.
    """
    p, folder = lookup(params), Path(out)
    chosen = design(multipliers, feeder_for(p), rounds, narrow)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; an export needs a folder.")
    extras.require("hardware")
    from frodolab.hardware import script

    n = SMALL_N if n is None and kat is None else n
    vectors = list(script.lines(chosen, jobs_for(chosen, p, modes, n, seed, kat)))
    banner = f"// frodolab hardware export, version {VERSION}: {str(chosen).replace('×', 'x')}\n"
    texts = {
        "frodo_engine.v": _engine(chosen),
        "test_bench.v": _test_bench(chosen, sum(not line.startswith("//") for line in vectors)),
        "vectors.mem": f"// {p}, n = {n or p.n}\n" + "".join(vectors),
    }
    files = {folder / name: (banner + text).encode() for name, text in texts.items()}
    for path, content in files.items():
        if path.exists() and not overwrite and path.read_bytes() != content:
            raise InputError(f"{path} exists with other content. Pass --overwrite to replace it.")
    followed(folder).mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        with replacing(path) as file:
            file.write(content)
    return list(files)
