import json

import pytest
from helpers import slow_unless
from stored_run import RECORD_V1, SAMPLES_V1

import frodolab
from frodolab.bench import runner


def with_one_value_replaced(value, by):
    yield by
    if isinstance(value, dict):
        yield from (value | {key: new} for key, old in value.items() for new in with_one_value_replaced(old, by))
    elif isinstance(value, list):
        yield from ([new, *value[1:]] for new in with_one_value_replaced(value[0], by))


WRONG = [None, "x", -1, 1.5, [], [[1]], {"a": {}}]


@pytest.mark.parametrize("wrong", [slow_unless(each in WRONG[:2], each, id=str(each)) for each in WRONG])
def test_a_wrong_type_anywhere_in_the_record_gives_a_result_or_a_message(tmp_path, wrong):
    cell = RECORD_V1["cells"][0] | {"isa": "portable", "n": 8, "contenders": [["sa", "rwcf"]]}
    defaults = {"strassen": {"leaf": {"strategy": "rwcf", "options": {"panel": 8}}}}
    whole = RECORD_V1 | {"finished": False, "machine": frodolab.info(), "defaults": defaults, "cells": [cell]}
    whole |= {"baseline": "rwcf", "effort": {"processes": 1, "budget": 0}, "sources": {}, "profiles": {"a": {"b": 1}}}
    whole |= {"caveats": ["Beware."], "stand_in_for_x64": "rwcf"}
    whole |= {"labels": {"a": "rwcf"}, "skipped": ["No."], "copies": {"k.c": "0"}, "folder": ".", "command": "x"}
    whole |= {"settings": {"strategies": {"a": "rwcf"}}, "environment": {"CC": "cc"}, "unrepeatable": ["No."]}
    messages = 0
    for record in with_one_value_replaced(whole, wrong):
        (tmp_path / "samples.csv").write_text(SAMPLES_V1)
        (tmp_path / "run.json").write_text(json.dumps(record))
        try:
            frodolab.compare(tmp_path, tmp_path, baseline="rwcf(8)")
            runner.resume(runner.Job("sweep", []), tmp_path, progress=False)
        except frodolab.InputError:
            messages += 1
    assert messages > 20
