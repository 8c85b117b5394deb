"""Records and values in the forms that people have. Expected values come from the numpy implementation in `mutants`."""

import base64
import bz2
import gzip
import io
import itertools
import json
import lzma
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
from helpers import cli, flip, kat_file, kat_records, slow_unless
from mutants import Correct, mutant, signed

import frodolab
from frodolab import vectors

NAME = "FrodoKEM-640-AES"


def own_record(number=0, kem=None):
    kem, rng = kem or Correct(), np.random.default_rng(number)
    coins, more = (rng.bytes(kem.p.length(f"{operation} coins")) for operation in ("keygen", "encaps"))
    pk, sk = kem.keygen(coins)
    ct, ss = kem.encaps(pk, more)
    pieces = {"s": coins[:16], "seedSE": coins[16:-16], "z": coins[-16:], "mu": more[:16], "salt": more[16:]}
    return pieces | {"pk": pk, "sk": sk, "ct": ct, "ss": ss, "keygenCoins": coins, "encapsCoins": more}


OWN = own_record()


def lines(names, record=OWN, form="{} = {}\n", **changes):
    return "".join(form.format(name, (record | changes)[name].hex()) for name in names.split())


def verify(content, *arguments, **options):
    return vectors.verify(io.BytesIO(content.encode() if isinstance(content, str) else content), *arguments, **options)


def diff(text, *arguments, **options):
    return vectors.diff(NAME, io.BytesIO(text.encode()), *arguments, **options)


CHOICES = [
    "sk ct ss",
    "pk sk ct ss",
    "mu salt pk ct ss",
    "s seedSE z pk sk mu salt ct ss",
    "keygenCoins encapsCoins ct ss",
]


@pytest.mark.parametrize("names", CHOICES)
def test_what_cannot_be_derived_is_an_input(names):
    text = lines(names) + lines(names, own_record(1))
    assert verify(text).ok
    assert verify(text).sets == {NAME: 2}
    assert str(diff(text)).splitlines()[-1].startswith("OK")


@pytest.mark.parametrize("names", [slow_unless(names == CHOICES[-1], names) for names in CHOICES])
def test_no_changed_value_passes(names):
    for name in names.split():
        text = lines(names, **{name: flip(OWN[name], 8 * len(OWN[name]) - 1)})
        assert not verify(text).ok, name
        assert not diff(text).ok, name


@pytest.mark.parametrize("name", ["eFrodoKEM-640-AES", "Round1-2017-FrodoKEM-640-AES"])
@pytest.mark.slow
def test_any_choice_of_right_values_beside_their_inputs_agrees(name, rng):
    traced = vectors.trace(name, seed=bytes(48))
    values = {f"{key}.{each}": value for key in traced for each, value in traced[key].items() if value and each != "A"}
    for inputs, headed in itertools.product([("keygen.coins", "encaps.coins"), ("decaps.sk", "decaps.ct")], [0, 1] * 4):
        derivable = [each for each in values if "coins" in inputs[0] or each.startswith(("decaps", "encaps"))]
        chosen = {*inputs, "decaps.ss", *rng.choice(derivable, 3)}
        text = "".join(
            f"{each if headed else each[7:]} = {value.hex() if isinstance(value, bytes) else value}\n"
            for each, value in values.items()
            if each in chosen
        )
        assert vectors.diff(name, io.BytesIO(text.encode())).ok, chosen


def test_without_coins_it_says_what_went_unchecked_and_tests_the_key_pair():
    assert "went unchecked how S, E" in str(verify("seed = <unspecified>\n" + lines("pk sk ct ss")))
    [mismatch] = verify(lines("sk ct ss", sk=flip(OWN["sk"], 8 * 9632 + 7))).mismatches
    assert mismatch.field == "sk"
    assert mismatch.cause == "sk is not a valid key of this parameter set"
    assert verify(lines("pk sk ct", ct=flip(OWN["ct"], 14))).mismatches[0].place == "B'[0,0]"
    with pytest.raises(frodolab.InputError, match="cannot be recomputed"):
        verify(lines("pk ct ss"))
    with pytest.raises(frodolab.InputError, match="ss cannot be recomputed"):
        diff(lines("pk ct ss"))


def test_a_rejection_and_a_key_that_is_given_once():
    ct = flip(OWN["ct"], 14)
    result = verify(lines("sk ct ss") + lines("ct ss", ct=ct, ss=Correct().decaps(OWN["sk"], ct)))
    assert result.ok
    assert result.records == 2
    assert "ct is invalid" in str(result)
    assert "must reject" in verify(lines("sk ct ss", ct=ct)).mismatches[0].cause


