"""The manifest's `operators`, their expressions, and the inputs that they stand for."""

import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from portfarm.errors import UsageError
from portfarm.load.manifest import read_manifest
from portfarm.operators import expressions, formulas, tensors
from portfarm.operators.dtypes import DTYPES
from portfarm.operators.expressions import ExpressionError
from portfarm.operators.trials import Launch, fingerprint, trials, usual_shapes
from support.command_line import REPOSITORY
from support.operators import DOUBLE, case_from, manifest_of
from support.sources import write_tree

ARITHMETIC = st.recursive(
    st.sampled_from(["n", "3", "17", "0", "2.5"]),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "//", "%", "/", "<"]), inner),
    max_leaves=8,
)

TRITON = {"language": "triton", "source": "k.py", "kernel": "twice", "launch": "<<<n>>>"}


@given(ARITHMETIC, st.integers(1, 99))
def test_arithmetic_is_pythons(text, n):
    try:
        wanted = eval(text, {"n": n})
    except ZeroDivisionError:
        with pytest.raises(ExpressionError, match=r"by zero|modulo"):
            expressions.evaluate(text, {"n": n})
    else:
        assert expressions.evaluate(text, {"n": n}) == wanted


@given(st.text("nx019 ()[],.:+-*/<>=@_'ifelsminax", max_size=20))
def test_any_text_gives_a_value_or_a_clear_error(text):
    try:
        formulas.work_out({"y": text}, {"n": 3, "x": np.ones((2, 3))})
    except ExpressionError as error:
        assert str(error)  # noqa: PT017


@pytest.mark.parametrize(
    "text",
    [
        "open('f', 'w')",
        "n.__class__",
        "np.exp(x)",
        "[n for n in x]",
        "(lambda: 1)()",
        "9**9**9",
        "(1, 2) * 10**12",
        "x[:, None] * x",
        "x[:, None] @ x[None, :]",
        "x[None, :][0 * arange(n)]",
        "tril(x)",
        "exp(x, x)",
        "-" * 1900 + "1",
    ],
)
def test_a_formula_cannot_run_code_or_take_the_machine(text):
    with pytest.raises(ExpressionError):
        formulas.work_out({"y": text}, {"n": 100_000, "x": np.ones(100_000)})


def test_the_manual_lists_every_function():
    assert set(formulas.FUNCTIONS) <= set(re.findall(r"\w+", (REPOSITORY / "docs/operators.md").read_text()))


def test_short_and_full_forms_mean_the_same(tmp_path):
    short = {"n": "int", "a": "half = n / 2", "x": "bf16[n, 8] nz as uint4 from -n to 2", "y": "inout float[1] = 0"}
    full = {
        "n": {"dtype": "int32"},
        "a": {"dtype": "float16", "value": "n / 2"},
        "x": {"dtype": "bfloat16", "shape": ["n", 8], "layout": "nz", "as": "uint4", "range": ["-n", 2]},
        "y": {"dtype": "float32", "shape": 1, "role": "inout", "value": 0},
    }
    one = case_from(tmp_path, args=short, launch="<<<dim3(cdiv(n, 8), 2), (8, 4), 4 * n>>>").operator
    other = case_from(tmp_path, args=full, launch={"grid": ["cdiv(n", "8)", 2], "block": [8, 4], "shared": "4 * n"})
    assert one.arguments == other.operator.arguments
    assert fingerprint(one, "cuda") == fingerprint(other.operator, "cuda")
    assert [trial.sizes["n"] for trial in trials(one)] == [1, 33, 5000]
    assert trials(one)[1].launch(one.implementation) == Launch((5, 2, 1), (8, 4, 1), 132)


def test_each_dtype_makes_a_case(tmp_path):
    generic = {"dtypes": ["half", "float32"], "args": {"x": "T[n]", "y": "out T[n]"}}
    write_tree(tmp_path, {"portfarm.yaml": manifest_of(generic), "k.cu": ""})
    cases = read_manifest(tmp_path / "portfarm.yaml").operators
    assert [(case.name, case.family, case.operator.arguments[0].dtype) for case in cases] == [
        ("double[float16]", "double", "float16"),
        ("double[float32]", "double", "float32"),
    ]


