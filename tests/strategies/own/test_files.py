import pytest

import frodolab
from frodolab.strategies.registry import parse

SOURCE = "def mine(out, x, y):\n    out += {factor} * (x @ y)\n"


def test_a_file_is_loaded_again_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my ideas (new)").mkdir()
    for factor in (1, 2):
        for path, spec in (
            ("a-b.py", "strassen(leaf=a-b.py:mine)"),
            ("my ideas (new)/k.py", 'strassen(leaf="my ideas (new)/k.py:mine")'),
        ):
            (tmp_path / path).write_text(SOURCE.format(factor=factor))
            assert str(parse(spec)) == spec
            assert (
                frodolab.matmul([[2]], [[3]], strategy=spec)
                == frodolab.matmul([[2]], [[3]], strategy=f"{path}:mine")
                == 6 * factor
            )


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        (SOURCE.format(factor=1), "k.py:min", "Did you mean 'mine'"),
        ("", "other.py:mine", "Cannot read other.py"),
        ("x = 1\n1 / 0", "k.py:mine", r"ZeroDivisionError.*\(k.py, line 2\)"),
        ("def mine(:", "k.py:mine", "SyntaxError"),
        ("mine = 3", "k.py:mine", "function of"),
        ("import frodolab\n@frodolab.strategy\ndef rwcf(out, x, y): pass", "k.py:rwcf", "built-in"),
    ],
)
def test_bad_files(tmp_path, monkeypatch, source, spec, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.py").write_text(source)
    with pytest.raises(ValueError, match=message):
        parse(spec)
