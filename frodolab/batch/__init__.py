"""The fast KEM. A single operation is a batch of one."""

__all__: list[str] = []
