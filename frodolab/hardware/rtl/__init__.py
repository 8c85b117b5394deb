"""This package describes the matrix engine in Amaranth, and its subpackage `kem` describes the whole KEM core.

All components share one clock and a synchronous reset. The "Ports:" section of each component follows these rules:

- "in" and "out" are seen from the component. The `ready` of a stream runs against the stream's direction.
- A stream has `payload`, `valid` and `ready`. A transfer happens in each cycle in which `valid` and `ready` are both
  high.
- An input is sampled at the clock edge that ends a cycle. If an event happens in cycle t, then "k cycles after" it
  means in cycle t + k. A combinational output follows its inputs within the same cycle.

An entry is a matrix entry of 16 bits. The matrix unit multiplies its stored 8 × n matrix with lines, which are the rows
or columns of the other factor. Lines arrive in beats of 16 entries, and are multiplied one word at a time. A word is
`Design.width` neighbouring entries: T / 8 with T multipliers, or one entry if T = 1. A feeder generates A.

Give each signal and memory port an assignment of its own, or a `name`. Amaranth takes the name from there, and some
waveform viewers refuse a nameless signal.
"""

__all__: list[str] = []
