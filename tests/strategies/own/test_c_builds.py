"""Whatever goes into the build of a C kernel is in its identity, so old machine code never runs."""

import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import slow_unless

import frodolab
from frodolab.strategies.own import c_compiler, c_files

KERNEL = "#include <stdint.h>\n{}\nvoid k(uint16_t *out) {{ out[0] += V; }}\n"
OBJECT = "cc -fPIC -c v.c"
ARCHIVE = f"{OBJECT} && rm -f lib/libv.a && ar rc{{}} lib/libv.a v.o"
INCBIN = r'__asm__(".data; byte: .incbin \"v.txt\"; .text"); extern char byte;' + "\n#define V (byte - '0')"
DEFINE, VARIABLE, EXTERN = "#define V {}\n", "int V = {};\n", "extern int V;"
# What the kernel starts with, its flags, the file that holds the value, that file's text, and a command to follow.
INPUTS = {
    "a header": ('#include "é ü#.h"', "", "é ü#.h", DEFINE, ""),
    "a system header": ("#include <v.h>", "-isystem lib", "lib/v.h", DEFINE, ""),
    "a forced header": ("", "-include v.h", "v.h", DEFINE, ""),
    "a response file": ("", "@flags", "flags", "-DV={}", ""),
    "a second source": (EXTERN, "v.c", "v.c", VARIABLE, ""),
    "an object": (EXTERN, "v.o", "v.c", VARIABLE, OBJECT),
    "a static library": (EXTERN, "-L lib -lv", "v.c", VARIABLE, ARCHIVE.format("")),
    "a library by -Wl": (EXTERN, "-Wl,-Llib,-l:libv.a", "v.c", VARIABLE, ARCHIVE.format("")),
    "a thin archive": (EXTERN, "-Llib -lv", "v.c", VARIABLE, ARCHIVE.format("T")),
    "a file in assembly": (INCBIN, "", "v.txt", "{}", ""),
}
QUICK = ("a header", "a system header", "an object", "a static library")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lib").mkdir()


def value(flags=""):
    return frodolab.matmul([[0]], [[0]], strategy=f'k.c:k(flags="{flags}")')[0, 0]


def shell(command):
    subprocess.run(command, shell=True, check=True)


@pytest.mark.parametrize("in_new_processes", [False, True])
@pytest.mark.parametrize("kind", [slow_unless(kind in QUICK, kind) for kind in INPUTS])
def test_a_change_of_any_input_takes_effect_and_so_does_undoing_it(kind, in_new_processes):
    start, flags, file, text, command = INPUTS[kind]
    Path("k.c").write_text(KERNEL.format(start))
    for version in (1, 2, 1):
        Path(file).write_text(text.format(version))
        shell(command)
        if in_new_processes:
            c_files._latest.clear()
        assert value(flags) == version


def test_a_new_header_or_library_that_hides_the_old_one_takes_effect():
    Path("first").mkdir()
    Path("k.c").write_text(KERNEL.format('#include "v.h"'))
    for version, header in ((1, "lib/v.h"), (2, "first/v.h"), (3, "v.h")):
        Path(header).write_text(DEFINE.format(version))
        assert value("-Ifirst -Ilib") == version
    Path("v.h").write_text(EXTERN)
    for version, folder in ((4, "lib"), (5, "first")):
        Path("v.c").write_text(VARIABLE.format(version))
        shell(f"{OBJECT} && ar rc {folder}/libv.a v.o")
        assert value("-Lfirst -Llib -lv") == version


def test_a_change_of_the_compiler_or_its_environment_takes_effect(monkeypatch):
    Path("k.c").write_text(KERNEL.format("#ifndef V\n#include <v.h>\n#endif"))
    for version, folder in ((1, "lib"), (2, "other")):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "v.h").write_text(DEFINE.format(version))
        monkeypatch.setenv("CPATH", folder)
        assert value() == version
    monkeypatch.setenv("CC", "./wrapper")
    for version in (3, 4):
        Path("wrapper").write_text(f'#!/bin/sh\nexec cc -DV={version} "$@"\n')
        Path("wrapper").chmod(0o755)
        assert value() == version


def test_an_edit_between_naming_a_kernel_and_building_it_is_not_kept_under_the_old_text():
    Path("k.c").write_text(KERNEL.format(DEFINE.format(1)))
    named = frodolab.plan([[0]], [[0]], strategy="k.c:k", isa="portable").strategy
    Path("k.c").write_text(KERNEL.format(DEFINE.format(2)))
    frodolab.matmul([[0]], [[0]], strategy=named)
    Path("k.c").write_text(KERNEL.format(DEFINE.format(1)))
    assert value() == 1


def test_an_edit_while_the_compiler_runs_is_not_kept_under_the_new_text(monkeypatch):
    def edited_meanwhile(recipe, *more, run=c_compiler.Recipe.run):
        result = run(recipe, *more)
        monkeypatch.setattr(c_compiler.Recipe, "run", run)
        Path("k.c").write_text(KERNEL.format(DEFINE.format(2)))
        return result

    Path("k.c").write_text(KERNEL.format(DEFINE.format(1)))
    monkeypatch.setattr(c_compiler.Recipe, "run", edited_meanwhile)
    assert value() == 2


def test_an_unchanged_kernel_comes_from_the_cache(monkeypatch):
    Path("k.c").write_text(KERNEL.format(DEFINE.format(7)))
    value()
    c_files._latest.clear()
    monkeypatch.delattr(c_compiler.Recipe, "run")
    assert value() == 7


@pytest.mark.skipif(not shutil.which("ldd"), reason="needs ldd")
@pytest.mark.parametrize("spec", ['k.c:k(flags="{}")', "libk.so:k"])
def test_a_shared_library_that_the_process_cannot_load_again_is_refused_after_a_change(tmp_path, spec):
    name, flags = tmp_path.name, f"-Llib -l{tmp_path.name} -Wl,-rpath,{tmp_path}/lib"
    Path("k.c").write_text(KERNEL.format(f"int {name}(void);\n#define V {name}()"))

    def after_building(version):
        shell(f"echo 'int {name}(void) {{ return {version}; }}' | cc -shared -fPIC -xc - -o lib/lib{name}.so")
        shell(f"cc -shared -fPIC k.c {flags} -o libk.so")
        return frodolab.matmul([[0]], [[0]], strategy=spec.format(flags))[0, 0]

    assert after_building(1) == 1
    with pytest.raises(frodolab.InputError, match=f"already loaded another version of lib{name}.so"):
        after_building(2)
