import dataclasses
import hashlib
import io
import json
import shutil
import subprocess

import jsonschema
import pytest
from helpers import cli, kat_file, kat_records
from official import OFFICIAL

from frodolab import params, reference, vectors
from frodolab.vectors.formats import rsp_format

NAME = "FrodoKEM-640-AES"


def generated(name=NAME, **options):
    stream = io.BytesIO()
    vectors.generate(name, stream, **options)
    return stream.getvalue()


@pytest.mark.parametrize("name", OFFICIAL)
def test_the_default_is_the_official_file(name):
    assert hashlib.sha256(cli("vectors", "generate", name).stdout_bytes).hexdigest() == OFFICIAL[name].sha256


def test_a_seed_of_ones_own_and_the_request_file():
    seed = bytes(range(1, 49))
    master = reference.DRBG(seed)
    seeds = [master.random_bytes(48).hex().upper() for _ in range(2)]
    request = "".join(f"count = {i}\nseed = {s}\npk =\nsk =\nct =\nss =\n\n" for i, s in enumerate(seeds))
    assert cli("vectors", "generate", NAME, "--format", "req", "--count", 2, "--seed", seed.hex()).stdout == request
    answers = generated(count=2, seed=seed)
    assert seeds[1].encode() in answers
    assert vectors.verify(io.BytesIO(answers)).records == 2


def test_the_digest_covers_every_record():
    [record] = kat_records(reference.KEM(NAME), 1)
    text = generated(format="digest", count=1).decode()
    assert f"sha256_rsp = {hashlib.sha256(kat_file(NAME, [record])).hexdigest()}" in text
    assert hashlib.shake_128(b"".join(record[key] for key in ("pk", "sk", "ct", "ss"))).hexdigest(32) in text
    assert OFFICIAL[NAME].sha256 in generated(format="digest").decode()


@pytest.mark.parametrize("name", ["FrodoKEM-640-AES", "eFrodoKEM-976-SHAKE"])
@pytest.mark.slow
def test_json_meets_its_schema_and_verifies(name):
    content = generated(name, suite="all")
    document, schema = json.loads(content), json.loads(cli("vectors", "schema").stdout)
    jsonschema.validate(document, schema)
    tests = [test for group in document["testGroups"] for test in group["tests"]]
    assert [test["tcId"] for test in tests] == list(range(1, document["numberOfTests"] + 1))
    assert {flag for test in tests for flag in test["flags"]} == set(document["notes"])
    result = vectors.verify(io.BytesIO(content))
    assert result.ok
    assert result.sets == {name: len(tests)}
    assert result.notes == []
    del tests[0]["ss"]
    with pytest.raises(jsonschema.ValidationError, match="'ss' is a required"):
        jsonschema.validate(document, schema)


def test_a_file_appears_only_when_complete_and_is_not_replaced_unasked(tmp_path, monkeypatch):
    out = tmp_path / "kat.rsp"

    def interrupted(*_):
        yield "# a start\n"
        assert not out.exists()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(rsp_format, "rsp", interrupted)
        cli("vectors", "generate", NAME, "--out", out, status=130)
    assert list(tmp_path.iterdir()) == []
    for _ in range(2):
        cli("vectors", "generate", NAME, "--count", 1, "--out", out)
    assert "--overwrite" in cli("vectors", "generate", NAME, "--count", 2, "--out", out, status=2).stderr
    assert hashlib.sha256(out.read_bytes()).hexdigest() == OFFICIAL[NAME].sha256_first_record
    cli("vectors", "generate", NAME, "--count", 2, "--out", out, "--overwrite")
    assert vectors.verify(out).records == 2
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "jsn"], "Did you mean 'json'"),
        (["--suite", "reject"], "Did you mean 'rejection'"),
        (["--suite", "pack", "--format", "rsp"], "only the kat suite"),
        (["--suite", "pack", "--count", "2"], "kat suite"),
        (["--count", "0"], "count must be"),
        (["--seed", "00"], "48 bytes, got 1"),
        (["--seed", "0g"], "hex digits"),
        (["--format", "mem"], "--out"),
        (["--format", "mem", "--out", "x", "--word-bits", "12"], "multiple of 8"),
        (["--out", "."], "is a folder"),
    ],
)
def test_bad_options(options, message):
    result = cli("vectors", "generate", NAME, *options, status=2)
    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("bits", "order", "expected"), [(8, "big", "01 00 00"), (24, "little", "000001"), (64, "big", "01" + "0" * 14)]
)
def test_the_order_of_bytes_in_a_memory_word(tmp_path, bits, order, expected):
    vectors.generate(NAME, tmp_path, format="mem", suite="encode", word_bits=bits, byte_order=order)
    case = (tmp_path / "encode_mu.mem").read_text().split("only the lowest bit\n")[1]
    assert " ".join(case.split()).startswith(expected)


