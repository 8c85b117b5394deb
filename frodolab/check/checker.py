"""The sequence of checks, in a process that may crash or hang."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from frodolab import reference
from frodolab.batch.kem import KEM
from frodolab.check.trials import FILLS, Trial, attempt, shrink
from frodolab.errors import CheckError, UnsupportedError, integer
from frodolab.isolation import forked, step
from frodolab.reference.drbg import record_coins, record_seeds
from frodolab.simd.isa import Isa, resolve
from frodolab.strategies.base import Strategy
from frodolab.strategies.own.files import describe
from frodolab.strategies.own.python import own_parts
from frodolab.strategies.registry import parse

_SIDES = (1, 2, 3, 8, 17, 33)
_LARGER = ((8, 64, 64), (64, 64, 8), (12, 61, 122), (20, 72, 135), (4, 354, 40), (26, 68, 256))
_KAT = "FrodoKEM-640-AES"


@dataclass
class CheckReport:
    """It is true if the strategy passed. Otherwise `failure` has the smallest failing case that was found."""

    strategy: str
    passed: list[str] = field(default_factory=list)
    declined: list[str] = field(default_factory=list)  # what the strategy says it cannot serve
    failure: str | None = None

    @property
    def ok(self) -> bool:
        return self.failure is None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        lines = [f"passed    {name}" for name in self.passed] + [f"declined  {name}" for name in self.declined]
        return "\n".join([*lines, f"FAILED: {self.failure}" if self.failure else f"OK: {self.strategy} is exact."])


def _shapes(product: str) -> list[Trial]:
    shapes = sorted([*itertools.product(_SIDES, repeat=3), *_LARGER], key=math.prod)
    if product != "kernel":  # each shape of a plan may compile something
        shapes = shapes[:-6:11] + shapes[-6:]
    return [Trial(m, k, n, product=product) for m, k, n in shapes]


def _stages(strategy: Strategy, plans: bool) -> Iterator[tuple[str, Strategy, list[Trial]]]:
    def extremes(product: str) -> list[Trial]:
        return [Trial(18, 67, 64, fill, product) for fill in FILLS]

    for own in own_parts(strategy):
        yield f"{own}: awkward shapes, bounds and inputs", own, _shapes("kernel")
        yield f"{own}: extreme values", own, extremes("kernel")
    if plans:
        yield (
            "both products, with dirty workspaces",
            strategy,
            _shapes("sa") + _shapes("as") + extremes("sa") + extremes("as"),
        )
        for source in ("aes", "shake"):
            trials = [Trial(72, 72, 8, "random", "as", source), Trial(8, 72, 72, "random", "sa", source)]
            yield f"A generated with {source.upper()}", strategy, trials


def _fault(strategy: Strategy, isa: Isa, seconds: int, trial: Trial) -> str | None:
    with step(f"{strategy} on {trial}", seconds):
        try:
            return attempt(strategy, isa, trial)
        except UnsupportedError:
            raise
        except Exception as error:
            return f"raised {describe(error)}"


def _known_answer(strategy: Strategy, isa: Isa) -> bool:
    ours, oracle = KEM(_KAT, strategy, isa=isa.name), reference.KEM(_KAT)
    keygen_coins, coins = record_coins(oracle.params, next(record_seeds()))
    pk, sk = oracle.keygen(keygen_coins)
    ct, ss = oracle.encaps(pk, coins)
    return (
        ours.keygen(keygen_coins) == (pk, sk)
        and ours.encaps(pk, coins) == (ct, ss)
        and ours.decaps_batch(sk, [ct] * 3) == [ss] * 3
    )


def _smallest_failure(strategy: Strategy, isa: Isa, seconds: int, trials: list[Trial]) -> str | None:
    def fault(trial: Trial) -> str | None:
        return None if strategy.refusal(trial.problem(isa)) else _fault(strategy, isa, seconds, trial)

    if (failing := next(filter(fault, trials), None)) is None:
        return None
    smallest = shrink(failing, lambda trial: bool(fault(trial)))
    return f"{strategy} on {smallest} {fault(smallest) or 'fails only some of the time'}."


def _run(strategy: Strategy, isa: Isa, seconds: int, thorough: bool) -> CheckReport:
    report = CheckReport(str(strategy))
    for name, subject, trials in _stages(strategy, thorough):
        refusals = [reason for trial in trials if (reason := subject.refusal(trial.problem(isa)))]
        report.declined += [f"{name}: {reason}" for reason in dict.fromkeys(refusals)]
        try:
            report.failure = _smallest_failure(subject, isa, seconds, trials)
        except UnsupportedError as error:  # which is how a user's function declines
            report.declined.append(f"{name}: {error}")
            continue
        if report.failure:
            return report
        if served := len(trials) - len(refusals):
            report.passed.append(f"{name} ({served} case{'s' * (served > 1)})")
    if thorough:
        with step(name := f"record 0 of {_KAT}", 4 * seconds):
            try:
                report.failure = None if _known_answer(strategy, isa) else f"{strategy} gives a wrong {name}."
            except Exception as error:
                report.failure = f"{strategy} on {name} raised {describe(error)}."
        report.passed += [] if report.failure else [name]
    return report


def _isolated(strategy: Strategy, isa: Isa, seconds: int, thorough: bool) -> CheckReport:
    try:
        return forked(_run, strategy, isa, seconds, thorough)
    except CheckError as error:
        return CheckReport(str(strategy), failure=str(error))


def check_strategy(strategy: str | Strategy, *, isa: str = "auto", timeout: int = 30) -> CheckReport:
    """Test a strategy against the reference: awkward shapes, extreme values, bounds, inputs, then a known answer.

    A crash, or a case that takes more than `timeout` seconds with its compiling, is reported like any other failure.
    """
    return _isolated(parse(strategy), resolve(isa), integer("timeout", timeout, 1, 10**6), thorough=True)


def screen(strategy: Strategy) -> None:
    """Raise CheckError unless the users' functions in the strategy pass the short checks."""
    if own_parts(strategy) and not (report := _isolated(strategy, resolve(), 30, thorough=False)):
        raise CheckError(f"{report.failure} A wrong strategy is not timed.")
