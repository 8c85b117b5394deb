"""A firmware engineer's own files: right ones, and each way of going wrong."""

import json
import re
from pathlib import Path

import pytest
from helpers import cli

import frodolab
from frodolab import m4

RIGHT = """#include "frodo_m4.h"
#include <string.h>
void mul_sb(uint16_t *out, const int16_t *s, const uint16_t *b) {
    static uint16_t sums[64];
    for (int k = 0; k < 64; k++)
        for (int i = 0; i < FRODO_N; i++) sums[k] += s[k / 8 * FRODO_N + i] * b[8 * i + k % 8];
    for (int k = 0; k < 64; k++) out[k] += sums[k];
    EXTRA
}
"""


def c(tmp_path, extra="", text=RIGHT):
    (tmp_path / "mine.c").write_text(text.replace("EXTRA", extra))
    return tmp_path / "mine.c"


def failure(*files, status=1):
    return cli("m4", "run", *files, status=status).stderr


def test_the_manuals_example(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/cortex-m4.md").read_text()
    file = c(tmp_path, text=re.search(r"```c\n(.*?)```", manual, re.DOTALL)[1])
    mine, theirs = json.loads(cli("m4", "run", file, "row-by-chunk", "--json").stdout)
    assert [(run["kernel"], run["product"]) for run in (mine, theirs)] == [("mine.c", "sa"), ("row-by-chunk", "sa")]
    assert mine["generate_cycles"] == pytest.approx(theirs["generate_cycles"], rel=0.1)
    assert 2 * 640 < mine["scratch_bytes"] < 2 * 640 + 512


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_editors_save_them(tmp_path, encoding):
    folder = tmp_path / "my kernels"
    folder.mkdir()
    (folder / "last.h").write_text("#define LAST memset(sums, 0, sizeof sums);")
    text = '/* é */\n#include "last.h"\n' + RIGHT.replace("EXTRA", "LAST")
    (folder / "Mine.C").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert m4.run(folder / "Mine.C", product="sb").scratch_bytes >= 128


def test_ram_is_static_data_and_the_deepest_stack(tmp_path):
    plain = m4.run(c(tmp_path), product="sb")
    extra = '__attribute__((section(".ccmram"))) static volatile char kept[50000];'
    extra += "volatile char local[30000]; kept[out[0] & 1] = local[out[0] & 1] = 1;"
    large = m4.run(c(tmp_path, extra), product="sb")
    assert large.scratch_bytes - plain.scratch_bytes == pytest.approx(80_000, abs=64)
    assert large.peak_ram_bytes - large.scratch_bytes == 128 + 2 * 10_240


def test_a_function_of_ones_own_can_count_as_generating(tmp_path):
    text = RIGHT.replace("void mul", "GENERATES void spin(void) { for (volatile int i = 0; i < 1000; i++); }\nvoid mul")
    assert 4000 < m4.run(c(tmp_path, "spin();", text), product="sb").generate_cycles < 20_000


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ("out[11]++;", r"is wrong: out\[1,3\] is \d+, expected \d+ \(1 of 64 differ\)"),
        ("memcpy(out, sums, 128);", "It overwrites out"),
        ("out[64] = 1;", r"mul_sb\+0x\w+\), `strh.*a write at 0x100000c0, which is not within out"),
        ("*(volatile int16_t *)s = 0;", "not within out"),
        ("out[0] = *(volatile int *)0x40000000;", "a read of 0x40000000, where there is no memory"),
        ("*(volatile int *)0x08000000 = 1;", "a write to 0x08000000, which is in the flash"),
        ("for (volatile uint16_t *p = sums;; p++) *p = 0;", "a write to 0x20020000 overruns RAM"),
        (
            "volatile char big[200000]; big[out[0] & 1] = 1;",
            r"at 0x08\w+ .*the stack overruns RAM with a write to 0x1ffe",
        ),
        (
            "static volatile char big[200000]; big[out[0] & 1] = 1;",
            "overruns RAM: its 200,1.. bytes of static data .* 0x1ffe",
        ),
        ("for (;;);", r"at 0x08\w+ \(mul_sb.*never ends"),
        ("__builtin_trap();", "an undefined instruction"),
        ("((void (*)(void))0x1001)();", "a jump to 0x00001000"),
    ],
)
def test_faults_in_c(tmp_path, extra, cause):
    assert re.search(cause, failure(c(tmp_path, extra)))


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (
            "adds r1, #2\nldmia r1!, {r2, r3}",
            r"\(mul_sb\+0x2\), `ldm r1!, \{r2, r3\}`: an unaligned multiple .* 0x10000102",
        ),
        ("adds r1, #2\nldrd r2, r3, [r1]\n1: b 1b", "`ldrd.*unaligned"),
        ("movs r3, #0\n1: ldm r1, {r0, r2}\nadds r3, #1\ncmp r3, #900\nit eq\naddeq r1, #1\nb 1b", "unaligned"),
        ("movs r5, #0", "returns without restoring r5"),
        ("push {r0}", "returns without restoring sp"),
        ("1: push {r0-r7}\nb 1b", "the stack overruns RAM"),
        ("wfi", "waits for an interrupt"),
        ("bkpt", "a breakpoint"),
        ("svc 0", "a supervisor call"),
        ("bic lr, #1", "an even address"),
    ],
)
def test_faults_in_assembly(tmp_path, code, cause):
    (tmp_path / "mine.s").write_text(f".syntax unified\n.thumb\n.global mul_sb\nmul_sb:\n{code}\nbx lr\n")
    assert re.search(cause, failure(tmp_path / "mine.s"))


def test_files_that_do_not_build(tmp_path):
    assert "mine.c:8:5: error" in failure(c(tmp_path, "oops;"), status=2)
    assert "undefined symbol: elsewhere" in failure(c(tmp_path, "void elsewhere(void); elsewhere();"), status=2)
    assert "defines none of mul_as" in failure(c(tmp_path, text=""), status=2)
    assert "does not define mul_as, only mul_sb" in failure(c(tmp_path), "--product", "as", status=2)
    assert "no such file" in failure(tmp_path / "absent.S", status=2)
    assert "neither C" in failure(tmp_path / "mine.rs", status=2)
    with pytest.raises(frodolab.InputTypeError):
        m4.run(3)


def test_the_limit_can_be_set(tmp_path):
    assert "limit of 1,000 instructions" in failure(c(tmp_path), "--limit", 1000)


def test_the_header_is_printed():
    assert "void mul_sa(" in cli("m4", "header").stdout