PRINTED = {
    "python": repr,
    "bytearray": lambda b: repr(bytearray(b)),
    "hexlify": lambda b: repr(b.hex().encode()),
    "rust": lambda b: str(list(b)),
    "rust hex": lambda b: "[" + ", ".join(f"{x:x}" for x in b) + "]",
    "rust pretty": lambda b: "[\n" + "".join(f"    0x{x:x},\n" for x in b) + "]",
    "go": lambda b: "[" + " ".join(map(str, b)) + "]",
    "go syntax": lambda b: "[]byte{" + ", ".join(map(hex, b)) + "}",
    "go json": lambda b: f'"{base64.b64encode(b).decode()}"',
    "java": lambda b: str(np.frombuffer(b, np.int8).tolist()),
    "numpy": lambda b: str(np.frombuffer(b, np.uint8)),
    "numpy repr": lambda b: repr(np.frombuffer(b, np.uint8)),
    "numpy items": lambda b: str(list(np.frombuffer(b, np.uint8))),
    "colons": lambda b: ":".join(f"{x:x}" for x in b),
    "wrapped colons": lambda b: "\n  " + ":\n  ".join(b[i : i + 15].hex(":") for i in range(0, len(b), 15)),
    "signed char": lambda b: " ".join(f"{x % 2**32:02x}" for x in np.frombuffer(b, np.int8).tolist()),
    "c string": lambda b: '"' + "".join(f"\\x{x:02x}" for x in b) + '";',
    "dashes": lambda b: b.hex("-").upper(),
}


@pytest.mark.parametrize("style", PRINTED)
def test_bytes_as_languages_print_them(style):
    def dump(**changes):
        values = OWN | changes
        return lines("pk mu salt") + "".join(f"{name} = {PRINTED[style](values[name])}\n" for name in ("ct", "ss"))

    assert diff(dump()).agreed[-1] == "encaps.ss"
    assert diff(dump(ss=flip(OWN["ss"], 29))).place == "byte 3"
    assert diff(dump(ct=flip(OWN["ct"], 8 * 9751))).place == "salt[31]"


@pytest.mark.parametrize("printed", [str, repr, lambda m: str(m.tolist()).replace(",", ""), lambda m: str(m.ravel())])
def test_matrices_as_numpy_and_go_print_them(printed):
    ST = signed(OWN["sk"][9632:-16]).reshape(8, 640).astype(np.int16)
    assert diff(lines("keygenCoins") + f"S^T = {printed(ST)}").ok
    ST[7, 638] += 1
    assert diff(lines("keygenCoins") + f"S^T = {printed(ST)}").place == "ST[7,638]"


@pytest.mark.parametrize(
    "line",
    [
        "ss (16 bytes) = {}",
        "ss[16] = {}",
        "Shared Secret : {}",
        "shared_secret={}",
        "12:00:01 DEBUG: ss = {}",
        "[decaps] ss -> {}",
        "ss {}",
        "ss\n\n{}",
        "# ss\n{}",
        "ss_enc: {}",
        "static const uint8_t ss[CRYPTO_BYTES] = /* hex */ {};",
        'let ss: [u8; 16] = hex!("{}");',
        "{{'mu': '" + OWN["mu"].hex() + "', 'ss': '{}'}}",
    ],
)
def test_no_way_of_labelling_lets_a_wrong_value_pass(line):
    start = lines("sk ct")
    assert diff(start + line.format(OWN["ss"].hex())).agreed[-1].endswith(".ss")
    assert diff(start + line.format(bytes(16).hex())).name == "ss"


def test_it_never_says_ok_over_what_it_skipped():
    good = lines("sk ct ss")
    for skipped in ("tmp = 00112233445566778899", "some words\n1 2 3 4 5 6 7 8"):
        assert "OK" not in str(diff(good + skipped))
        assert diff(good + skipped).skipped
        assert not diff(good + skipped)
    for unreadable in ("k = [B@1b6d3586", "my ss = " + "00" * 16, "d = 00", f"mu = {OWN['mu'].hex()}\n\n2026"):
        with pytest.raises(frodolab.InputError, match="line 4"):
            diff(good + unreadable)
    assert diff(good + "my ss = " + "00" * 16, fields="my ss=ss").name == "ss"
    assert not diff(good + "tmp = 00112233445566778899", fields="tmp=-").skipped


def test_json_of_any_shape():
    tagged = {name: {"algorithm": NAME, "value": OWN[name].hex()} for name in ("sk", "ct", "ss")}
    listed = [{"publicKey": list(each["pk"]), "secretKey": list(each["sk"])} for each in (OWN, own_record(1))]
    assert diff(json.dumps(tagged)).ok
    assert diff(f"```json\n// from my tests\n{json.dumps(tagged)}\n```\n").ok
    assert verify(json.dumps(listed)).ok
    assert verify(json.dumps(listed)).records == 2


def test_bare_lines_as_pqm4_prints_them():
    text = "=" * 26 + "\n" + "".join(lines("pk sk ct ss ss", each, "{1}\n") for each in (OWN, own_record(1))) + "#\n"
    assert verify(text).ok
    assert verify(text).records == 2
    assert [mismatch.line for mismatch in verify(text[:-35] + "00" * 16).mismatches] == [11]


