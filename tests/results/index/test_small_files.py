"""The data folder's small files, damaged in ways that leave them JSON."""

import pytest

from arena.errors import UsageError
from arena.results.index.finals import FINALS, read_finals
from arena.results.index.losses import LogLosses, read_losses
from arena.results.index.manifest import MANIFEST, read_manifest
from arena.results.log.files import VOIDS
from tests.fuzz.site import SMALL_FILES, folder

CUP = SMALL_FILES[FINALS].decode()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"seeds":[1,3]', '"seeds":[13,3]'),
        ('"seeds":[1,3]', '"seeds":[1,2]'),
        ('"wins":[0,1]', '"wins":[1,0]'),
        ('"shown":[3]', '"shown":[9]'),
        ('"shown":[3]', '"shown":[3,3]'),
        ('"shown":[3]', '"shown":[]'),
        ('"number":1', '"number":5'),
        ('"bye":true', '"bye":false'),
        ('"round":2', '"round":3'),
        ('"name":"cy"', '"name":"ANN"'),
        (',{"name":"cy"}', ""),
        ('"knockout":true', '"knockout":false'),
        ("1767225600", "1e308"),
        ("1767225602.15", "-1e12"),
    ],
)
def test_a_final_that_contradicts_itself_is_left_out_and_the_others_are_kept(tmp_path, old, new):
    damaged, whole = CUP.replace(old, new, 1), CUP.replace("cup", "plate")
    (tmp_path / FINALS).write_text(f"{damaged[:-1]},{whole[1:]}", encoding="utf-8")
    assert list(read_finals(tmp_path)) == ["plate"]


def test_nesting_without_end_is_damage_like_any_other(tmp_path):
    for name in (FINALS, MANIFEST, "losses.json"):
        (tmp_path / name).write_bytes(b'{"a":{"b":' + b"[" * 100_000)
    assert read_finals(tmp_path) == {}
    assert read_losses(tmp_path / "losses.json") == LogLosses()
    with pytest.raises(UsageError, match="writes it anew"):
        read_manifest(tmp_path)


@pytest.mark.parametrize("key", [b"move_ms", b"bank_ms"])
def test_a_clock_too_large_for_a_float_breaks_no_page(key):
    text = SMALL_FILES[MANIFEST].replace(key + b'":', key + b'":' + b"9" * 400, 1)
    assert set(folder(MANIFEST.encode() + b"\n" + text)) == {200}


def test_a_season_that_has_lost_its_chances_is_still_shown():
    assert set(folder(VOIDS.encode() + b"\n" + SMALL_FILES[VOIDS].replace(b'"chance":0.5,', b""))) == {200}
