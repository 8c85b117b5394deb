"""The engine in Amaranth: one clock, a synchronous reset, and ready/valid streams between the modules."""

__all__: list[str] = []
