"""Where an export's coins come from, and what happens when their source fails."""

import re
import subprocess
from pathlib import Path

import pytest
from exported import failing_make, make, needs, program, run
from helpers import cli

import frodolab

HERE = Path(__file__).parent
slow = pytest.mark.slow
pytestmark = needs("make", "cc", "ar")
COMPILERS = ["cc", pytest.param("clang", marks=[slow, needs("clang")])]

# A secret key begins with its first coins.
MAIN = """
#include <stdio.h>
#include "frodokem.h"
static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
int main(void) {
    printf("%d ", crypto_kem_keypair(pk, sk));
    for (int i = 0; i < 16; i++) printf("%02x", sk[i]);
}
"""
USERS_COINS = "0 " + "42" * 16
NOT_TAKEN = "warning: libfrodokem does not take coins from a randombytes in a library"


class Project:
    """A user's program, with a source of coins as rng.o, librng.a and librng.so."""

    def __init__(self, export, name="randombytes", compiler="cc", returned=0):
        self.export, self.compiler = export, compiler
        (export / "user").mkdir()
        (export / "user/main.c").write_text(MAIN)
        (export / "user/rng.c").write_text(
            f"int {name}(void *out, unsigned long long n) {{ __builtin_memset(out, 0x42, n); return {returned}; }}"
        )
        run(compiler, "-c", "-fPIC", "-I.", "user/main.c", "user/rng.c", cwd=export)
        run(compiler, "-shared", "rng.o", "-o", "librng.so", cwd=export)
        run("ar", "rcs", "librng.a", "rng.o", cwd=export)

    def link(self, inputs):
        """What the linker says, and what the program prints if there is one."""
        command = [self.compiler, "-Wl,--as-needed,-rpath,$ORIGIN", "main.o", *inputs.split()]
        done = subprocess.run(command, cwd=self.export, capture_output=True, text=True)
        return done.stderr, None if done.returncode else run("./a.out", cwd=self.export)


def links_with(*sources):
    pairs = [(source, f"./libfrodokem.{kind}") for source in sources for kind in ("a", "so")]
    return [" ".join(order) for pair in pairs for order in (pair, reversed(pair))]


def test_a_failed_randombytes_gives_an_error_and_only_zeros(library, tmp_path):
    command = ["cc", "-I.", "-Ichecks", HERE / "failing_coins.c", "libfrodokem.a", "-o", tmp_path / "unchosen"]
    subprocess.run(command, cwd=library, capture_output=True, check=True)  # The linker warns that none is chosen.
    assert "ok" in run(tmp_path / "unchosen")
    assert "ok" in run(program(library, HERE / "failing_coins.c"))


def test_getrandom_is_repeated_until_it_has_given_all_coins_or_failed(library):
    assert "ok" in run(program(library, HERE / "failing_coins.c", "-DSYSTEM", coins="FRODOKEM_GETRANDOM"), timeout=60)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("name", ["randombytes", "PQCLEAN_randombytes"])
def test_with_no_source_chosen_an_object_file_is_taken_and_the_link_warns_of_libraries(copy, name, compiler):
    project = Project(copy, name, compiler)
    for inputs in links_with("rng.o"):
        assert project.link(inputs)[1] == USERS_COINS, inputs
    for inputs in links_with("librng.a", "./librng.so"):
        said, printed = project.link(inputs)
        assert NOT_TAKEN in said, inputs
        assert printed.startswith("0 ")


@slow
@pytest.mark.parametrize("flag", ["-flto", pytest.param("-fuse-ld=gold", marks=needs("ld.gold"))])
def test_the_warning_survives_other_ways_of_linking(copy, flag):
    project = Project(copy)
    run("cc", flag, "-c", "-I.", "user/main.c", cwd=copy)
    for inputs in links_with("librng.a"):
        assert NOT_TAKEN in project.link(f"{flag} {inputs}")[0], inputs


def test_with_no_source_chosen_make_says_so_and_every_function_that_draws_has_a_warning(copy):
    (copy / "build/coins.o").unlink()
    assert "but not from one in a library" in make(copy)
    drawing = set(re.findall(r"int (crypto_kem_(?:keypair|enc)(?!_derand)\w*)\(", (copy / "frodokem.h").read_text()))
    assert set(re.findall(r"\.gnu\.warning\.(\w+)", run("readelf", "-WS", copy / "libfrodokem.so"))) == drawing


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("name", ["randombytes", pytest.param("PQCLEAN_randombytes", marks=slow)])
def test_a_named_source_is_taken_or_the_program_does_not_link(copy, name, compiler):
    assert make(copy, f"RANDOMBYTES={name}", f"CC={compiler}") == ""
    project = Project(copy, name, compiler)
    for inputs in [*links_with("rng.o", "librng.a", "./librng.so"), "libfrodokem.a", "./libfrodokem.so"]:
        said, printed = project.link(inputs)
        if "rng.o" in inputs or re.search("frodokem.*rng", inputs) or printed:
            assert (said, printed) == ("", USERS_COINS), inputs
        else:
            assert re.search(f"undefined reference to .{name}", said), inputs


def test_a_void_source_has_no_status_and_the_choice_is_remembered(copy):
    project = Project(copy, returned=7)  # as a register may have it after a function that returns nothing
    make(copy, "RANDOMBYTES=randombytes")
    assert project.link("libfrodokem.a rng.o") == ("", "-2 " + "00" * 16)
    make(copy, "RANDOMBYTES=void randombytes")
    make(copy)
    assert project.link("libfrodokem.a rng.o") == ("", USERS_COINS)


def test_getrandom_once_chosen_is_the_only_source(copy):
    make(copy, "RANDOMBYTES=getrandom")
    project = Project(copy)
    (said, first), (_, second) = (project.link("libfrodokem.a rng.o") for _ in range(2))
    assert said == ""
    assert len({first, second, USERS_COINS}) == 3


def test_make_refuses_what_is_no_source(copy):
    assert "RANDOMBYTES must be" in failing_make(copy, "RANDOMBYTES=void")


@slow
def test_supercop_s_randombytes_is_required_and_has_no_status(copy):
    project = Project(copy, returned=7)
    (copy / "crypto_kem.h").touch()
    run("cc", "-DSUPERCOP", "-c", "coins.c", cwd=copy)
    assert project.link("coins.o libfrodokem.a librng.a") == ("", USERS_COINS)
    assert project.link("coins.o libfrodokem.a")[1] is None


@slow
@pytest.mark.parametrize("source", ["", "getrandom", "PQCLEAN_randombytes", "void randombytes"])
def test_the_checks_and_conform_work_with_each_source(copy, source):
    assert "ok: the products" in make(copy, "all", "test", "build/bench", f"RANDOMBYTES={source}")
    assert frodolab.conform(copy / "libfrodokem.so")
    cli("conform", copy / "libfrodokem.a")
