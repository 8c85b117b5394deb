"""NIST's three functions, as calls on the emulated core."""

from typing import NamedTuple

import numpy as np

from frodolab.errors import CheckError
from frodolab.m4 import core, probe
from frodolab.m4.cost import TITLES, Cost
from frodolab.m4.image import Image
from frodolab.m4.variants import FUNCTIONS
from frodolab.params import Params, marked

_OUTPUTS = {"keygen": ("pk", "sk"), "encaps": ("ct", "ss"), "decaps": ("ss",)}


class Done(NamedTuple):
    call: core.Call
    outcome: core.Outcome
    cost: Cost

    @property
    def outputs(self) -> list[bytes]:
        return self.outcome.outputs


class Firmware:
    def __init__(self, p: Params, name: str, image: Image, limit: int) -> None:
        self.p, self.name, self.image, self.limit = p, name, image, limit
        self.misalignment = 0
        probe.hook()  # compiled now, and not again in every process that `conform` forks

    def keygen(self, coins: bytes) -> Done:
        return self._run("keygen", [], coins)

    def encaps(self, pk: bytes, coins: bytes) -> Done:
        return self._run("encaps", [pk], coins)

    def decaps(self, sk: bytes, ct: bytes) -> Done:
        return self._run("decaps", [ct, sk], None)

    def failure(self, operation: str, what: object) -> CheckError:
        return CheckError(f"{self.name} on {TITLES[operation]} of {marked(self.p)} {what}")

    def _run(self, operation: str, inputs: list[bytes], coins: bytes | None) -> Done:
        dirty = {name: np.random.default_rng(1).bytes(self.p.length(name)) for name in _OUTPUTS[operation]}
        call = core.Call(self.image, FUNCTIONS[operation], dirty, inputs, self.limit, coins, self.misalignment)
        try:
            outcome = core.emulate(call)
        except CheckError as error:
            raise self.failure(operation, error) from None
        stack, cycles = outcome.stack_bytes + self.image.static_bytes, sum(outcome.cycles.values())
        cost = Cost(operation, outcome.instructions, cycles, stack, self.image.flash_bytes, **outcome.cycles)
        return Done(call, outcome, cost)
