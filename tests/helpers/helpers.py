"""What several test modules share. Expected values come from the reference."""

import dataclasses
import functools
import hashlib
import itertools
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from official import OFFICIAL

from frodolab import params
from frodolab.cli import main
from frodolab.program import memory
from frodolab.program.linker import link
from frodolab.program.steps import Program
from frodolab.reference import drbg, matrices
from frodolab.reference.functions import Functions
from frodolab.simd import isa
from frodolab.strategies.plans import write_product
from frodolab.strategies.registry import parse

SEED = bytes(range(100, 116))
SOURCES = {  # a set for each generator of A
    "aes": "FrodoKEM-976-AES",
    "shake": "FrodoKEM-976-SHAKE",
    "cshake": "Round1-FrodoKEM-976-cSHAKE",
    "xoshiro": "FrodoKEM-976-xoshiro",
}
GUARD = 256  # words on each side of an operand


def flip(data, bit):
    """Flip one bit; bit 0 is the top bit of byte 0."""
    changed = bytearray(data)
    changed[bit // 8] ^= 0x80 >> bit % 8
    return bytes(changed)


def kat_records(kem, count):
    for seed in itertools.islice(drbg.record_seeds(), count):
        keygen_coins, encaps_coins = drbg.record_coins(kem.params, seed)
        pk, sk = kem.keygen(keygen_coins)
        ct, ss = kem.encaps(pk, encaps_coins)
        yield {"seed": seed, "pk": pk, "sk": sk, "ct": ct, "ss": ss}


def kat_file(name, records):
    header = name[name.index("FrodoKEM") :]
    text = f"# {header.removesuffix('-AES') if '2017' in name else header}\n\n"
    for count, record in enumerate(records):
        text += f"count = {count}\n" + "".join(f"{k} = {v.hex().upper()}\n" for k, v in record.items()) + "\n"
    return text.encode()


def check_first_record(kem):
    name = kem.params.name
    [record] = kat_records(kem, 1)
    assert hashlib.sha256(kat_file(name, [record])).hexdigest() == OFFICIAL[name].sha256_first_record
    invalid = [flip(record["ct"], bit) for bit in OFFICIAL[name].rejections]
    secrets = [record["ss"], *map(bytes.fromhex, OFFICIAL[name].rejections.values())]
    assert kem.decaps_batch(record["sk"], [record["ct"], *invalid] * 3) == secrets * 3
    assert kem.decaps(record["sk"], record["ct"]) == record["ss"]


@functools.lru_cache(maxsize=16)
def reference_a(name, n=None, seed=SEED):
    p = params.lookup(name)
    return np.array(Functions(dataclasses.replace(p, n=n or p.n)).gen(seed), np.uint16)


def reference_product(x, y, add=None, q=2**16):
    product = matrices.multiply(x.tolist(), y.tolist(), q)
    return np.array(product if add is None else matrices.add(product, add.tolist(), q), np.uint16)


def random_words(rng, *shape):
    return rng.integers(0, 2**16, shape, dtype=np.uint16)


def python(code, env=None, **options):
    """Run `code` in a fresh interpreter and return what it prints."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=env, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def instruction_sets():
    """What this CPU runs, and what CPUs without its optional instructions would."""
    found = dict(isa.available())
    features = frozenset().union(*(target.features for target in found.values()))
    if "avx512" in found and features & {"vaes", "avx512vnni"}:
        found["avx512-first-generation"] = isa.offered_by(features - {"vaes", "avx512vnni", "avx512vbmi"})["avx512"]
    return found


def slow_unless(quick, *values, **options):
    """A parameter that only `make test-all` takes, unless it is `quick`."""
    return pytest.param(*values, marks=[] if quick else pytest.mark.slow, **options)


_QUICK = {isa.resolve().name, "portable"}
every_isa = pytest.mark.parametrize(
    "target", [slow_unless(name in _QUICK, target, id=name) for name, target in instruction_sets().items()]
)


def cli(*arguments, status=0, input=None):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run_program(program, **arrays):
    link(program).run(**{name: array.ctypes.data for name, array in arrays.items()})


def run_steps(target, write, *arrays):
    """Run the steps of `write(program, *views)` on the arrays, and return the first."""
    program, named = Program(target), {f"array {i}": array for i, array in enumerate(arrays)}
    write(program, *(program.operand(name, *array.shape, array.itemsize) for name, array in named.items()))
    run_program(program, **named)
    return arrays[0]


def run_guarded(problem, spec, s, a, e):
    """Run with a dirty workspace and result, and check that nothing around them or in the inputs changes."""
    program = write_product(problem, parse(spec))
    room = np.full(e.size + 2 * GUARD, 0xA5A5, np.uint16)
    workspace = memory.Workspace(program.cost.scratch_bytes + GUARD)
    workspace.bytes[:] = 0xFF
    memory.pool.append(workspace)
    before = [operand.copy() for operand in (s, a, e)]
    run_program(program, out=room[GUARD:], s=s, a=a, e=e)
    assert memory.pool.pop() is workspace
    assert (workspace.bytes[program.cost.scratch_bytes :] == 0xFF).all()
    assert (room[:GUARD] == 0xA5A5).all()
    assert (room[-GUARD:] == 0xA5A5).all()
    assert all(np.array_equal(*pair) for pair in zip(before, (s, a, e), strict=True))
    return room[GUARD:-GUARD].reshape(e.shape)
