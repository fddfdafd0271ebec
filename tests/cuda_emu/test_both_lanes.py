"""What the two emulated lanes have in common beyond kernels: BLAS, and several devices."""

from pathlib import Path

from support.command_line import portfarm

LANES = ("cuda-emu", "hip-emu")


def test_blas_agrees_with_loops_and_several_devices_work(tmp_path):
    published = portfarm("run", Path(__file__).parent / "both_lanes", "--lanes", ",".join(LANES), out=tmp_path)

    assert published.statuses(lane="hip-emu") == {"blas": "passed", "devices": "passed"}, published.output
    for lane, prefix in zip(LANES, ("cublas", "hipblas"), strict=True):
        blas, devices = (published.result(lane=lane, case=name) for name in ("blas", "devices"))
        assert [line.rpartition(" ")[2] for line in published.text(blas["stdout"]).splitlines()] == ["PASS"] * 19
        assert f"{prefix}Sgemm" in blas["kernels_launched"]
        assert published.text(devices["stdout"]).splitlines() == [
            "count = 2, current = 1, owner = 1, reaches = 1",
            "enabled = 1 1, sums = 3 100",
        ]
