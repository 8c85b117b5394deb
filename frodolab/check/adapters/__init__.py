"""One interface for an implementation of FrodoKEM, be it a C library, a Python object or a program on a pipe."""

import abc
from collections.abc import Callable
from typing import NamedTuple

from frodolab.errors import CheckError
from frodolab.params import Params

__all__: list[str] = []


class UnableError(CheckError):
    """The implementation does not offer this, which is no fault."""


class RefusalError(CheckError):
    """It answered with an error, which is right only for a wrong input."""


class Exchange(NamedTuple):
    pk: bytes
    sk: bytes
    ct: bytes
    ss: bytes


class Adapter(abc.ABC):
    """Without `coins`, the implementation draws its own. One that was given coins may also ignore them."""

    why_no_wrong_lengths: str | None = None
    why_no_threads: str | None = None

    @abc.abstractmethod
    def keygen(self, coins: bytes | None) -> tuple[bytes, bytes]: ...

    @abc.abstractmethod
    def encaps(self, pk: bytes, coins: bytes | None) -> tuple[bytes, bytes]: ...

    @abc.abstractmethod
    def decaps(self, sk: bytes, ct: bytes) -> bytes: ...

    def joint(self, keygen_coins: bytes | None, encaps_coins: bytes | None) -> Exchange:
        """KeyGen and Encaps in one call, as the official eFrodoKEM has them."""
        raise UnableError("it has no KeyGen")

    def close(self) -> None:  # noqa: B027
        """Most have nothing to end."""


class Buffers(NamedTuple):
    """How a library's are laid out. Another adapter has none."""

    dirty: bool = True
    odd: bool = True


class Candidate(NamedTuple):
    """What may be one parameter set of a target."""

    name: str
    claim: Params | None  # the set that it says it is
    open: Callable[[Params | None, Buffers], Adapter]  # for the set that it is taken for, if that is known yet
    is_library: bool = False
    is_process: bool = False  # so its crash cannot harm ours
