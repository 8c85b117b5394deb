"""The shortest strategy, and one that packs A once for a prepared key.

frodolab check examples/in_numpy.py:plain
frodolab sweep examples/in_numpy.py:plain examples/in_numpy.py:in_floats -n 640 --batches 1-4
"""

import numpy as np

import frodolab


@frodolab.strategy
def plain(out, x, y):
    out += x @ y


def to_floats(a):
    return a.view(np.int16).astype(np.float64)


@frodolab.strategy(products="sa", prepare=to_floats)
def in_floats(out, x, y):
    """y is what `to_floats` returned. Sums of products of 16-bit numbers are exact in float64."""
    out += (x.view(np.int16) @ y).astype(np.int64).astype(np.uint16)
