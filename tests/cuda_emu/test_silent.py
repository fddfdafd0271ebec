"""Programs that print no result, judged by what comes back from the device."""

from pathlib import Path

from support.command_line import portfarm


def test_only_when_asked_do_the_very_same_bytes_pass_a_port(tmp_path):
    built = tmp_path / "built"
    assert portfarm("build", Path(__file__).parent / "silent", "--lanes", "cuda-emu,hip-emu", out=built).code == 0
    test = ("test", built, "--lanes", "hip-emu")

    usual = portfarm(*test, "--case", "main[way=copy,drift=0]", out=tmp_path / "usual")
    assert usual.result()["status"] == "unverified", usual.output

    exact = portfarm(*test, "--checks", "default,exact-copies", out=tmp_path / "exact")
    assert exact.statuses(lane="hip-emu") == {
        "main[way=copy,drift=0]": "passed",
        "main[way=managed,drift=0]": "passed",
        "main[way=shared,drift=0]": "passed",
        "main[way=kept,drift=0]": "unverified",
        "main[way=copy,drift=1]": "unverified",
        "main[way=managed,drift=1]": "unverified",
    }, exact.output
    assert "all 400,000 bytes are the same" in exact.result(case="main[way=copy,drift=0]")["message"]
