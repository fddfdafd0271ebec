"""Whatever an archive holds, nothing is written outside its folder."""

import io
import os
import re
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from portfarm.archives import ArchiveError, unpack_tar, unpack_zip
from portfarm.files import stays_in, walk
from support.command_line import REPOSITORY
from support.sources import write_tree

FILE, FOLDER, LINK, HARD, PIPE = tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE


def tar_at(path, members):
    with tarfile.open(path, "w") as tar:
        for kind, name, link in members:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname, entry.mode, entry.mtime = kind, link, 0o6777, 1000
            entry.size = 3 * (kind == FILE)
            tar.addfile(entry, io.BytesIO(b"new"))
    return path


def test_files_and_links_come_back_with_no_special_mode(tmp_path):
    members = [(FOLDER, ".", ""), (FILE, "./a/b", ""), (HARD, "c", "./a/b"), (LINK, "a/d", "../c"), (FOLDER, "e", "")]
    unpack_tar(tar_at(tmp_path / "tar", members), tmp_path / "out")
    assert [(tmp_path / "out" / name).read_text() for name in ("a/b", "c", "a/d")] == ["new"] * 3
    status = (tmp_path / "out/c").stat()
    assert (status.st_mode & 0o7777, status.st_mtime, (tmp_path / "out/e").is_dir()) == (0o755, 1000, True)


_PATHS = st.lists(st.sampled_from(["a", "b", ".", "..", "mine", "file", "TOP"]), min_size=1, max_size=3).map("/".join)


@given(st.lists(st.tuples(st.sampled_from([FILE, FOLDER, LINK, LINK, HARD, PIPE]), _PATHS, _PATHS), max_size=4))
def test_any_members_unpack_inside_or_are_refused(members):
    with tempfile.TemporaryDirectory() as name:
        top = Path(name, "1/2/3")
        write_tree(top, {"mine/file": "old"})
        placed = [(kind, *(each.replace("TOP", str(top)) for each in names)) for kind, *names in members]
        try:
            unpack_tar(tar_at(top / "tar", placed), top / "out")
        except ArchiveError:
            pass
        else:
            assert all(stays_in(top / "out" / file, top / "out") for file in walk(top / "out"))
        outside = [file for file in walk(Path(name)) if not file.is_relative_to("1/2/3/out")]
        assert [file.name for file in outside] == ["file", "tar"]
        assert ((top / "mine/file").read_text(), (top / "mine/file").stat().st_nlink) == ("old", 1)


def test_a_chain_of_links_longer_than_any_path_does_not_count_as_inside(tmp_path):
    (tmp_path / "out").mkdir()
    long, short = "d" * 250, "/".join(["s"] * 17)
    for depth in range(17):
        here = tmp_path.joinpath("out", *["s"] * depth)
        (here / long).mkdir()
        (here / "s").symlink_to(long)
    (tmp_path / "out" / short / "up").symlink_to("../" * 18)
    assert os.path.samefile(tmp_path / "out" / short / "up", tmp_path)
    assert not stays_in(tmp_path / "out" / short / "up", tmp_path / "out")


def test_what_is_past_a_limit_is_refused_before_it_is_written(tmp_path):
    entry = tarfile.TarInfo("vast")
    entry.size = 1 << 40
    (tmp_path / "tar").write_bytes(entry.tobuf())
    with pytest.raises(ArchiveError, match="over the limit of 256 GiB"):
        unpack_tar(tmp_path / "tar", tmp_path / "out")
    for name, complaint in [("a/" * 500 + "b", "nested more than 400 deep"), ("../a", "outside the destination")]:
        with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
            archive.writestr(name, "")
        with pytest.raises(ArchiveError, match=complaint):
            unpack_zip(tmp_path / "zip", tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


def test_nothing_leans_on_the_filters_that_debians_python_lacks():
    sources = (REPOSITORY / "pipeline").rglob("*.py")
    assert not [file for file in sources if re.search(r"\.extractall\(|unpack_archive\(", file.read_text())]
