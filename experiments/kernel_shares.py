"""Each kernel of the KEM as a share of the core's measured limit. Needs AVX-512 with VAES and VNNI."""

from frodolab.bench.utilisation import kernel_shares
from frodolab.cli.output import print_table

print_table(kernel_shares(), "Share of the limit [95% interval]")
