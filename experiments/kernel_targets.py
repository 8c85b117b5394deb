"""The kernels beside pycryptodome, hashlib, OpenBLAS and the core's limit. Optional argument: an instruction set."""

import os
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would keep OpenBLAS from its best kernel
    os.environ.pop(name, None)

from frodolab.bench.targets import kernel_targets  # noqa: E402
from frodolab.cli.output import print_table  # noqa: E402

print_table(kernel_targets(*sys.argv[1:2]), "Ratio of speeds [95% interval], and our time")
