"""A firmware engineer's own files: right ones, and each way of going wrong."""

import dataclasses
import json
import re
import signal
import subprocess
import sys
import time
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


@pytest.mark.slow
def test_the_manuals_example(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/cortex-m4.md").read_text()
    file = c(tmp_path, text=re.search(r"```c\n(.*?)```", manual, re.DOTALL)[1])
    mine, ours = json.loads(cli("m4", "run", file, "blocked", "--no-constant-time", "--json").stdout)
    assert [(run["kernel"], run["product"]) for run in (mine, ours)] == [("mine.c", "sa"), ("blocked", "sa")]
    assert mine["generate_cycles"] == pytest.approx(ours["generate_cycles"], rel=0.01)
    assert 2 * 640 + 1024 < mine["scratch_bytes"] < 2 * 640 + 1024 + 512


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
    extra += "volatile char local[30000]; kept[b[0] & 1] = local[b[0] & 1] = 1;"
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


def assembly(tmp_path, text):
    """Beside the right kernel, which calls `helper`."""
    (tmp_path / "helper.S").write_text(f".syntax unified\n.thumb\n.global helper\n{text}\n".replace(";", "\n"))
    return [c(tmp_path, "void helper(void); helper();"), tmp_path / "helper.S"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (".section .ramfunc;helper: bx lr", 'write .section .ramfunc, "ax"'),
        (".section .generate;helper: bx lr", 'write .section .generate, "ax"'),
        ('.section .ramfunc, "awx";helper: bx lr', 'write .section .ramfunc, "ax"'),
        (".data;helper: bx lr", "runs only from flash"),
        (
            ".thumb_func;helper: ldr r0, =table;ldr r0, [r0];bx lr;.section .table;table: .word 1",
            'write .section .table, "a" for constants',
        ),
    ],
)
def test_a_section_without_its_flags(tmp_path, text, message):
    assert message in failure(*assembly(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (".section .ramfunc;mul_sb: bx lr", '.section .ramfunc, "ax"'),
        (".section .generate;mul_sb: bx lr", '.section .generate, "ax"'),
        ("mul_sb:", "mul_sb has no instructions"),
        (".thumb_func;mul_sb:", "mul_sb has no instructions"),
    ],
)
def test_the_same_of_the_kernel_itself(tmp_path, text, message):
    (tmp_path / "mine.S").write_text(f".syntax unified;.thumb;.global mul_sb;{text};".replace(";", "\n"))
    with pytest.raises((frodolab.CheckError, frodolab.InputError), match=re.escape(message)):
        m4.run(tmp_path / "mine.S", product="sb")


@pytest.mark.parametrize("section", [".ramfunc", ".generate"])
def test_with_the_flags_it_runs(tmp_path, section):
    run = m4.run(assembly(tmp_path, f'.section {section}, "ax";.thumb_func;helper: bx lr'), product="sb")
    assert run.generate_cycles == (3 if section == ".generate" else 0)


def test_hints_are_valid_instructions(tmp_path):
    def run(hints):
        body = ";".join(f"{hint};cmp r3, #2;itt eq;{hint.replace('.w', '')}eq;addeq r2, #1" for hint in hints)
        return m4.run(
            assembly(tmp_path, f".thumb_func;helper: movs r3, #3;1: {body};subs r3, #1;bne 1b;bx lr"), product="sb"
        )

    assert run(["yield", "wfe", "sev", "yield.w", "wfe.w"]) == run(["nop", "nop", "nop", "nop.w", "nop.w"])


@pytest.mark.parametrize("name", ["tables.h", "frodo_tables.h", "frodo_kernel.h", "string.h"])
def test_a_header_beside_the_kernel_comes_before_ours(tmp_path, name):
    (tmp_path / name).write_text("#define MINE out[0] += 0;")
    assert m4.run(c(tmp_path, "MINE", f'#include "{name}"\n{RIGHT}'), product="sb")


@pytest.mark.parametrize("name", ["FrodoKEM-640-AES", "FrodoKEM-640-SHAKE", "FrodoKEM-640-xoshiro"])
def test_a_function_of_ones_own_replaces_ours(tmp_path, name):
    mine = """
        static volatile int calls;
        __attribute__((noinline)) void *memcpy(void *to, const void *from, size_t n) { return calls++, to; }
        __attribute__((noinline)) void a_next(uint16_t *out, unsigned count) { calls++; }
    """
    extra = (
        "a_start((const uint8_t *)b); a_next(0, 8); memcpy(0, 0, calls); memset(sums, 0, calls); out[0] += calls - 2;"
    )
    p = dataclasses.replace(frodolab.params.lookup(name), n=32)
    assert m4.run(c(tmp_path, extra, RIGHT.replace("void mul", mine + "void mul")), p, "sb").generate_cycles


def test_a_block_and_a_next_give_the_same_entries(tmp_path):
    extra = """_Alignas(4) uint16_t row[FRODO_N], block[8];
        a_start((const uint8_t *)b);
        for (int i = 0; i < 2; i++) a_next(row, 8), a_block(block, 1, 264), a_next(row + 8, FRODO_N - 8);
        out[0] += memcmp(block, row + 264, sizeof block) != 0;"""
    assert m4.run(c(tmp_path, extra), product="sb", constant_time=False).generate_cycles


def test_initialised_data_counts_as_flash(tmp_path):
    zeros, initialised = (
        m4.run(c(tmp_path, f"static volatile uint16_t x[25000] {values}; x[b[0] & 1] = 1;"), product="sb")
        for values in ("", "= {1, 2}")
    )
    assert initialised.flash_bytes - zeros.flash_bytes == pytest.approx(50_000, abs=16)
    assert zeros.flash_bytes < 2000
    big = "static const volatile char x[1100000] = {1}; out[0] += x[out[0] & 1 | 2];"
    assert re.search(r"does not fit the flash: .* 5\d,\d\d\d too many", failure(c(tmp_path, big)))


@pytest.mark.slow
def test_ctrl_c_ends_a_kernel_that_never_would(tmp_path):
    code = f"""if True:
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a suite in the background inherits it as ignored
        from frodolab.cli import main
        from frodolab.m4.emulator import core
        emulate = core._Core._emulate
        core._Core._emulate = lambda self: print(flush=True) or emulate(self)
        main(["m4", "run", {str(c(tmp_path, "for (;;);"))!r}, "--limit", "1000000000000"])
    """
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()


def test_the_limit_can_be_set(tmp_path):
    assert "limit of 1,000 instructions" in failure(c(tmp_path), "--limit", 1000)


def test_the_header_is_printed():
    assert "void mul_sa(" in cli("m4", "header").stdout
