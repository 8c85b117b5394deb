import pytest

from frodolab import InputError, params

# As draft-smyslov-lamps-frodokem-certificates numbers them.
ISO_ORDER = [f"{e}FrodoKEM-{n}-{a}" for a in ("SHAKE", "AES") for e in ("", "e") for n in (976, 1344)]


@pytest.mark.parametrize(("number", "name"), list(enumerate(ISO_ORDER, 1)))
def test_an_iso_identifier_or_its_name_selects_a_set(number, name):
    iso_name = "id-kem-" + name.lower().replace("-", "", 1)
    assert params.lookup(f"1.0.18033.2.2.7.{number}").name == params.lookup(iso_name).name == name


def test_iso_has_no_set_of_640():
    with pytest.raises(InputError, match="no set of n = 640"):
        params.lookup("id-kem-frodokem640-aes")
