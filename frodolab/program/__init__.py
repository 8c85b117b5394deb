"""Programs as data: views, steps and their usual kinds, and the linker that runs one in this process."""

__all__: list[str] = []
