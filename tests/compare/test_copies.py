"""Where a port's copies to the host part from the original's, and what a correct port may do differently."""

import numpy as np
import pytest

from portfarm.compare.copies import agreement, first_parting

REALS = np.random.default_rng(1).normal(size=512)
FLOATS = REALS.astype(np.float32)
COUNTS = np.arange(512, dtype=np.int32)


def changed(values, value):
    copy = values.copy()
    copy[7] = value
    return copy


@pytest.fixture
def parting(tmp_path):
    def compare(before, after, cut=None):
        for name, copies in (("original", before), ("port", after)):
            records = (
                f"{values.nbytes} {values.nbytes} {launch} {kernel}\n".encode() + values.tobytes()
                for launch, (kernel, values) in enumerate(copies, 1)
            )
            (tmp_path / name).write_bytes(b"".join(records)[:cut])
        return first_parting(tmp_path / "original", tmp_path / "port")

    return compare


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (FLOATS, FLOATS * np.float32(1.00001)),
        (REALS, REALS * (1 + 1e-9)),
        (REALS.astype(np.float16), (REALS * 1.001).astype(np.float16)),
        (COUNTS, COUNTS[::-1]),
        (COUNTS * 200, np.roll(COUNTS * 200, 3)),
        (changed(FLOATS, np.nan), changed(FLOATS, np.nan)[::-1]),
        (np.array([0x7F0012345600, 5], np.uint64), np.array([0x7FAB12340000, 5], np.uint64)),
        (COUNTS, COUNTS[:100]),
    ],
)
def test_rounding_order_addresses_and_other_sizes_do_not_part(parting, expected, actual):
    assert parting([("k", expected)], [("k", actual)]) is None


@pytest.mark.parametrize(
    ("expected", "actual", "told", "damning"),
    [
        (COUNTS, changed(COUNTS, -1), "1 of 512 values sampled as int32, first 7 against -1", False),
        (FLOATS, changed(FLOATS, 9), "as float32", False),
        (REALS, changed(REALS, 9), "1 of 512 values sampled as float64", False),
        (FLOATS, changed(FLOATS, np.nan), "has 1 NaN", True),
        (REALS, changed(REALS, np.nan), "has 1 NaN", True),
        (COUNTS, np.where(COUNTS < 480, COUNTS, 0x5A5A5A5A), "memory that nothing wrote", True),
        (COUNTS, changed(COUNTS, 0x5A5A5A5A), "differs", False),
        (COUNTS * 0, changed(COUNTS * 0, -1), "differs", False),
    ],
)
def test_only_nan_and_unwritten_memory_are_damning(parting, expected, actual, told, damning):
    found = parting([("k", expected)], [("k", actual)])
    assert (told in found.message, found.damning) == (True, damning), found


def test_the_first_kernel_is_named_whatever_the_libraries_copy_and_the_types_are_called(parting):
    before = [("a", COUNTS), ("cub", COUNTS[:1]), ("_Z1bP6float4", FLOATS), ("c", FLOATS)]
    after = [("a", COUNTS), ("_Z1bP15HIP_vector_typeIfLj4EE", FLOATS * 2), ("c", changed(FLOATS, np.nan))]
    found = parting(before, after)
    assert found.message.startswith("it parts from the original after b (launch 2), copy 2 to the host, of 2,048 bytes")
    assert (found.damning, "; and after c (launch 3)" in found.message) == (True, True)


@pytest.mark.parametrize("cut", [0, 5, 100, 2070])
def test_a_file_that_is_cut_short_counts_as_far_as_it_is_whole(parting, cut):
    assert parting([("a", COUNTS), ("b", COUNTS)], [("a", COUNTS), ("b", COUNTS + 1)], cut) is None


def record(digest=1, kind="written", sample=b"abcd"):
    return f"4 {len(sample)} 1 k {digest} {kind}\n".encode() + sample


@pytest.mark.parametrize(
    ("original", "port", "agrees"),
    [
        (record() + record(2, "other"), None, True),
        (record(kind="visible", sample=b""), None, True),
        (record(), record(2), False),
        (record() + record(2), record(2) + record(), False),
        (record() + record(), record(), False),
        (record(), record() + record(), False),
        (b"", None, False),
        (record(kind="other"), None, False),
        (record(sample=b"ZZZZ"), None, False),
        (record() + b"cut\n", None, False),
        (record(), record() + b"cut\n", False),
        (record() + record()[:-1], None, False),
        (b"4 4 1 k\nabcd", None, False),
    ],
)
def test_only_a_whole_and_equal_record_with_a_kernels_result_agrees(tmp_path, original, port, agrees):
    (tmp_path / "original").write_bytes(original)
    (tmp_path / "port").write_bytes(original if port is None else port)
    assert bool(agreement(tmp_path / "original", tmp_path / "port", "cuda-emu")) == agrees
