"""A command that stops early leaves no earlier report, and clears nothing but its own."""

import signal

import pytest

from portfarm import cli, output
from support.sources import write_tree


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)


@pytest.mark.parametrize(
    "line",
    [
        "run absent --record",
        "run absent --baseline-from absent",
        "test absent --lanes hip-emo",
        "test absent --plan absent --shard a",
        "test damaged.tar.gz",
        "build --plan absent",
        "merge absent --plan absent --record",
        "baseline absent",
        "assess absent",
    ],
)
def test_no_mistake_leaves_an_old_green(tmp_path, line):
    write_tree(tmp_path, {"out/results.json": "green", "out/junit.xml": "green", "damaged.tar.gz": "x"})
    assert cli.main([*line.split(), "--out=out"]) in (2, 3)
    assert [path.name for path in (tmp_path / "out").iterdir()] == [output.FILES]


def test_history_is_not_kept_where_it_would_be_cleared(tmp_path, capsys):
    write_tree(tmp_path, {"out/portfarm-files/past/runs/a.zip": "kept"})
    assert cli.main(["run", "--out=out", "--history=out/portfarm-files/past"]) == 2
    assert "which every run clears" in capsys.readouterr().err
    assert (tmp_path / "out/portfarm-files/past/runs/a.zip").exists()


@pytest.mark.parametrize(
    "link",
    ["portfarm-files", "portfarm-files/ports", "portfarm-files/.lock", "portfarm-files/pytest.log", "results.json"],
)
def test_a_link_that_came_with_a_checkout_is_not_followed(tmp_path, link):
    mine = write_tree(tmp_path / "mine", {"folder/file": "kept"})
    path = tmp_path / "out" / link
    path.parent.mkdir(parents=True)
    path.symlink_to(mine / "folder/file" if "." in link else mine)
    with output.claim(tmp_path / "out"):
        assert not path.is_symlink()
    assert [each.name for each in mine.rglob("*")] == ["folder", "file"]
    assert (mine / "folder/file").read_text() == "kept"
