"""`frodolab.reference.KEM`: checks the arguments, and runs the algorithms of the set's scheme."""

import os
from types import ModuleType

from frodolab.params import Params, checked, lookup, remark, warn_if_non_standard
from frodolab.reference import kem, round1
from frodolab.reference.functions import Functions


def algorithms(p: Params) -> ModuleType:
    """The module with the set's `keygen`, `encaps` and `decaps`."""
    return round1 if p.round1 else kem


class KEM:
    """FrodoKEM for one parameter set. Without `coins`, randomness comes from the operating system."""

    def __init__(self, params: str | Params) -> None:
        self.params = lookup(params)
        self._functions = Functions(self.params)
        warn_if_non_standard(self.params)

    def keygen(self, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """Return (pk, sk). `coins` is s + seedSE + z."""
        values = algorithms(self.params).keygen(self._functions, self._coins("keygen coins", coins))
        return values["pk"], values["sk"]

    def encaps(self, pk: bytes, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """Return (ct, ss). `coins` is mu + salt."""
        pk, coins = checked(self.params, "pk", pk), self._coins("encaps coins", coins)
        values = algorithms(self.params).encaps(self._functions, pk, coins)
        return values["ct"], values["ss"]

    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        """Return ss. An invalid ciphertext of the right length gives the rejection secret, not an error."""
        sk, ct = checked(self.params, "sk", sk), checked(self.params, "ct", ct)
        ss: bytes = algorithms(self.params).decaps(self._functions, sk, ct)["ss"]
        return ss

    def _coins(self, field: str, coins: bytes | None) -> bytes:
        return os.urandom(self.params.length(field)) if coins is None else checked(self.params, field, coins)

    def __repr__(self) -> str:
        return f"frodolab.reference.KEM({self.params.name!r}){remark(self.params)}"
