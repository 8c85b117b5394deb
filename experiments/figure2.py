"""Figure 2 for the smallest size, at every batch around the published crossover. Writes figure2-640.png."""

import frodolab

isa = "avx2" if "avx2" in frodolab.info()["instruction_sets"] else "auto"
results = frodolab.sweep(["rwcf", "strassen"], n=640, batches=[*range(1, 33), 48, 64, 96, 128], isa=isa)
results.plot().savefig("figure2-640.png", dpi=200)
print(results.crossovers().to_string(index=False))
