import json

import pytest

from frodolab import InputError
from frodolab.exporting import folder

FIRST = {"a.c": "one", "old.c": "two", "edited.c": "three", "checks/b.c": "four"}


def export(path, texts, overwrite=False):
    folder.write(folder.claim(path, overwrite), texts, {"params": "some"}, overwrite)


def contents(path):
    return {str(each.relative_to(path)): each.read_bytes() for each in path.rglob("*") if each.is_file()}


def test_the_same_export_again_touches_nothing(tmp_path):
    export(tmp_path, FIRST)
    (tmp_path / "libfrodokem.a").write_text("built")
    before = contents(tmp_path), (tmp_path / "a.c").stat().st_mtime_ns
    export(tmp_path, FIRST)
    assert (contents(tmp_path), (tmp_path / "a.c").stat().st_mtime_ns) == before
    record = json.loads((tmp_path / "export.json").read_text())
    assert (record["format"], record["version"], set(record["sha256"])) == ("frodolab-export", 1, set(FIRST))


@pytest.mark.parametrize("earlier_export", [False, True])
def test_other_content_is_not_overwritten_unasked(tmp_path, earlier_export):
    if earlier_export:
        export(tmp_path, FIRST)
    (tmp_path / "a.c").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="--overwrite"):
        export(tmp_path, FIRST)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_overwriting_removes_only_what_an_export_wrote_and_nobody_changed(tmp_path, encoding):
    export(tmp_path, FIRST)
    record = tmp_path / "export.json"
    record.write_text(record.read_text(), encoding, newline="\r\n")
    for name in ("edited.c", "notes.txt"):
        (tmp_path / name).write_text("mine")
    export(tmp_path, {"a.c": "new", "checks/b.c": "four"}, overwrite=True)
    assert set(contents(tmp_path)) == {"a.c", "checks/b.c", "edited.c", "notes.txt", "export.json"}
    assert (tmp_path / "a.c").read_text() == "new"


@pytest.mark.parametrize("record", ["", "[]", '{"sha256": 1}', '{"sha256": {"../a.c": ""}}'])
def test_a_damaged_record_removes_nothing(tmp_path, record):
    export(tmp_path, FIRST)
    (tmp_path / "export.json").write_text(record)
    export(tmp_path, {"a.c": "new"}, overwrite=True)
    assert set(contents(tmp_path)) == {*FIRST, "export.json"}


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="is a file"):
        export(tmp_path / "file", FIRST, overwrite=True)
