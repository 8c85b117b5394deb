"""The KEM against our own targets: beside a C library such as liboqs, and on two threads.

python experiments/kem_targets.py [LIBRARY]
"""

import sys

import pandas as pd

import frodolab

BATCH = 128
# The speed-up over the library, by the generator of A, the operation and the batch.
OVER_THE_PEER = {
    "aes": {("keygen", 1): 2.2, ("encaps", 1): 2.5, ("decaps", 1): 2.5, ("encaps", BATCH): 8, ("decaps", BATCH): 8},
    "shake": {("keygen", 1): 1.6, ("encaps", 1): 1.8, ("decaps", 1): 1.8, ("encaps", BATCH): 15, ("decaps", BATCH): 15},
}
OVER_ONE_THREAD = 1.6


def show(title: str, frame: pd.DataFrame, ratio: str, *others: str) -> None:
    verdicts = frame.assign(met=frame[ratio] >= frame["target"])
    columns = ["params", "operation", "batch", "microseconds", *others, ratio, f"{ratio}_low", f"{ratio}_high"]
    print(f"{title}\n{verdicts[[*columns, 'target', 'met']].round(2).to_string(index=False)}\n")


if len(sys.argv) > 1:
    beside = frodolab.benchmark(peer=sys.argv[1], batch=BATCH, rounds=41)
    beside["target"] = [
        OVER_THE_PEER[frodolab.params.lookup(row["params"]).generator][row["operation"], row["batch"]]
        for row in beside.to_dict("records")
    ]
    show("Measured speed-up over the library", beside, "speedup")

threaded = frodolab.benchmark(batch=1024, threads=2, rounds=15).query("threads == 2").assign(target=OVER_ONE_THREAD)
show("Measured gain of two threads, beside that of a bare loop", threaded, "thread_speedup", "machine_speedup")
