"""Ctrl-C and a fork in the middle of compiling, each in a fresh process."""

import pytest
from helpers import python

START = """
import os, signal, threading, time
import numba, numpy as np, frodolab
from numba.core import event

signal.signal(signal.SIGINT, signal.default_int_handler)

@frodolab.strategy
@numba.njit
def mine(out, x, y):
    out[0, 0] += x[0, 0] * y[0, 0]

def in_the_next_compilation(action):
    # Returns the list of the compiler's passes from then on.
    passes = []
    class Listener(event.Listener):
        def on_start(self, started):
            passes.append(started.data["name"])
            if len(passes) == 1:
                action()
        def on_end(self, ended):
            pass
    event.register("numba:run_pass", Listener())
    return passes

def product(strategy):
    return frodolab.matmul([[2]], [[3]], strategy=strategy)[0, 0]

product("numpy")  # now mine needs no routine of ours that is not loaded
"""
INTERRUPT = """
frodolab.clear_cache()
passes = in_the_next_compilation(lambda: signal.raise_signal(signal.SIGINT))
try:
    product({spec!r})
except KeyboardInterrupt:
    print("interrupted", any("lowering" in name for name in passes))
thread = threading.Thread(target=lambda: print(product({spec!r})))
thread.start(), thread.join()
"""
FORK = """
compiling = threading.Event()
in_the_next_compilation(lambda: (compiling.set(), time.sleep(0.3)))
threading.Thread(target=product, args=["mine"]).start()
compiling.wait()
if not (child := os.fork()):
    signal.alarm(30)
    os._exit(product("mine") + product("rwcf"))
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@pytest.mark.parametrize("spec", ["rwcf", "mine"])
@pytest.mark.slow
def test_an_interrupt_waits_for_the_routine_and_leaves_the_process_usable(spec, tmp_path, monkeypatch):
    monkeypatch.setenv("FRODOLAB_CACHE_DIR", str(tmp_path))
    assert python(START + INTERRUPT.format(spec=spec), timeout=120).split() == ["interrupted", "True", "6"]


def test_a_fork_while_another_thread_compiles_a_users_function():
    assert python(START + FORK, timeout=120) == "12"


def test_a_fork_while_another_thread_is_inside_llvm():
    inside = """
from llvmlite.binding import ffi
def product_of_the_other_thread(_):
    with ffi.lib._lock:
        compiling.set(), time.sleep(0.3)
"""
    script = START + inside + FORK.replace("target=product", "target=product_of_the_other_thread")
    assert python(script, timeout=120) == "12"
