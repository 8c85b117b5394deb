"""What the releases pickled. Each name here stands in some user's file."""

import pickle

import pytest

import frodolab
from frodolab.support.old_pickles import MOVED

RELEASED = """
params.Params  batch.kem.KEM  batch.keys.PreparedKey  matrix.public.PublicMatrix  reference.api.KEM
reference.functions.Functions  bench.reproduction.Reproduction  bench.results.Results  bench.findings.Findings
bench.findings.Section  bench.plots._Figure  check.checker.CheckReport  strategies.api.matmul  strategies.auto.Auto
strategies.blas.Blas  strategies.columns.Columns  strategies.custom.Custom  strategies.fused_strassen.FusedStrassen
strategies.inner_product.InnerProduct  strategies.least_memory.LeastMemory  strategies.plain.Numpy
strategies.row_by_chunk.RowByChunk  strategies.rwcf.Rwcf  strategies.schemes.Scheme  strategies.strassen.Strassen
strategies.strassen.StrassenWinograd  strategies.strassen.SchemeFile  strategies.tiled.Tiled
strategies.transpose.Transpose  strategies.winograd.Winograd  m4.kem.KEM  m4.image.Image  m4.operations.Firmware
bench.hot_loop.Loop  hardware.synthesis.Area
""".split()  # noqa: SIM905
OLD_PATHS = [f"{module}.{name}" for module, names in MOVED.items() for name in names]


@pytest.mark.parametrize("path", sorted({*(f"frodolab.{path}" for path in RELEASED), *OLD_PATHS}))
def test_a_released_name_unpickles(path):
    module, _, name = path.rpartition(".")
    assert pickle.loads(f"c{module}\n{name}\n.".encode()).__name__ == name


@pytest.mark.slow
def test_an_emulated_kem_unpickles_without_its_later_fields():
    kem = frodolab.m4.KEM("FrodoKEM-640-AES")
    del kem._foreign
    assert len(pickle.loads(pickle.dumps(kem)).check(constant_time=False)) == 3


def test_a_users_strategy_unpickles_without_its_later_fields():
    released = b"cfrodolab.strategies.custom\nCustom\n)\x81(Vlabel\nVmine\nVfunction\ncbuiltins\nprint\ndb."
    strategy = pickle.loads(released)
    assert not strategy.is_from_a_file
    with pytest.raises(frodolab.CheckError, match=r"^mine on .* leaves out as it was"):  # print adds nothing
        frodolab.KEM("FrodoKEM-640-AES", strategy)