@pytest.mark.parametrize(("bits", "order"), [(16, "big"), (32, "little"), (192, "big")])
def test_words_without_labels(bits, order):
    size, step = bits // 8, 1 if order == "big" else -1
    words = [
        OWN[name][i : i + size].ljust(size, b"\0")
        for name in ("ct", "sk", "ss")
        for i in range(0, len(OWN[name]), size)
    ]
    text = "".join(f"{word[::step].hex()}\n" for word in words)
    options = {"fields": "ct,sk,ss", "word_bits": bits, "byte_order": order}
    assert verify(text, NAME, **options).ok
    assert diff(text, **options).ok
    with pytest.raises(frodolab.InputError, match="not a whole number"):
        diff(text + text[: 2 * size], **options)


def zipped(content):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in {"kat/a.rsp": content, "README": b"pk = ?", "__MACOSX/._a.rsp": b"\0"}.items():
            archive.writestr(name, data)
    return stream.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_containers_have_the_limits_of_a_plain_file(pack):
    packed = pack(lines("sk ct ss").encode())
    assert verify(packed).ok
    with pytest.raises(frodolab.InputError, match="damaged or truncated"):
        verify(packed[: len(packed) // 2])
    with pytest.raises(frodolab.InputError, match="longer than 1,048,576"):
        verify(pack(b"pk = " + b"A" * 2**21))


def low_bits_first(self, entries):
    return np.packbits(entries.reshape(-1, 1) >> np.arange(15) & 1, bitorder="little").tobytes()


def storing(change):
    def keygen(self, coins):
        pk, sk = Correct.keygen(self, coins)
        return pk, change(sk)

    return {"keygen": keygen}


@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ({"pack": low_bits_first}, "order of bits"),
        (storing(lambda sk: sk[:9632] + Correct().pack(signed(sk[9632:-16])) + sk[-16:]), "through Pack"),
        (storing(lambda sk: sk[:-16]), "wrong length"),
    ],
)
def test_a_wrong_length_or_order_is_a_mismatch_with_a_cause(methods, cause):
    kem = mutant("", params=Correct().p, **methods)()
    assert cause in verify(kat_file(NAME, kat_records(kem, 1))).mismatches[0].cause


@pytest.mark.slow
def test_keys_in_every_form(tmp_path):
    name = "FrodoKEM-976-AES"
    [record] = kat_records(mutant("", name, params=frodolab.params.lookup(name))(), 1)
    vectors.generate(name, tmp_path / "keys", format="der")
    vectors.generate("id-kem-frodokem976-aes", tmp_path / "key.pem")
    der = (tmp_path / "keys/0-sk.der").read_bytes()
    assert der == bytes.fromhex("30827a57020100300a060828818c710202070504827a4404827a40") + record["sk"]
    coins = frodolab.reference.DRBG(record["seed"]).random_bytes(88)
    pem = (tmp_path / "key.pem").read_text().replace("\n", "\r\n")
    for content in (record["sk"], record["sk"].hex().encode(), der, pem.encode("utf-16"), coins, coins.hex().encode()):
        (tmp_path / "sk").write_bytes(content)
        options = ["--operation", "decaps", "--sk", f"@{tmp_path}/sk", "--ct", f"@{tmp_path}/keys/0-ct.bin"]
        printed = cli("vectors", "diff", name, "-", *options, input=f"ss = {record['ss'].hex()}").stdout
        assert "OK: decaps.ss" in printed
    assert vectors.verify(tmp_path / "key.pem").sets == vectors.verify(tmp_path / "keys/0-sk.der").sets == {name: 1}
    with pytest.raises(frodolab.InputError, match=f"got the sk of {name}"):
        vectors.trace("FrodoKEM-976-SHAKE", "decaps", sk=der)
    with pytest.raises(frodolab.InputError, match="damaged or truncated"):
        verify(der[:-9])
    assert "no identifier" in cli("vectors", "generate", NAME, "--format", "pem", status=2).stderr


def test_files_for_wycheproof(tmp_path):
    vectors.generate(NAME, tmp_path / "out", format="wycheproof", suite=["kat", "lengths", "encode"])
    files = list((tmp_path / "out").iterdir())
    assert len(files) == 4
    for path in files:
        document = json.loads(path.read_text())
        [group] = document.pop("testGroups")
        assert document.keys() == {"algorithm", "schema", "header", "notes", "numberOfTests"}
        assert all(note.keys() == {"bugType", "description"} for note in document["notes"].values())
        assert group["source"].keys() == {"name", "version"}
        assert vectors.verify(path).ok


def test_a_terminated_generate_leaves_nothing(tmp_path):
    command = [sys.executable, "-m", "frodolab", "vectors", "generate", NAME, "--count", "20000", "--out", "kat.rsp"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while not any(path.stat().st_size for path in tmp_path.iterdir()):
            assert process.poll() is None
            time.sleep(0.05)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []
