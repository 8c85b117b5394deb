"""`frodolab.hardware.KEM`: whole operations on the simulated core, with what each costs."""

import os

from frodolab.errors import CheckError
from frodolab.hardware.cost import Cost
from frodolab.hardware.design import design
from frodolab.hardware.requests import MASK_SEED_BYTES, Request, feeder_of_core
from frodolab.hardware.sim.records import cases
from frodolab.hardware.simulation import checked_pressure
from frodolab.params import Params, checked, lookup
from frodolab.support import extras


class KEM:
    """FrodoKEM in RTL with T = `multipliers`, simulated. `last` is the cost of the latest operation.

    With `masked`, Decaps multiplies B' by two random shares of S. `back_pressure` is the share of cycles in which each
    stream stalls at random. The first KEM of a design builds its simulator, which takes a minute or two.
    """

    def __init__(
        self,
        params: str | Params,
        multipliers: int = 16,
        *,
        rounds: int | None = None,
        masked: bool = False,
        back_pressure: float = 0,
    ) -> None:
        self.params = lookup(params)
        self.last: Cost | None = None
        self._design = design(multipliers, feeder_of_core(self.params), rounds)
        self._masked, self._pressure = bool(masked), checked_pressure(back_pressure)
        extras.require("hardware")
        from frodolab.hardware.sim.core_simulator import CoreSimulator

        self._simulator = CoreSimulator(self._design)

    def keygen(self, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """Return (pk, sk). `coins` is s + seedSE + z."""
        pk, sk = self._run(Request(self.params, "keygen", self._coins("keygen coins", coins)))
        return pk, sk

    def encaps(self, pk: bytes, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """Return (ct, ss). `coins` is mu + salt."""
        inputs = checked(self.params, "pk", pk) + self._coins("encaps coins", coins)
        ct, ss = self._run(Request(self.params, "encaps", inputs))
        return ct, ss

    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        """Return ss. An invalid ciphertext of the right length gives the rejection secret, not an error."""
        inputs = checked(self.params, "sk", sk) + checked(self.params, "ct", ct)
        mask_seed = os.urandom(MASK_SEED_BYTES * self._masked)
        [ss] = self._run(Request(self.params, "decaps", inputs + mask_seed, self._masked))
        return ss

    def check(self) -> list[Cost]:
        """Hold the first official record to the reference, and give the cost of each operation and masked Decaps.

        An invalid ciphertext must also give its rejection secret, in the very same cycles. A failure raises CheckError.
        """
        answers = []
        for case in cases(self.params):
            answers.append(self._simulator.run(case.request, self._pressure))
            if answers[-1].outputs != case.expected:
                raise CheckError(f"The core ({self._design}) is wrong in {case.title} of {self.params}.")
        *costs, rejection = answers
        if (rejection.cost, rejection.trace) != (costs[2].cost, costs[2].trace):
            raise CheckError(f"The core ({self._design}) spends other cycles on a ciphertext that it rejects.")
        self.last = costs[-1].cost
        return [answer.cost for answer in costs]

    def _run(self, request: Request) -> list[bytes]:
        outputs, self.last, _ = self._simulator.run(request, self._pressure)
        return outputs

    def _coins(self, field: str, coins: bytes | None) -> bytes:
        return os.urandom(self.params.length(field)) if coins is None else checked(self.params, field, coins)

    def __repr__(self) -> str:
        return f"<frodolab.hardware.KEM of {self.params}: {self._design}>"
