"""This module defines the interface of a strategy, which is an algorithm for FrodoKEM's two products with A.

The products are S'A, called "sa", and AS, called "as". Where either is meant, S stands for the secret factor, and the
product is written x @ y, with x of m × k and y of k × n. All entries are 16-bit words, and all arithmetic is modulo
2^16. The caller reduces modulo q afterwards.

A strategy never sees the entries. It gets a `View` of each matrix, which is only a shape and a place, and appends steps
to a `Program`. A step is a call of a kernel on views. The program is written once for each `Problem`, and is then run
for every product of that kind. A comes as a `Source`, which is either a stored matrix or a generator that delivers a
panel (a few rows or columns) at a time.

To add a built-in strategy:

1. Create a module in this package, with a subclass of `KernelStrategy` that implements `kernel`. If the order in which
   A is generated matters, subclass `Strategy` instead, and implement `add_sa` and `add_as`.
2. Decorate the class with `@dataclass(frozen=True, repr=False)`, and give it a `name` and a docstring.
   `frodolab strategies` shows the first line of that docstring to users.
3. Override `refusal` if there are problems that it cannot serve, and `worth_trying` if `auto` and `tune` should
   consider it. All other methods have defaults that suit a simple strategy.
4. Append the class to `KINDS` in `catalogue.py`, and run `frodolab check NAME`.

The example below is a whole strategy. For a kernel with vector operations, see `rwcf.py` or `tiled.py`. For a step that
calls plain Python, see `plain.py`.

Example:
    >>> from dataclasses import dataclass
    >>> import frodolab
    >>> from frodolab.simd.compile.routine import routine
    >>> from frodolab.strategies.base import KernelStrategy
    >>> @routine
    ... def _schoolbook(isa):  # returns the function that numba compiles for this instruction set
    ...     def schoolbook(out, x, y):
    ...         for i in range(x.shape[0]):
    ...             for k in range(x.shape[1]):
    ...                 for j in range(y.shape[1]):
    ...                     out[i, j] += x[i, k] * y[k, j]
    ...
    ...     return schoolbook
    >>> @dataclass(frozen=True, repr=False)
    ... class Schoolbook(KernelStrategy):
    ...     '''Schoolbook multiplies with three plain loops.'''
    ...
    ...     name = "schoolbook"
    ...
    ...     def kernel(self, program, out, x, y):
    ...         program.call(_schoolbook(), out, x, y)
    ...         program.count_product(x, y.cols)
    >>> frodolab.matmul([[1, 2]], [[3], [4]], strategy=Schoolbook()).tolist()
    [[11]]
"""

import dataclasses
import functools
import json
import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar, TypeAlias

from frodolab import specs
from frodolab.errors import UnsupportedError
from frodolab.matrix.source import Source
from frodolab.program.elementwise import copy
from frodolab.program.steps import Packing, Program
from frodolab.program.sums import Sum
from frodolab.program.view import View
from frodolab.simd.isa import Isa
from frodolab.strategies.problem import LARGEST_SAMPLE, Problem
from frodolab.support.identity import Identity

Shape: TypeAlias = tuple[int, int, int]  # m, k and n of the product (m × k) @ (k × n)

# Kernels that do not pack their operands are worth trying up to FEW_ROWS rows of S', and recursions from MANY_ROWS on.
FEW_ROWS, MANY_ROWS = 64, 32
FUSED = "generate A + multiply"  # the stage, in a profile, of a step that does both


