import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from portfarm.targets.nvcc.driver import hip_flags, to_nvcc
from portfarm.targets.nvcc.driver.options import INPUT, OptionError, parse
from portfarm.targets.nvcc.driver.settings import Settings


def line(text):
    return parse(shlex.split(text))


def device_flags(text):
    return " ".join(hip_flags.for_device_source(line(text), "gfx942"))


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("-Ia -I b -I=c --include-path d,e --include-path=f", "include-path", list("abcdef")),
        ("""-DA=1 -D B,C '-DD="x,y"' '-DE=f(a\\,b)'""", "define-macro", ["A=1", "B", "C", 'D="x,y"', "E=f(a,b)"]),
        ("-Xcompiler '-Wall -O2' -Xcompiler=-fPIC,-g", "compiler-options", ["-Wall", "-O2", "-fPIC", "-g"]),
        ("-lm -l z -lineinfo -lib -link -lto", "library", ["m", "z"]),
        ("-gencode arch=compute_80,code=sm_80 -o x -odir y -t 4 -O3 a.cu -x cu b.o", INPUT, ["a.cu", "b.o"]),
    ],
)
def test_every_spelling_of_an_option(text, name, values):
    assert line(text).values(name) == values


def test_options_files_are_read_in_place(tmp_path):
    (tmp_path / "rsp").write_text('-I"a b" x.o\n')
    assert line(f"w.o --options-file {tmp_path}/rsp y.o").values(INPUT, "include-path") == ["w.o", "a b", "x.o", "y.o"]


def test_an_option_that_lacks_its_value():
    with pytest.raises(OptionError, match="argument expected after '-o'"):
        line("a.cu -o")


WORDS = st.sampled_from(["-I", "-Ix", "-o", "-c", "-arch=sm_60", "-D", "a.cu", "-Wall", "-Xcompiler", "-O2", "=", ","])


@given(st.lists(WORDS))
def test_no_word_is_lost_or_moved(words):
    words = [*words, "last.cu"]
    assert [word for option in parse(words).options for word in option.words] == words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-arch sm_35 -gencode=arch=compute_60,code=sm_60 -O2 a.cu", "-O2 a.cu -arch=sm_90"),
        ("-arch=sm_90a a.cu", "a.cu -arch=sm_90a"),
        ("-gencode arch=compute_90a,code=sm_90a a.cu", "a.cu -gencode=arch=compute_90a,code=[sm_90a,compute_90a]"),
        ("--version", "--version"),
    ],
)
def test_the_real_nvcc_builds_for_the_lanes_architecture(text, expected):
    assert " ".join(to_nvcc.arguments(line(text), Settings("nvcc", "sm_90"))) == expected


def test_fast_maths_keeps_nan_and_the_order_of_sums_on_the_device():
    assert "-ffast-math" not in device_flags("--use_fast_math")
    assert "-fgpu-approx-transcendentals -fgpu-flush-denormals-to-zero" in device_flags("-use_fast_math")
    assert "denormals" not in device_flags("--use_fast_math -ftz=false")
    assert "-Xarch_host -ffast-math" in device_flags("-Xcompiler -ffast-math")
    assert "-ffp-contract=off" in device_flags("--fmad false")


def test_device_code_is_always_optimised_and_warnings_are_never_errors():
    flags = device_flags("-G -Werror all-warnings -Xcompiler -Wall,-Werror")
    assert "-O3 -Xarch_host -O0" in flags
    assert "-Wall" in flags
    assert "-Werror" not in flags


@pytest.mark.parametrize(("text", "flag"), [("", "gnu++17"), ("-std=c++11", "c++17"), ("--std c++20", "c++20")])
def test_the_standard_is_at_least_what_rocm_needs(text, flag):
    assert f"-std={flag} " in device_flags(text)


def test_libraries_follow_the_files_and_linker_options_keep_their_place():
    parsed = line("-lm a.cu -Xlinker --whole-archive b.a -Xlinker --no-whole-archive -Xcompiler -fopenmp,-Wall -Ld")
    expected = "0.o -Xlinker --whole-archive b.a -Xlinker --no-whole-archive -fopenmp -Ld -lm"
    assert " ".join(hip_flags.for_link(parsed, {"a.cu": "0.o"})) == expected
