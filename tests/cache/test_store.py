"""The files of the cache."""

import os
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from rpsym.cache import store as module
from rpsym.cache.memory import Memory
from rpsym.cache.store import Store, users_store


def files(folder):
    return [each for each in folder.rglob("*") if each.is_file()]


def test_an_entry_is_for_the_same_options_and_the_same_code(tmp_path, monkeypatch):
    Store(tmp_path, (0, 1.0)).put("key", b"data")
    assert Store(tmp_path, (0, 1.0)).get("key") == b"data"
    assert Store(tmp_path, (0, 2.0)).get("key") is None
    monkeypatch.setattr(sys, "version", "another")
    assert Store(tmp_path, (0, 1.0)).get("key") is None


def test_the_version_follows_the_code(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "__file__", str(tmp_path / "cache" / "store.py"))
    versions = set()
    for text in ("x = 1", "x = 2"):
        (tmp_path / "rules.py").write_text(text)
        versions.add(module._version())
    assert len(versions) == 2


def test_a_damaged_entry_is_missing(tmp_path):
    store = Store(tmp_path, ())
    store.put("other", b"other data")
    other = files(tmp_path)[0].read_bytes()
    store.put("key", b"some data" * 20)
    [file] = [each for each in files(tmp_path) if each.read_bytes() != other]
    whole = file.read_bytes()
    flipped = (whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in range(len(whole)))
    for damaged in (b"", whole[:-1], other, *flipped):
        file.write_bytes(damaged)
        assert store.get("key") in (None, b"some data" * 20)
    file.unlink()
    file.mkdir()
    store.put("key", b"data")
    assert store.get("key") is None


class Planted:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


def test_an_entry_runs_no_code_and_is_replaced_if_it_makes_no_sense(tmp_path):
    store = Store(tmp_path, ())
    for data in (pickle.dumps(Planted(tmp_path / "ran")), b"nonsense", pickle.dumps(7), pickle.dumps([b"x", None])):
        store.put("key", data)
        assert Memory(store).recalled("key", [], lambda: "fresh", lambda found: True) == "fresh"
        assert Memory(store).recalled("key", [], lambda: "again", lambda found: True) == "fresh"
    assert not (tmp_path / "ran").exists()


def test_it_keeps_to_its_room_and_keeps_what_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_FOLDERS", 1)
    store, chance = Store(tmp_path, (), room=40_000), random.Random(0)
    monkeypatch.setattr(store, "_file", lambda key: tmp_path / "00" / key)
    store.put("used", b"data")
    for number in range(30):
        store.put(str(number), chance.randbytes(5000))
        os.utime(tmp_path / "00" / str(number), (number, number))
    assert 30_000 < sum(each.stat().st_size for each in files(tmp_path)) <= 40_000
    assert store.get("used") and store.get("29") and not store.get("0")


def test_a_reader_never_sees_half_of_a_write(tmp_path):
    store, values = Store(tmp_path, ()), [random.Random(seed).randbytes(50_000) for seed in range(4)]
    store.put("key", values[0])

    def use(value):
        return all(store.put("key", value) or store.get("key") in values for _ in range(15))

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(use, values))


@pytest.mark.skipif(sys.platform != "linux", reason="the folder is named by XDG_CACHE_HOME")
def test_a_folder_that_a_stranger_could_write_to_is_not_used(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", "beside")
    users_store(())
    assert not (tmp_path / "beside").exists()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert users_store(()) and (tmp_path / "rpsym").stat().st_mode & 0o777 == 0o700
    (tmp_path / "rpsym").chmod(0o777)
    assert users_store(()) is None