@dataclasses.dataclass(frozen=True, repr=False)
class Strategy(ABC):
    """A Strategy is an algorithm that computes both S'A and AS modulo 2^16.

    A subclass must set `name` and implement `add_sa` and `add_as`. Its dataclass fields are its options, as in
    "rwcf(panel=4)". Each option needs a default, and `__post_init__` is the place to validate it. The class must be
    frozen, because strategies are keys of the cache of programs, and needs `repr=False` to keep the `__repr__` below.

    A strategy is used in two phases. First, `accept` asks whether it can serve a `Problem`. If it cannot, it must say
    so in `refusal`, and never pass the problem silently to another strategy. Then `add_sa`, `write_sa` or `add_as` has
    it write the steps of the product into a program. Those methods must handle every shape that was not refused, but no
    dimension is ever zero.

    Attributes:
        name: The name by which users select the strategy, in lower case with hyphens.
        on_matrix_unit: Whether its own kernels use the CPU's matrix unit (Intel AMX).
    """

    name: ClassVar[str]
    on_matrix_unit: ClassVar[bool] = False

    # Capabilities, and how `auto` and `tune` choose a strategy.

    def refusal(self, problem: Problem) -> str | None:
        """Return a message for the user that says why this strategy cannot serve the problem, or None if it can.

        The default accepts every problem. `refusal_without_columns` and `refusal_of_a_wide_s` cover the usual cases.
        """
        return None

    @property
    def needs_small_s(self) -> bool:
        """Return whether this strategy is correct only if the entries of S are within ±LARGEST_SAMPLE.

        If so, `matmul` scans S in order to set `Problem.small_s`, and `refusal` should call `refusal_of_a_wide_s`.
        """
        return False

    @property
    def takes_panels_of_rows(self) -> bool:
        """Return whether this strategy can use rows of A that were generated ahead of the product.

        The KEM may then generate them with SHAKE while it computes its hashes, which run in a spare Keccak lane.
        """
        return True

    @property
    def modulus(self) -> int:
        """Return the largest q for which this strategy is exact. If that is below 2^16, `refusal` must enforce it."""
        return 2**16

    def sum_multiples(self, isa: Isa, product: str) -> Shape | None:
        """Return the multiples to which a recursion should pad m, k and n for `add_sums`.

        The default is None, which means that this strategy does not implement `add_sums` for that product.
        """
        return None

    def packing(self, problem: Problem) -> Packing | None:
        """Return the function that packs a prepared key's A for this strategy, or None if it reads A as it is.

        The packing runs once for each key, and the steps reach its result through `Program.packed`.
        """
        return None

    @classmethod
    def worth_trying(cls, problem: Problem) -> list["Strategy"]:
        """Return an instance for each choice of options that could be the fastest for the problem.

        `frodolab tune` benchmarks these candidates. The default is an empty list, so that the strategy runs only when a
        user names it. The list may include instances that refuse the problem, since the catalogue drops those.
        """
        return []

    @classmethod
    def worth_racing(cls, problem: Problem) -> list["Strategy"]:
        """Return the candidates that `auto` benchmarks when it autotunes a problem that `tune` has not covered.

        The default is all of `worth_trying`. A user's call waits for this benchmark, so leave out unlikely winners.
        """
        return cls.worth_trying(problem)

    @classmethod
    def expects_to_win(cls, problem: Problem) -> bool:
        """Return whether `auto` should use this strategy, with its default options, until it has measurements."""
        return False

    def chosen(self, problem: Problem) -> "Strategy":
        """Return the strategy that will compute the product. Only `auto` returns another than itself."""
        return self

    def reason(self, problem: Problem) -> str:
        """Return why `chosen` gives that strategy, as a clause that `plan` prints after "chosen because"."""
        return "it was asked for"

    def review(self, problem: Problem) -> Callable[[], None] | None:
        """Return a function to call before each run of the product, or None if the result of `chosen` is final.

        `auto` uses this hook to notice that a problem recurs, and then to autotune it.
        """
        return None

    def knowing_s_within(self, bound: int) -> "Strategy":
        """Return this strategy, specialised for entries of S within ±bound.

        The result is not asked for a `refusal` again, so it must serve every problem that this strategy has accepted.
        """
        return self

    def accept(self, problem: Problem) -> "Strategy":
        """Return the strategy that is to write the steps: the chosen one, specialised for a small S if S is small.

        Raise UnsupportedError if it refuses the problem. Callers use this method, and subclasses need not override it.
        """
        chosen = self.chosen(problem)
        if reason := chosen.refusal(problem):
            raise UnsupportedError(reason)
        return chosen.knowing_s_within(LARGEST_SAMPLE) if problem.small_s else chosen

    # The strategies and files that this one depends on.

    def parts(self) -> Iterator["Strategy"]:
        """Yield this strategy and every strategy nested in its options, such as the leaf of a recursion."""
        yield self

    @property
    def uses_matrix_unit(self) -> bool:
        """Return whether this strategy or one that is nested in it uses the matrix unit."""
        return any(part.on_matrix_unit for part in self.parts())

    @property
    def is_from_a_file(self) -> bool:
        """Return whether this strategy is loaded from a file, so that an edit can change what its string means."""
        return False

    def identity(self, isa: Isa) -> Identity:
        """Return the user's files and code that this strategy is built from on that instruction set.

        That excludes its string, frodolab's own code, and nested strategies, which `identity_of` adds.
        """
        return Identity()

    # Writing the steps of a product.

    @abstractmethod
    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        """Write the steps of out += S'A, where `s` is S' (m × k), `a` is A (k × n), and `out` is m × n.

        Iterate over `a.row_panels` or `a.column_panels` to reach A. That writes the steps which generate each panel,
        and a panel is valid until the next one. The rules of `KernelStrategy.kernel` apply here too.
        """

    @abstractmethod
    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        """Write the steps of out += AS, where `a` is A (m × k), `s` is S (k × n), and `out` is m × n.

        A strategy that has a method only for S'A can call `kernels.inner.add_as_by_rows` here.
        """

    def add_sums(self, program: Program, product: str, out: Sum, x: Sum, y: Sum) -> None:
        """Write the steps of out += x @ y, where each operand is a sum of blocks and the shapes fit one another.

        Only a strategy that has `sum_multiples` implements this, which lets a recursion such as Strassen's fuse its
        additions into the kernel. The kernel adds up the terms of x and y as it packs them, and adds each piece of the
        result to all blocks of `out`.
        """
        raise NotImplementedError

    def write_sa(self, program: Program, out: View, s: View, a: Source, e: View) -> None:
        """Write the steps of out = S'A + E', where `e` is E'.

        The default copies E' to `out` and calls `add_sa`. A kernel that can read E' as it goes overrides this method to
        save that pass over the result.
        """
        copy(program, out, e)
        self.add_sa(program, out, s, a)

    def __repr__(self) -> str:
        """Return the string that `registry.parse` turns back into this strategy, without the options at defaults."""
        changed = [name for name, default in defaults(type(self)).items() if getattr(self, name) != default]
        return spelled(self.name, {name: getattr(self, name) for name in changed})


