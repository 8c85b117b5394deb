"""What a strategy is."""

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

Shape: TypeAlias = tuple[int, int, int]  # m, k and n

FEW_ROWS, MANY_ROWS = 64, 32  # the most for which unpacked kernels are worth trying, and the fewest for recursion
FUSED = "generate A + multiply"  # the stage of a profile


@dataclasses.dataclass(frozen=True, repr=False)
class Strategy(ABC):
    """A way to compute both products modulo 2^16. A subclass's fields are its options.

    First it is asked what it can do with a problem. It never hands one that it cannot serve to another strategy. Then
    it is told to do it, but does not multiply: it writes the steps that will into a program. No dimension is zero.
    """

    name: ClassVar[str]
    on_matrix_unit: ClassVar[bool] = False

    # What it can do.

    def refusal(self, problem: Problem) -> str | None:
        """Why it cannot serve the problem, if it cannot."""
        return None

    @property
    def needs_small_s(self) -> bool:
        """If so, `matmul` looks at the entries of S before it poses the problem."""
        return False

    @property
    def takes_panels_of_rows(self) -> bool:
        """Whether it can use rows of A that were generated ahead."""
        return True

    @property
    def modulus(self) -> int:
        """It refuses a problem with a larger q."""
        return 2**16

    def sum_multiples(self, isa: Isa, product: str) -> Shape | None:
        """Return the multiples of m, k and n that suit `add_sums`, or None if it takes no sums in that product."""
        return None

    def packing(self, problem: Problem) -> Packing | None:
        """The form in which it wants a prepared A, if not as it is."""
        return None

    @classmethod
    def worth_trying(cls, problem: Problem) -> list["Strategy"]:
        """This strategy with each choice of options that could be the fastest for the problem. `tune` races them."""
        return []

    @classmethod
    def worth_racing(cls, problem: Problem) -> list["Strategy"]:
        """Those of them that untuned `auto` races, while a user waits."""
        return cls.worth_trying(problem)

    @classmethod
    def expects_to_win(cls, problem: Problem) -> bool:
        """Whether `auto` should take it, with its default options, until it has measured."""
        return False

    def chosen(self, problem: Problem) -> "Strategy":
        """Who does the work. Only `auto` names another."""
        return self

    def reason(self, problem: Problem) -> str:
        """For that choice."""
        return "it was asked for"

    def review(self, problem: Problem) -> Callable[[], None] | None:
        """If that choice may still change: what to call each time that the problem is posed."""
        return None

    def knowing_s_within(self, bound: int) -> "Strategy":
        """Who does the work if no entry of S is beyond ±bound. That one is not asked again whether it can."""
        return self

    def accept(self, problem: Problem) -> "Strategy":
        """The chosen strategy, unless it refuses the problem."""
        chosen = self.chosen(problem)
        if reason := chosen.refusal(problem):
            raise UnsupportedError(reason)
        return chosen.knowing_s_within(LARGEST_SAMPLE) if problem.small_s else chosen

    # What it is made of.

    def parts(self) -> Iterator["Strategy"]:
        """Itself, and each strategy that its options name."""
        yield self

    @property
    def uses_matrix_unit(self) -> bool:
        return any(part.on_matrix_unit for part in self.parts())

    @property
    def is_from_a_file(self) -> bool:
        """Whether its string means something else once a file is edited."""
        return False

    def identity(self, isa: Isa) -> Identity:
        """Return all that goes into this part on that instruction set, beside its string and frodolab's own code."""
        return Identity()

    # Doing it.

    @abstractmethod
    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        """out += S'A"""

    @abstractmethod
    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        """out += AS"""

    def add_sums(self, program: Program, product: str, out: Sum, x: Sum, y: Sum) -> None:
        """Write the steps of out += x @ y on sums of blocks, whose shapes fit one another, if it has `sum_multiples`.

        It adds up the terms of x and y as it packs them, and hands each piece of the result to all blocks of `out`.
        """
        raise NotImplementedError

    def write_sa(self, program: Program, out: View, s: View, a: Source, e: View) -> None:
        """out = S'A + E'. A strategy that can read E' as it goes saves this pass over the result."""
        copy(program, out, e)
        self.add_sa(program, out, s, a)

    def __repr__(self) -> str:
        """The string that `parse` turns back into this strategy. Options at their defaults are left out."""
        changed = [name for name, default in defaults(type(self)).items() if getattr(self, name) != default]
        return spelled(self.name, {name: getattr(self, name) for name in changed})


def defaults(kind: type[Strategy]) -> dict[str, object]:
    """Each option's default, in the order in which a string may give the options without their names."""
    fields = sorted(dataclasses.fields(kind), key=lambda field: field.kw_only is True)
    return {field.name: field.default for field in fields if field.init}


def refusal_without_columns(problem: Problem) -> str | None:
    """For a strategy whose S'A goes down the columns of A."""
    if problem.product == "as" or problem.a_gives_columns:
        return None
    return (
        "SHAKE generates whole rows of A and cannot generate it by columns. "
        "Use a strategy that works by rows, such as rwcf, or store A (in a KEM, prepare the key)."
    )


def refusal_of_a_wide_s(strategy: Strategy, problem: Problem) -> str | None:
    if problem.small_s or not strategy.needs_small_s:
        return None
    return (
        f"{strategy} is promised an S within ±{LARGEST_SAMPLE}, and this one may be wider. "
        "So are the sums that a recursion gives to its leaf."
    )


def spelled(name: str, options: Mapping[str, object], *, own: bool = False) -> str:
    """A user's `own` name is quoted if it would not survive as part of a call."""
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
    """Return all that goes into the strategy and its leaves on that instruction set."""
    return functools.reduce(operator.or_, (part.identity(isa) for part in strategy.parts()))


class KernelStrategy(Strategy):
    """A strategy that needs only a kernel for matrices in memory. A generated A reaches it in panels of rows."""

    @abstractmethod
    def kernel(self, program: Program, out: View, x: View, y: View) -> None:
        """out += x @ y"""

    def panel_height(self, rows: int) -> int:
        """How many rows of A to generate at a time, for `rows` rows of S' (or columns of S)."""
        return 64

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        for rows, panel in a.row_panels(program, self.panel_height(s.rows)):
            with program.scope():
                self.kernel(program, out, s.part(cols=rows), panel)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        for rows, panel in a.row_panels(program, self.panel_height(s.cols)):
            with program.scope():
                self.kernel(program, out.part(rows), panel, s)