@pytest.mark.parametrize("count", range(1, 7))
def test_the_usual_shapes_have_1_odd_unaligned_and_large(count):
    rows = [list(sizes.values()) for sizes in usual_shapes("abcdef"[:count])]
    assert [1] * count in rows
    assert all(any(row[axis] > 64 and row[axis] % 2 for row in rows) for axis in range(count))
    assert 1 << 18 <= max(map(math.prod, rows)) <= 1 << 21


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"source": "gone.cu"}, "source: there is no file 'gone.cu'"),
        ({"launch": "<<<n / 32, 32>>>"}, "launch: 'n / 32' gives 0.03125, not a whole number; divide with //"),
        ({"launch": "<<<n // 32, 32>>>"}, "gives 0, and must be at least 1, at n=1"),
        ({"launch": "<<<1, n>>>"}, "5,000 threads"),
        ({"launch": "<<<cdiv(m, 2), 1>>>"}, "'m' is not known here"),
        ({"launch": "1, 2"}, "is not like <<<GRID, BLOCK>>>"),
        ({"launch": None}, "needs a `launch`"),
        ({"args": {"x": "float32[n]"}}, "args: has no output"),
        ({"args": DOUBLE["args"] | {"x": "flaot32[n]"}}, "args.x.dtype: 'flaot32' is not a type; did you mean"),
        ({"args": DOUBLE["args"] | {"a": "float32"}}, "args.a: is not a size, so it needs a value"),
        ({"args": DOUBLE["args"] | {"a": "int8 = n"}}, "args.a: 5000 does not fit in int8"),
        ({"args": DOUBLE["args"] | {"in": "int8 = 1"}}, "'in' cannot be a name"),
        ({"args": DOUBLE["args"] | {"x": "T[n]"}}, "needs `dtypes`"),
        ({"args": DOUBLE["args"] | {"x": "float32[n] nz"}}, "at least two axes"),
        ({"args": DOUBLE["args"] | {"x": "float32[n] from 2 to 1"}}, "the lower first"),
        ({"args": DOUBLE["args"] | {"x": {"dtype": "int8", "shap": "n"}}}, "did you mean 'shape'"),
        ({"args": DOUBLE["args"] | {"y": "out float32[n] = 0"}}, "is `inout`"),
        ({"args": DOUBLE["args"] | {"x": "float32[n, n, n]"}}, "MiB in all"),
        ({"dtypes": "float16"}, "no argument has the type T"),
        ({"shapes": [{"n": 1}, {"m": 2}]}, "the same sizes"),
        ({"shapes": {"n": 0}}, "greater than or equal to 1"),
        ({"reference": {"z": "x"}}, "gives nothing for the output `y`"),
        ({"reference": {"y": "y"}}, "reference.y: 'y' is not known here"),
        ({"reference": {"y": "exq(x)"}}, "did you mean 'exp'"),
        ({"reference": "../r.py:f"}, "must be FILE.py:FUNCTION"),
        ({"name": "a b"}, "letters, digits"),
        ({"launch": "<<<n>>>"}, "a grid and a block"),
        ({"source": "k.py"}, "needs `language: triton` or `tilelang`"),
        ({"constants": {"BLOCK": 8}}, "are for Triton and TileLang"),
        (TRITON | {"launch": "<<<n, 32>>>"}, "a grid alone"),
        (TRITON | {"language": "tilelang"}, "takes no `launch`"),
        (TRITON | {"constants": {"BLOCK": "next_pow2(m)"}}, "constants.BLOCK: 'm' is not known here"),
        (TRITON | {"constants": {"KIND": "T"}}, "constants.KIND: 'T' is not known here"),
        (TRITON | {"args": DOUBLE["args"] | {"f": {"literal": "nullptr"}}}, "args.f: goes to k.py"),
        ({"ports": {"hip": TRITON | {"args": ["x", "z"]}}}, "ports.hip.args: the operator has no argument 'z'"),
        ({"ports": {"hip": TRITON | {"launch": "<<<BLOCK>>>"}}}, "ports.hip.launch: 'BLOCK' is not known here"),
        ({"ports": {"hip": TRITON | {"constant": {}}}}, "did you mean 'constants'"),
        ({"ports": {"cuda": TRITON}}, "hip"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, changes, said):
    with pytest.raises(UsageError, match=r"portfarm.yaml:\d+: operators\[0\].*" + re.escape(said)):
        case_from(tmp_path, **changes)


def test_only_what_decides_the_outputs_changes_the_fingerprint(tmp_path):
    def of(**changes):
        return fingerprint(case_from(tmp_path, **changes).operator, "cuda")

    assert of() == of(name="other", rtol=0.1, reference={"y": "x + x"}, shapes={"n": [1, 33, 5000]})
    wider = DOUBLE["args"] | {"x": "float32[n] from 0 to 9"}
    others = [
        of(seed=1),
        of(kernel="k"),
        of(launch="<<<n, 1>>>"),
        of(args=wider),
        of(options="-DA"),
        of(reference=None),
    ]
    assert len({of(), *others}) == len(others) + 1


def test_the_generator_is_splitmix64():
    """Its first outputs from the seed 0. Recorded baselines depend on them."""
    assert tensors._splitmix(0, 2).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize("dtype", DTYPES)
def test_inputs_fill_their_range_and_differ_by_name(tmp_path, dtype):
    low, high = (0, 1) if dtype == "bool" else (3, 9) if dtype.startswith("u") else (-3, 9)
    args = dict.fromkeys("xz", f"{dtype}[n] from {low} to {high}") | {"y": f"out {dtype}[n]"}
    trial = trials(case_from(tmp_path, args=args).operator)[-1]
    x, z, y = (tensors.decode(tensors.initial(trial, value), dtype) for value in trial.values)
    assert (round(x.min()), round(x.max())) == (low, high)
    assert abs(x.mean() - (low + high) / 2) < 0.2
    assert (x != z).mean() > 0.4
    assert np.isnan(y).all() == DTYPES[dtype].is_float


def test_bfloat16_rounds_ties_to_even():
    numbers = np.array([1 + 2**-8, 1 + 3 * 2**-8, -1 - 2**-8 - 2**-20, np.inf, 3.4e38])
    assert tensors.decode(tensors.encode(numbers, "bfloat16"), "bfloat16").tolist() == [
        *(1, 1 + 2**-6, -1 - 2**-7, np.inf, np.inf)
    ]


@pytest.mark.parametrize(("dtype", "width"), [("float16", 16), ("float32", 8), ("int8", 32)])
def test_fractal_nz_puts_each_element_at_its_offset(tmp_path, dtype, width):
    args = {"x": f"{dtype}[n, 37] nz", "y": "out float32[1]"}
    (trial,) = trials(case_from(tmp_path, args=args, shapes={"n": 19}).operator)
    value = trial.values[0]
    plain, stored = tensors.initial(trial, value), tensors.stored(trial, value)
    row, column = np.indices(plain.shape)
    assert (stored[column // width * 32 * width + row * width + column % width] == plain).all()
    assert np.count_nonzero(stored) == np.count_nonzero(plain)
    assert (tensors.logical(value, stored) == plain.ravel()).all()
