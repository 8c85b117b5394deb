"""Where exactly does Strassen overtake RWCF? Figure 2 at every batch around the published crossover.

It writes figure2-640.png, and keeps the samples in figure2-640/ for `frodolab plot` and `frodolab compare`.
"""

import frodolab

N, PUBLISHED_BATCH = 640, 15  # for n = 976 and 1344, the paper has 19 and 8
STRATEGIES = ["rwcf", "strassen"]
BATCHES = [*range(1, 2 * PUBLISHED_BATCH + 3), 48, 64, 96, 128]
ISA = "avx2" if "avx2" in frodolab.info()["instruction_sets"] else "auto"  # the paper's, where this CPU has it

results = frodolab.sweep(STRATEGIES, n=N, batches=BATCHES, source=["stored", "aes"], isa=ISA)
results.save(f"figure2-{N}", overwrite=True)

figure = results.plot()
for axes in figure.axes:
    axes.axvline(PUBLISHED_BATCH, color="grey", linestyle=":")
figure.savefig(f"figure2-{N}.png", dpi=200)

print(results.crossovers()[["source", "n", "strategy", "crossover"]].to_string(index=False))
print(f"Published, and dotted in the figure: batch {PUBLISHED_BATCH}")
