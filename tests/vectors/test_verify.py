import functools
import gzip
import hashlib
import io
import json
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, flip, kat_file, kat_records, slow_unless
from hypothesis import given, settings
from hypothesis import strategies as st
from mutants import Correct, mutant, octets, signed, words

import frodolab
from frodolab import reference, vectors

NAME = "FrodoKEM-640-AES"
SHARED = Path(__file__).parents[3] / "shared/vectors"
PUBLIC_FILES = [p for p in sorted(SHARED.rglob("*")) if p.suffix in (".rsp", ".kat", ".vec")]


@functools.cache
def records(name=NAME):
    return list(kat_records(frodolab.KEM(name), 2))  # the tests of the KEM hold these to the official files


def rsp(name=NAME, **changes):
    return kat_file(name, [records(name)[0], records(name)[1] | changes]).decode()


@functools.cache
def our_json(suite="kat"):
    stream = io.BytesIO()
    vectors.generate(NAME, stream, format="json", suite=suite, count=2 if suite == "kat" else None)
    return stream.getvalue().decode()


def verify(content, **options):
    return vectors.verify(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def change_digit(text, position):
    return text[:position] + ("1" if text[position] == "0" else "0") + text[position + 1 :]


@pytest.mark.parametrize(
    "path", [slow_unless(index < 2, p, id=f"{p.parent.name}/{p.name}") for index, p in enumerate(PUBLIC_FILES)]
)
def test_public_files_verify_and_a_changed_digit_fails_in_its_field(path):
    assert vectors.verify(path).ok
    text = "".join(path.read_text().splitlines(keepends=True)[:15])
    for found in re.finditer(r"(?m)^(\w+) = (\w+)", text):
        for position in {found.start(2), found.end(2) - 1}:
            [mismatch] = verify(change_digit(text, position)).mismatches
            assert mismatch.field == found[1].lower()
            assert mismatch.line == 1 + text.count("\n", 0, position)


@pytest.mark.parametrize(
    ("field", "bit", "place"),
    [
        ("seed", 8 * 40, "byte 40"),
        ("pk", 8 * 15, "seedA[15]"),
        ("pk", 128 + 15 * (8 * 639 + 7) + 14, "B[639,7]"),
        ("sk", 0, "s[0]"),
        ("sk", 256 + 15 * 9, "B[1,1]"),
        ("sk", 8 * (16 + 9616) + 16 * (640 * 2 + 5) + 9, "S^T[2,5]"),
        ("sk", 8 * 19888 - 1, "pkh[15]"),
        ("ct", 15 * (640 * 3 + 17), "B'[3,17]"),
        ("ct", 15 * (640 * 3 + 17) - 1, "B'[3,16]"),
        ("ct", 15 * (5120 + 63), "C[7,7]"),
        ("ct", 8 * 9720, "salt[0]"),
        ("ss", 8 * 3, "byte 3"),
    ],
)
def test_a_mismatch_names_the_record_field_and_place(field, bit, place):
    result = verify(rsp(**{field: flip(records()[1][field], bit)}))
    [mismatch] = result.mismatches
    assert result.records == 2
    assert result.failed == 1
    assert not result
    assert mismatch.record == 1
    assert mismatch.params == NAME
    assert mismatch.cause is None
    assert f"{field}: {place} is " in str(result)


@pytest.mark.parametrize("name", frodolab.params.NAMES)
def test_the_set_comes_from_the_content_not_the_header(name):
    result = verify("# FrodoKEM-976-AES\n" + rsp(name).split("\n", 1)[1])
    assert result.ok
    assert result.sets == {name: 2}
    assert bool(result.notes) == (name != "FrodoKEM-976-AES")


@pytest.mark.parametrize(
    ("actual", "cause"), [("eFrodoKEM-640-AES", "salted against"), ("FrodoKEM-640-SHAKE", "AES against")]
)
def test_the_wrong_variant_is_named(actual, cause):
    assert re.search(f"{cause}.*{actual}", str(verify(rsp(actual), params=NAME)))


def _sampled_untransposed(self, r):
    samples = Correct.sample(self, r)
    if len(r) == 16 * self.n:
        samples[: 8 * self.n] = samples[: 8 * self.n].reshape(-1, 8).T.ravel()
    return samples


def _stored(change):
    def keygen(self, coins):
        pk, sk = Correct.keygen(self, coins)
        return pk, sk[:9632] + octets(change(signed(sk[9632:-16]))) + sk[-16:]

    return {"keygen": keygen}


@pytest.mark.parametrize(
    ("methods", "draws", "field", "cause"),
    [
        ({}, [[16, 32, 16], [16, 32]], "pk", "coins drawn in pieces: s, seedSE and z"),
        ({}, [[64], [16, 32]], "ct", "coins drawn in pieces: mu and salt"),
        ({"sample": _sampled_untransposed}, None, "pk", "S is not transposed: KeyGen"),
        (_stored(lambda s: s.reshape(8, -1).T), None, "sk", "S is not transposed: the secret key"),
        (_stored(lambda s: s.astype(np.int16).byteswap()), None, "sk", "swapped byte order: the words of S"),
        (_stored(lambda s: s % 2**15), None, "sk", "stored modulo q"),
        ({"rows": lambda *a: Correct.rows(*a).byteswap()}, None, "pk", "swapped byte order: the words of A are"),
        ({"sample": lambda self, r: Correct.sample(self, r % 256 * 256 + r // 256)}, None, "pk", "the sampler's words"),
        ({"pack": lambda *a: words(Correct.pack(*a)).astype(">u2").tobytes()}, None, "pk", "swapped byte order: Pack"),
        ({"mul_sa": lambda self, S, A, E: Correct.mul_sa(self, S, A.T, E)}, None, "ct", "A is transposed"),
    ],
)
def test_the_usual_causes_are_recognised(methods, draws, field, cause):
    seed, implementation = records()[0]["seed"], mutant("", **methods)()
    drbg = reference.DRBG(seed)
    keygen_coins, coins = [b"".join(map(drbg.random_bytes, lengths)) for lengths in draws or [[64], [48]]]
    pk, sk = implementation.keygen(keygen_coins)
    ct, ss = implementation.encaps(pk, coins)
    first = verify(kat_file(NAME, [{"seed": seed, "pk": pk, "sk": sk, "ct": ct, "ss": ss}])).mismatches[0]
    assert first.field == field
    assert cause in first.cause


@pytest.mark.slow
def test_a_cause_is_named_when_python_drops_docstrings(tmp_path):
    kem = mutant("", params=Correct().p, **_stored(lambda s: s % 2**15))()
    (tmp_path / "kat.rsp").write_bytes(kat_file(NAME, kat_records(kem, 1)))
    command = [sys.executable, "-OO", "-m", "frodolab", "vectors", "verify", tmp_path / "kat.rsp"]
    assert "Likely cause: S is stored modulo q" in subprocess.run(command, capture_output=True, text=True).stdout


encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
line_ends = st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"])
banners = st.sampled_from(["", "# note\n", "=== KAT ===\nVersion: 1.2\nmode = fast\n", "// é\n", "\n\n", "[x]\n"])


@given(
    encoding=encodings,
    end=line_ends,
    case=st.sampled_from([str, str.lower, str.upper]),
    equals=st.sampled_from([" = ", "=", "\t=  ", " =0x"]),
    banner=banners,
    trailer=st.sampled_from(["", "  ", " # note"]),
    wrap=st.sampled_from([64, 10**6]),
    header=st.booleans(),
    final_newline=st.booleans(),
    copies=st.integers(1, 3),
    zipped=st.booleans(),
    damaged=st.booleans(),
)
@pytest.mark.slow
def test_files_as_people_have_them(
    encoding, end, case, equals, banner, trailer, wrap, header, final_newline, copies, zipped, damaged
):
    text = rsp(ct=flip(records()[1]["ct"], 15 * 643)) if damaged else rsp()
    text = case(text if header else text.split("\n\n", 1)[1])
    text = re.sub(rf"(\w{{{wrap}}})(?=\w)", r"\1\n", text) if wrap == 64 else text
    text = re.sub(r" = (?=\w{9})", equals, text).replace("\n\n", f"{trailer}\n{banner}\n")
    text = text if final_newline else text.rstrip()
    # A comment without a line end would swallow the next file's first line.
    text += "\n" if copies > 1 and not re.search(r"\n(ss|SS).*=\s*\w+$", text) else ""
    content = (banner + text if final_newline else text).replace("\n", end).encode(encoding)
    result = verify((gzip.compress(content, 1) if zipped else content) * copies)
    assert result.records == 2 * copies
    assert result.failed == damaged * copies
    assert {(m.field, m.place) for m in result.mismatches} == ({("ct", "B'[1,3]")} if damaged else set())


@given(
    encoding=encodings,
    end=line_ends,
    indent=st.sampled_from([None, 0, 4]),
    sort=st.booleans(),
    copies=st.integers(1, 2),
)
@settings(max_examples=25)
def test_json_as_other_tools_save_it(encoding, end, indent, sort, copies):
    text = json.dumps(json.loads(our_json()), indent=indent, sort_keys=sort).replace("\n", end)
    result = verify(text.encode(encoding) * copies)
    assert result.ok
    assert result.records == 2 * copies


@given(kind=st.sampled_from([rsp, our_json]), data=st.data())
def test_a_cut_file_passes_only_if_it_ends_with_a_whole_record(kind, data):
    text = kind()
    ends = [found.end() + step for found in re.finditer("\n", text) for step in (-3, -1, 0, 2, 6, 8)]
    cut = text[: data.draw(st.integers(0, len(text)) | st.sampled_from(ends))].rstrip()
    if cut == text.rstrip() or (kind is rsp and re.search(r"ss = \w{32}$", cut)):
        assert verify(cut).ok
    else:
        with pytest.raises(frodolab.InputError, match=r"line \d+|no records"):
            verify(cut)


@given(kind=st.sampled_from([rsp, our_json]), data=st.data(), junk=st.binary(max_size=4), drop=st.integers(0, 3))
def test_damage_anywhere_gives_a_result_or_a_clear_error(kind, data, junk, drop):
    content = kind().encode()
    near_structure = [found.start() for found in re.finditer(rb"[^0-9a-fA-F ]", content)]
    at = data.draw(st.sampled_from(near_structure))
    try:
        result = verify(content[:at] + junk + content[at + drop :])
    except frodolab.InputError as error:
        result = error
    assert "the input" in str(result)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda t: t.replace("pk = A3", "pk = AG"), "line 5: digit 2 of pk is 'G'"),
        (lambda t: t.replace("pk = A3", "pk = A"), "line 5: pk has an odd number"),
        (lambda t: t.rstrip()[:-2], "line 15: ss has 15 bytes, and then the file ends"),
        (lambda t: re.sub("sk = .*\n", "", t, count=1), "line 3: .* lacks sk"),
        (lambda t: t.replace("count = 1", "count = x"), "line 10: count must be"),
        (lambda t: re.sub(r"(pk|sk|ct|ss) = .*", r"\1 =", t), r"line 3: .*\.req"),
        (lambda t: "", "no records"),
        (lambda t: "# FrodoKEM-640-AES\n", "no records"),
        (lambda t: b"\x89PNG\x00\xff" * 99, "no records"),
        (lambda t: gzip.compress(t.encode())[:-900], "truncated gzip"),
        (lambda t: '{"testGroups": []}', "no records"),
        (lambda t: our_json().replace('"formatVersion": 1', '"formatVersion": 2'), "Upgrade"),
        (lambda t: our_json().replace('"ct"', '"c"'), r"line \d+: the test lacks ct"),
        (lambda t: our_json().replace('"numberOfTests": 2', '"numberOfTests": 3'), "has 2"),
    ],
)
def test_damage_gets_the_file_line_and_cause(tmp_path, damage, message):
    content = damage(rsp())
    (tmp_path / "kat.rsp").write_bytes(content.encode() if isinstance(content, str) else content)
    assert re.search(f"kat.rsp.*{message}", cli("vectors", "verify", tmp_path / "kat.rsp", status=2).stderr)


class Endless(io.RawIOBase):
    def __init__(self, start, repeated):
        self.start, self.repeated, self.given = start, repeated, 0

    def read(self, size):
        data = (self.start + self.repeated * size)[:size]
        self.start, self.given = b"", self.given + size
        assert self.given < 10**7
        return data


@pytest.mark.parametrize(
    ("start", "repeated"), [(b"pk = ", b"A"), (b"#", b"x"), (b"pk = ", b"AAA\n"), (b'{"a": "', b"A")]
)
@pytest.mark.slow
def test_an_endless_line_is_refused_early(start, repeated):
    with pytest.raises(frodolab.InputError, match=r"line 1: .*long"):
        vectors.verify(Endless(start, repeated))


@pytest.mark.parametrize("kind", [rsp, our_json])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(kind):
    content = kind().encode() * 100
    verify(kind())
    tracemalloc.start()
    assert verify(content).records == 200
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(content) / 5


def test_a_notebook_shows_the_report():
    assert repr(verify(rsp())) == f"the input: OK: all 2 records ({NAME})"


def test_standard_input_and_exit_status():
    assert "OK: all 2 records" in cli("vectors", "verify", "-", input=gzip.compress(rsp().encode())).stdout
    [report] = json.loads(cli("vectors", "verify", "-", "--json", input=rsp(ss=bytes(16)), status=1).stdout)
    assert not report["ok"]
    assert report["mismatches"][0]["field"] == "ss"


@pytest.mark.parametrize("suite", ["kat", "functions"])
def test_a_changed_digit_in_our_json_fails_in_its_field(suite):
    for test in (group["tests"][0] for group in json.loads(our_json(suite))["testGroups"][:12]):
        outputs = vectors.case.FUNCTIONS[test["function"]].outputs
        for name in ("seed", "keygenCoins", "encapsCoins", *outputs) if suite == "kat" else outputs:
            group = {"parameterSet": NAME, "tests": [test | {name: change_digit(test[name], 3)}]}
            assert [m.field for m in verify(json.dumps({"testGroups": [group]})).mismatches] == [name]


def test_a_right_kem_test_that_is_marked_invalid_is_a_mismatch():
    [mismatch] = verify(our_json().replace('"valid"', '"invalid"', 1)).mismatches
    assert mismatch.field == "result"


def test_botans_layout():
    def section(name, record):
        digests = "".join(
            f"{key.upper()} = {hashlib.shake_256(record[key]).hexdigest(16)}\n" for key in ("pk", "sk", "ct")
        )
        return f"[{name}]\nSeed = {record['seed'].hex()}\nSS = {record['ss'].hex()}\n{digests}\n"

    names = ["eFrodoKEM-640-SHAKE", "FrodoKEM-976-AES"]
    assert list(verify("".join(section(name, records(name)[1]) for name in names)).sets) == names
    [mismatch] = verify(section(NAME, records()[0] | {"ct": b""})).mismatches
    assert mismatch.field == "ct"
    assert mismatch.line == 6


# What format version 1 wrote. It must verify in every later release.
DIGEST_V1 = """# FrodoKEM-640-AES

digest_version = 1
records = 1
master_seed = {master}
sha256_rsp = a38a0dbd211618dbbd57369d0de8960073e05f735fcea6a53ba1c98d859e5ebf
shake128 = {shake}
"""
JSON_V1 = """{"algorithm": "FrodoKEM", "schema": "frodolab_vectors_schema_v1.json", "formatVersion": 1, "notes": {},
"testGroups": [{"type": "sample", "parameterSet": "FrodoKEM-640-AES", "tests": [
{"tcId": 1, "function": "sample", "comment": "", "flags": [], "r": "0000ffff", "e": "0000f4ff", "result": "valid"}]}],
"numberOfTests": 1}"""


def test_format_version_1_verifies():
    shake = hashlib.shake_128(b"".join(records()[0][key] for key in ("pk", "sk", "ct", "ss"))).hexdigest(32)
    digest = DIGEST_V1.format(master=bytes(range(48)).hex(), shake=shake)
    assert verify(digest).ok
    assert not verify(digest.replace("records = 1", "records = 2")).ok
    assert verify(JSON_V1).ok
