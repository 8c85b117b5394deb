"""This package represents programs as data: views, steps, common kinds of step, and the linker that runs them."""

__all__: list[str] = []
