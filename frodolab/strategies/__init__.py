"""This package holds the strategies, which are the algorithms for FrodoKEM's products S'A and AS.

`base` defines their interface and shows how to add one, `problem` describes the product that they are asked for, and
`catalogue` lists the built-in ones, each of which has a module. `registry` turns a name into a strategy, and `api` has
`matmul` and `plan`.
"""

__all__: list[str] = []
