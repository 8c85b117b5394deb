"""Check every strategy against the reference on whatever CPU runs this, without pytest. Prints its instruction sets.

Argument: the number of random shapes for each strategy; 0 is a smoke test of the best instruction set.
"""

import dataclasses
import sys

import numpy as np

import frodolab
from frodolab.reference.functions import Functions
from frodolab.reference.matrices import multiply
from frodolab.simd.isa import available

shapes = int(sys.argv[1])
rng = np.random.default_rng(7)
specs = [entry["name"] for entry in frodolab.list_strategies()] + ["strassen(levels=2, leaf=tiled)"]


def check(x, y, spec, isa):
    lists = (Functions(m.params).gen(m.seed) if isinstance(m, frodolab.PublicMatrix) else m.tolist() for m in (x, y))
    assert frodolab.matmul(x, y, strategy=spec, isa=isa).tolist() == multiply(*lists, 2**16), (
        spec,
        isa,
        x.shape,
        y.shape,
    )


def words(*shape):
    return rng.integers(0, 2**16, shape, np.uint16)


for isa in list(available())[: None if shapes else 1]:
    for spec in specs if shapes else ["tiled"]:
        for kind in ("AES", "SHAKE"):
            a = frodolab.PublicMatrix(
                dataclasses.replace(frodolab.params.lookup(f"FrodoKEM-976-{kind}"), n=104), rng.bytes(16)
            )
            if kind == "AES" or spec not in ("transpose", "columns"):
                check(words(8, 104), a, spec, isa)
            if shapes:
                check(a, words(104, 8), spec, isa)
        for _ in range(shapes):
            m, k, n = rng.integers(1, 60, 3)
            check(words(m, k), words(k, n), spec, isa)
    print(isa, available()[isa].describe())
