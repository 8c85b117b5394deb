"""Which strategy a name means: a built-in one, or a user's from a decorator, an entry point or a file."""

import functools
import importlib.metadata
import inspect
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from frodolab import specs
from frodolab.errors import InputError, InputTypeError
from frodolab.strategies import catalogue
from frodolab.strategies.auto import Auto
from frodolab.strategies.base import Strategy, defaults
from frodolab.strategies.own import c, python
from frodolab.strategies.own.base import checked_traits
from frodolab.strategies.own.files import describe
from frodolab.strategies.own.native import Native

BUILT_IN: dict[str, type[Strategy]] = {"auto": Auto, **{kind.name: kind for kind in catalogue.KINDS}, "native": Native}
_BUILT_IN_OPTIONS = {name: catalogue.options_of(kind) for name, kind in BUILT_IN.items()}

_registered: dict[str, python.Custom] = {}
_parsed: dict[str, Strategy] = {}  # the strings whose meaning no file can change


def parse(spec: object) -> Strategy:
    """The strategy that a string describes, or that a function makes."""
    if type(spec) is str and (known := _parsed.get(spec)):
        return known
    if isinstance(spec, Strategy):
        return spec
    if isinstance(spec, Named):
        return spec.strategy
    if callable(spec):
        return python.Custom(getattr(spec, "__name__", "function"), spec)
    if not isinstance(spec, str):
        raise InputTypeError(f"A strategy is a function or a string such as {specs.EXAMPLE!r}, got {spec!r}.")
    parsed = specs.parse(spec, kinds())
    if specs.grid(parsed) != [parsed]:
        raise InputError(f"{spec} has a list, which makes a grid for sweep, tune or check. Here it needs one value.")
    built = catalogue.build(parsed, _maker)
    if not any(part.is_from_a_file for part in built.parts()):
        _parsed[spec] = built
    return built


def parse_grid(spec: object) -> list[Strategy]:
    """Like `parse`, with a strategy for each combination of the values in the string's lists."""
    if not isinstance(spec, str) or isinstance(spec, Named):
        return [parse(spec)]
    return [catalogue.build(point, _maker) for point in specs.grid(specs.parse(spec, kinds()))]


def kinds() -> specs.Kinds:
    """Return the parser's table: each name with its options."""
    loaded = {name: strategy.option_defaults for name, strategy in _registered.items()}
    return _BUILT_IN_OPTIONS | dict.fromkeys(_entry_points(), specs.NOT_LOADED) | loaded


def _is_built_in(name: str) -> bool:
    return name.lower().replace("_", "-") in BUILT_IN


def _maker(name: str) -> Callable[..., Strategy]:
    if name in _registered:
        return _registered[name].with_options
    if found := specs.IN_FILE.fullmatch(name):
        language = python if found["file"].endswith(".py") else c
        return functools.partial(language.from_file, found["file"], found["name"])
    if name in _entry_points():
        return _from_entry_point(name).with_options
    return BUILT_IN[name]


@functools.cache
def _entry_points() -> dict[str, importlib.metadata.EntryPoint]:
    points = {point.name: point for point in importlib.metadata.entry_points(group="frodolab.strategies")}
    for name in filter(_is_built_in, points):
        message = f"An installed package's strategy {name} is ignored, since a built-in one has that name."
        warnings.warn(message, stacklevel=1)
    return {name: point for name, point in points.items() if not _is_built_in(name)}


def _from_entry_point(name: str) -> python.Custom:
    try:
        return python.Custom(name, _entry_points()[name].load())
    except Exception as error:
        raise InputError(f"Cannot load the strategy {name}: {describe(error)}") from None


def strategy(
    function: Callable[..., object] | None = None,
    *,
    name: str | None = None,
    products: str | None = None,
    small_s: bool = False,
    generates: str | None = None,
    prepare: Callable[..., object] | None = None,
) -> Any:
    """Make a strategy of `function(out, x, y)`, which does `out += x @ y` on C-contiguous uint16 arrays of any shape.

    It may be plain numpy or compiled with numba. Strings can then refer to it by `name`, by default the function's.
    Its keyword-only parameters are options.

    With `products="sa"` it does only S'A. With `small_s` it gets only an S within ±12. With `generates="aes"` or
    "shake" it is `function(out, s, seed)`, and makes A itself. With `prepare`, y is what `prepare(a)` has returned.
    """
    traits = checked_traits(products or ("sa" if generates or prepare else "both"), small_s, generates)
    if prepare is not None and (not callable(prepare) or traits.products != ("sa",) or generates):
        raise InputError('prepare must be a function of A. It goes with products="sa", and not with generates.')
    if function is None:
        return functools.partial(
            strategy, name=name, products=products, small_s=small_s, generates=generates, prepare=prepare
        )
    label = getattr(function, "__name__", "") if name is None else name
    if not isinstance(label, str) or not label.strip() or not label.isprintable():
        raise InputError(f"A strategy needs a printable name, got {label!r}. Use @frodolab.strategy(name=...).")
    label = label.strip()
    if _is_built_in(label):
        raise InputError(f"{label} is the name of a built-in strategy. Choose another.")
    _registered[label] = python.Custom(label, function, traits=traits, prepare=prepare)
    _parsed.clear()
    return _registered[label]


def list_strategies() -> list[dict[str, Any]]:
    """The `name`, `options` (with their defaults) and `summary` of each strategy."""

    def entry(name: str, documentation: str | None, /, **options: Any) -> dict[str, Any]:
        shown = {key: str(value) if isinstance(value, Strategy) else value for key, value in options.items()}
        return {"name": name, "options": shown, "summary": inspect.cleandoc(documentation or "").partition("\n")[0]}

    return [
        *(entry(name, kind.__doc__, **defaults(kind)) for name, kind in BUILT_IN.items()),
        *(entry(name, f"From {point.value}.") for name, point in _entry_points().items() if name not in _registered),
        *(entry(name, own.function.__doc__, **own.option_defaults) for name, own in _registered.items()),
    ]


class Named(str):
    """A strategy's string that still knows the object, which two functions of one name would not."""

    strategy: Strategy

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)  # another process needs only the name


def named(spec: object) -> Named:
    strategy = parse(spec)
    name = Named(strategy)
    name.strategy = strategy
    return name


def all_named(several: Iterable[object]) -> list[Named]:
    """Each once, with the grids written out."""
    names = [named(each) for spec in several for each in parse_grid(spec)]
    if len(set(names)) < len({(name, name.strategy) for name in names}):
        raise InputError("Two different strategies have the same name. Tell them apart with @strategy(name=...).")
    return list(dict.fromkeys(names))