def defaults(kind: type[Strategy]) -> dict[str, object]:
    """Return the default of each option of a strategy class, in the order of its positional arguments."""
    fields = sorted(dataclasses.fields(kind), key=lambda field: field.kw_only is True)
    return {field.name: field.default for field in fields if field.init}


def refusal_without_columns(problem: Problem) -> str | None:
    """Return the refusal of a strategy that computes S'A by columns of A, or None if it can serve the problem."""
    if problem.product == "as" or problem.a_gives_columns:
        return None
    return (
        "SHAKE generates whole rows of A and cannot generate it by columns. "
        "Use a strategy that works by rows, such as rwcf, or store A (in a KEM, prepare the key)."
    )


def refusal_of_a_wide_s(strategy: Strategy, problem: Problem) -> str | None:
    """Return a refusal if the strategy needs a small S and the problem does not guarantee one, or else None."""
    if problem.small_s or not strategy.needs_small_s:
        return None
    return (
        f"{strategy} is promised an S within ±{LARGEST_SAMPLE}, and this one may be wider. "
        "So are the sums that a recursion gives to its leaf."
    )


def spelled(name: str, options: Mapping[str, object], *, own: bool = False) -> str:
    """Return a strategy's string, such as "rwcf(panel=4)", from its name and options.

    `own` marks the name of a user's strategy, which is quoted if it could not otherwise be parsed as part of a call.
    """
    if not options:
        return name
    listed = ", ".join(f"{option}={_argument(value)}" for option, value in options.items())
    return f"{_argument(name) if own and not _is_a_word(name) else name}({listed})"


def _is_a_word(name: str) -> bool:
    return bool(re.fullmatch(rf"\w+|{specs.BARE_IN_FILE}", name))


def _argument(value: object) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    text = repr(value)
    is_a_users_name = text == getattr(value, "label", None)
    return json.dumps(text, ensure_ascii=False) if is_a_users_name and not _is_a_word(text) else text


def identity_of(strategy: Strategy, isa: Isa) -> Identity:
    """Return the combined identity of the strategy and all that are nested in it, on that instruction set."""
    return functools.reduce(operator.or_, (part.identity(isa) for part in strategy.parts()))


class KernelStrategy(Strategy):
    """A KernelStrategy is a strategy that is defined by one kernel for matrices in memory.

    A subclass sets `name` and implements `kernel`, which then serves both products and every source of A. A generated A
    reaches the kernel one panel of rows at a time, and a stored A all at once.
    """

    @abstractmethod
    def kernel(self, program: Program, out: View, x: View, y: View) -> None:
        """Write the steps of out += x @ y modulo 2^16, for matrices of any non-zero shape.

        - Append each step with `program.call(action, *arguments)`. The action is usually a `@routine`, which gets each
          view as a two-dimensional uint16 array, and each integer as it is.
        - The entries of a row are contiguous, but there may be gaps between rows. The steps must not change x or y.
        - Compiled code checks no bounds. Cut off ragged edges here with `View.part`, or handle them in the routine.
        - `program.scratch(rows, cols)` gives uninitialised temporary memory, which is free again after this kernel.
        - Record the cost that `plan` reports with `program.count_product(x, y.cols)`, or add to `program.cost`.
        """

    def panel_height(self, rows: int) -> int:
        """Return how many rows of A to generate at a time, if S' has `rows` rows (or S that many columns).

        This is a request: a source may deliver more rows where that costs less, and the last panel may have fewer.
        """
        return 64

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        for rows, panel in a.row_panels(program, self.panel_height(s.rows)):
            with program.scope():
                self.kernel(program, out, s.part(cols=rows), panel)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        for rows, panel in a.row_panels(program, self.panel_height(s.cols)):
            with program.scope():
                self.kernel(program, out.part(rows), panel, s)