C_PROGRAM = """
#include <stdio.h>
#include "first.h"
#include "second.h"
static void show(frodolab_bytes b) { for (size_t i = 0; i < b.length; i++) printf("%02x", b.data[i]); puts(""); }
int main(void) {
    for (int i = 0; i < FRODOKEM_640_AES_DECAPS_COUNT; i++) {
        show(frodokem_640_aes_decaps[i].ct);
        if (frodokem_640_aes_decaps[i].valid) show(frodokem_640_aes_decaps[i].ss);
    }
    show(efrodokem_976_shake_kem[0].ss);
}
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_headers_compile_and_hold_the_vectors(tmp_path):
    vectors.generate(NAME, tmp_path / "first.h", suite="all")
    vectors.generate("eFrodoKEM-976-SHAKE", tmp_path / "second.h", count=1)
    (tmp_path / "main.c").write_text(C_PROGRAM)
    subprocess.run(["gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "main.c"], cwd=tmp_path, check=True)
    cases = [case for case in vectors.cases(NAME, "all") if case.function == "decaps"]
    expected = [value.hex() for case in cases for value in (case.inputs["ct"], *case.outputs.values())]
    last = next(vectors.cases("eFrodoKEM-976-SHAKE")).outputs["ss"].hex()
    assert subprocess.check_output([tmp_path / "a.out"], text=True).splitlines() == [*expected, last]


BENCH = """
module bench;
  `include "vectors.vh"
  reg [WORD_BITS-1:0] ct [0:KEM_CT_WORDS-1];
  reg [31:0] length [0:KEM_CASES-1];
  integer c, i, start = 0;
  initial begin
    $readmemh("kem_ct.mem", ct);
    $readmemh("kem_ct_length.mem", length);
    for (c = 0; c < KEM_CASES; c = c + 1) begin
      for (i = 0; i < length[c]; i = i + 1) $write("%02x", ct[start + 8*i / WORD_BITS][8*i % WORD_BITS +: 8]);
      $display("");
      start = start + (8*length[c] + WORD_BITS - 1) / WORD_BITS;
    end
  end
endmodule
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")
@pytest.mark.parametrize("bits", [8, 32, 128])
def test_memory_files_load_in_icarus(tmp_path, bits):
    folder = tmp_path / "vectors"
    cli("vectors", "generate", NAME, "--format", "mem", "--count", 2, "--word-bits", bits, "--out", folder)
    (folder / "bench.v").write_text(BENCH)
    subprocess.run(["iverilog", "bench.v"], cwd=folder, check=True)
    printed = subprocess.check_output(["vvp", "a.out"], cwd=folder, text=True).split()
    assert printed == [record["ct"].hex() for record in kat_records(reference.KEM(NAME), 2)]


def test_cases_keep_their_own_copy_of_the_seed():
    seed = bytearray(range(48))
    cases = vectors.cases("FrodoKEM-640-AES", count=1, seed=seed)
    seed[0] ^= 1
    assert next(cases).inputs["seed"] == reference.DRBG().random_bytes(48)


def test_a_set_of_any_name_heads_its_file():
    mine = dataclasses.replace(params.lookup("FrodoKEM-640-AES"), name="mine")
    assert list(rsp_format.rsp(mine, [])) == ["# mine\n\n"]
