"""A key together with what every operation would otherwise work out from it."""

from frodolab.params import Params, marked
from frodolab.program.memory import Words, address, bytes_address


class PreparedKey(bytes):
    """The bytes of a public or secret key, with A, the unpacked B and pkh attached. `KEM.prepare` makes one.

    It never changes, so threads can share it.
    """

    params: Params
    _pk: bytes
    _expanded: tuple[Words, Words, Words]  # A, the transpose of B, and pkh

    def __repr__(self) -> str:
        return f"<prepared {'public' if len(self) == len(self._pk) else 'secret'} key for {marked(self.params)}>"

    __str__ = __repr__


def operands_of(field: str, key: bytes) -> dict[str, int]:
    """The addresses that a program takes from a key that serves as "pk" or as "sk"."""
    if not isinstance(key, PreparedKey):
        return {field: bytes_address(key)}
    A, BT, pkh = key._expanded
    data = key._pk if field == "pk" else key
    return {field: bytes_address(data), "A": address(A), "BT": address(BT), "pkh": address(pkh)}
