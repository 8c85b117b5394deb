"""`frodolab.m4.KEM`: whole operations on the emulated core, with what each costs."""

import os

from frodolab.errors import InputError, integer
from frodolab.m4.cost import Cost
from frodolab.m4.runs import Spec
from frodolab.params import LEN_SEED_A, Params, check_seed, checked, lookup, remark, warn_if_non_standard
from frodolab.support import extras


class KEM:
    """FrodoKEM as firmware for the Cortex-M4. `last` is the cost of the latest operation.

    `variant` is "fast" or "small". `kernel` stands in for the products of "fast": a built-in kernel, "paper", or your
    own files. Or `library` is a static library with NIST's three functions, such as a built export. A fault, or more
    than `limit` instructions, raises CheckError with the place and the cause. So does a kernel of your own that is
    wrong: it is tested once, here.
    """

    def __init__(
        self,
        params: str | Params,
        variant: str = "fast",
        *,
        kernel: Spec | None = None,
        library: str | os.PathLike[str] | None = None,
        limit: int | None = None,
    ) -> None:
        extras.require("m4")
        from frodolab.m4 import checks, variants
        from frodolab.m4.emulator import operations

        self.params = p = lookup(params)
        self.last: Cost | None = None
        limit = None if limit is None else integer("limit", limit, 1, 2**62)
        if library is None:
            recipe = variants.recipe(p, variant, kernel)
            self._firmware = operations.Firmware(p, recipe.name, recipe.image(limit), limit)
            self._foreign = checks.Foreign(products=recipe.own_code.products)
        elif kernel is not None or variant != "fast":
            raise InputError("A library is built already, so it takes no variant and no kernel.")
        else:
            variants.check_set(p)
            image = variants.library_image(library)
            self._firmware = operations.Firmware(p, os.path.basename(library), image, limit)
            self._foreign = checks.Foreign(library=True)
        warn_if_non_standard(p)

    def __setstate__(self, state: dict[str, object]) -> None:
        """A pickle of frodolab 0.1 does not say whose code it holds, so it gets the checks of a foreign library."""
        from frodolab.m4.checks import Foreign

        self.__dict__.update({"_foreign": Foreign(library=True), **state})

    def keygen(self, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """Return (pk, sk). `coins` is s + seedSE + z."""
        done = self._firmware.keygen(self._coins("keygen coins", coins))
        self.last, (pk, sk) = done.cost, done.outputs
        return pk, sk

    def encaps(self, pk: bytes, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """Return (ct, ss). `coins` is mu + salt."""
        pk, coins = checked(self.params, "pk", pk), self._coins("encaps coins", coins)
        check_seed(self.params, pk[:LEN_SEED_A])
        done = self._firmware.encaps(pk, coins)
        self.last, (ct, ss) = done.cost, done.outputs
        return ct, ss

    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        """Return ss. An invalid ciphertext of the right length gives the rejection secret, not an error."""
        sk, ct = checked(self.params, "sk", sk), checked(self.params, "ct", ct)
        check_seed(self.params, sk[self.params.len_sec :][:LEN_SEED_A])
        done = self._firmware.decaps(sk, ct)
        self.last, [ss] = done.cost, done.outputs
        return ss

    def check(self, *, constant_time: bool = True) -> list[Cost]:
        """Hold the first known-answer record to the reference, and return the cost of its three operations.

        A failure of randombytes must be reported, and a library must reject each of some thirty invalid ciphertexts.
        With `constant_time`, extreme secrets and invalid ciphertexts must give the reference's results too, in the same
        time. A failed check raises CheckError.
        """
        from frodolab.m4.checks import check

        costs = check(self._firmware, self._foreign, constant_time)
        self.last = costs[-1]
        return costs

    def _coins(self, field: str, coins: bytes | None) -> bytes:
        return os.urandom(self.params.length(field)) if coins is None else checked(self.params, field, coins)

    def __repr__(self) -> str:
        return f"<frodolab.m4.KEM of {self.params}: {self._firmware.name}>{remark(self.params)}"
