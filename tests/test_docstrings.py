"""The examples in docstrings run, and public functions document their parameters."""

import doctest
import importlib
import inspect
from pathlib import Path

import pytest

import frodolab

ROOT = Path(frodolab.__file__).parent
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in ROOT.rglob("*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)


def public_functions(module):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public_functions(value)
        elif inspect.isclass(value):
            yield from (each for key, each in vars(value).items() if inspect.isfunction(each) and key[0] != "_")
        elif inspect.isfunction(value):
            yield value


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_run(name):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted
    assert not failed


def test_every_public_function_documents_each_parameter():
    missing = [
        f"{function.__qualname__}({name})"
        for function in public_functions(frodolab)
        for name in inspect.signature(function).parameters
        if name not in ("self", "cls") and f"{name}:" not in (function.__doc__ or "")
    ]
    assert not missing
