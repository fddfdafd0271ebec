import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import portfarm
from portfarm import resources
from portfarm.errors import UsageError
from portfarm.files import digest
from portfarm.incremental.keys import content_of, key_of
from portfarm.incremental.store import FOLDER, Store, chosen_store
from portfarm.load.selection import select_files
from support.sources import write_tree

KEY, OTHER = digest("one"), digest("other")


@dataclass(frozen=True)
class Note:
    text: str


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / FOLDER, 1 << 20)


@pytest.fixture
def files(tmp_path):
    return write_tree(tmp_path / "files", {"a": "first", "deep/b": "second"})


def test_files_come_back_with_their_modes_and_links_which_are_not_followed(store, files, tmp_path):
    (tmp_path / "private").write_text("not for the cache")
    (files / "link").symlink_to(tmp_path / "private")
    (files / "a").chmod(0o755)
    (files / "empty").mkdir()
    store.put(KEY, Note("\udcff\n"), files)
    assert store.get(KEY, Note, tmp_path / "back") == Note("\udcff\n")
    assert content_of(tmp_path / "back") == content_of(files)
    assert b"not for the cache" not in (store.folder / KEY).read_bytes()
    assert store.get(OTHER, Note, tmp_path / "none") is None


@settings(max_examples=40)
@given(st.floats(0, 1, exclude_max=True), st.sampled_from(["flip", "cut", "grow"]))
def test_any_damage_is_a_miss_that_leaves_no_files(tmp_path_factory, where, how):
    folder = tmp_path_factory.mktemp("damage")
    store = Store(folder / FOLDER, 1 << 20)
    store.put(KEY, Note("whole"), write_tree(folder / "files", {"a": "x" * 9000}))
    data = (store.folder / KEY).read_bytes()
    at = int(where * len(data))
    tails = {"flip": bytes([data[at] ^ 1]) + data[at + 1 :], "cut": b"", "grow": b"\0" + data[at:]}
    (store.folder / KEY).write_bytes(data[:at] + tails[how])
    assert store.get(KEY, Note, folder / "back") is None
    assert not (folder / "back").exists()
    store.put(KEY, Note("again"))
    assert store.record(KEY, Note) == Note("again")


def test_an_entry_under_another_key_is_damaged(store, capsys):
    store.put(KEY, Note("one"))
    (store.folder / KEY).rename(store.folder / OTHER)
    assert store.record(OTHER, Note) is None
    assert "will be made again" in capsys.readouterr().err


def test_what_was_used_longest_ago_goes_first_and_nothing_else_is_touched(store):
    keys = [digest(str(number)) for number in range(30)]
    for number, key in enumerate(keys):
        store.put(key, Note("x" * 100_000))
        os.utime(store.folder / key, (number, number))
        assert store.record(keys[0], Note)
    abandoned, in_progress, foreign = (
        store.folder / name for name in (f"{'a' * 32}.partial", f"{'b' * 32}.partial", "notes.txt")
    )
    for file in (abandoned, in_progress, foreign):
        file.touch()
    for file in (abandoned, foreign):
        os.utime(file, (0, 0))
    store.trim()
    assert [key for key in keys if (store.folder / key).exists()] == [keys[0], *keys[-9:]]
    assert sum(file.stat().st_size for file in store.folder.iterdir()) <= store.limit
    assert [file.exists() for file in (abandoned, in_progress, foreign)] == [False, True, True]


def test_an_entry_that_would_take_over_half_of_the_room_is_not_kept(store, files):
    (files / "large").write_bytes(bytes(store.limit // 2))
    store.put(KEY, Note("large"), files)
    assert [file.name for file in store.folder.iterdir()] == ["CACHEDIR.TAG"]


def test_writers_readers_and_trimmers_at_once_see_whole_entries_or_none(tmp_path, capsys):
    def use(number):
        store = Store(tmp_path / FOLDER, 100_000)
        text = str(number) * 20_000
        files, hits = write_tree(tmp_path / f"in{number}", {"file": text}), 0
        for turn in range(30):
            key, back = digest(str(turn % 4)), tmp_path / f"out{number}-{turn}"
            store.put(key, Note(text[0]), files)
            if note := store.get(key, Note, back):
                assert (back / "file").read_text() == note.text * 20_000
                hits += 1
        return hits

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(use, range(4)))
    assert not capsys.readouterr().err


def test_a_folder_that_cannot_be_written_costs_one_warning(tmp_path, capsys):
    (tmp_path / "file").touch()
    store = Store(tmp_path / "file" / FOLDER, 1 << 20)
    for _ in range(2):
        store.put(KEY, Note("lost"))
        assert store.record(KEY, Note) is None
    store.trim()
    assert capsys.readouterr().err.count("cannot keep work") == 1


def test_a_cache_inside_a_project_is_not_its_source(files):
    Store(files / ".cache" / FOLDER, 1 << 20).put(KEY, Note("kept"))
    assert select_files(files, files, ()) == [files / "a", files / "deep/b"]


def test_the_size_is_read_from_the_environment(monkeypatch):
    for text, limit in {"": 5 << 30, "500M": 500 << 20, "1.5 GiB": 3 << 29, "2kb": 2048, "9": 9, "0": None}.items():
        monkeypatch.setenv("PORTFARM_CACHE_SIZE", text)
        assert getattr(chosen_store(), "limit", None) == limit
    for text in ("-1", "lots", "5X", "9" * 400):
        monkeypatch.setenv("PORTFARM_CACHE_SIZE", text)
        with pytest.raises(UsageError, match="PORTFARM_CACHE_SIZE: expected a size"):
            chosen_store()


def test_a_path_counts_by_its_content_and_not_by_its_place_or_time(files, tmp_path, monkeypatch):
    copy = Path(shutil.copytree(files, tmp_path / "elsewhere/files"))
    os.utime(copy / "a", (1, 1))
    assert key_of(copy) == key_of(files)
    keys = {key_of(copy)}
    changes = (
        lambda: (copy / "a").write_text("frist"),
        lambda: (copy / "a").chmod(0o755),
        lambda: (copy / "a").rename(copy / "deep/a"),
        lambda: (copy / "link").symlink_to("deep"),
        lambda: monkeypatch.setenv("PORTFARM_EXECUTOR", "elsewhere"),
    )
    for change in changes:
        change()
        keys.add(key_of(copy))
    assert len(keys) == len(changes) + 1


def test_every_key_holds_portfarms_own_files_and_its_packages(tmp_path):
    package = tmp_path / "pipeline/portfarm"
    shutil.copytree(Path(portfarm.__file__).parent, package)
    for name in ("suites", "images"):
        shutil.copytree(resources.folder(name), tmp_path / name)

    def key():
        script = "from portfarm.incremental.keys import key_of; print(key_of())"
        return subprocess.check_output([sys.executable, "-c", script], env={"PYTHONPATH": str(package.parent)})

    keys = {key(), key()}
    assert len(keys) == 1
    changed = ("compare/numbers.py", "emulator/native/abi.h", "../../suites/conftest.py", "../numpy-9.dist-info")
    for name in changed:
        with (package / name).open("a") as stream:
            stream.write("\n")
        keys.add(key())
    assert len(keys) == len(changed) + 1
