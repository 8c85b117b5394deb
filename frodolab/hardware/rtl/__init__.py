"""The engine in Amaranth: one clock, a synchronous reset, and ready/valid streams between the modules.

Give each signal and memory port an assignment of its own, or a `name`. Amaranth takes the name from there, and
some readers of waveforms refuse a nameless signal.
"""

__all__: list[str] = []
