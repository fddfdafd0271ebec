"""Device code leaves the host's files and launches become calls, with no toolchain."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portfarm.targets.ascend.convert.functions import DeviceCode
from portfarm.targets.ascend.convert.rewrite import Binding, rewrite
from portfarm.targets.hip.source.tree import SourceTree

LAUNCH = "portfarm::Launch(g, b)"
STUB = "portfarm::launch(PORTFARM_THIS_KERNEL"
GONE = "{ PORTFARM_DEVICE_CODE; }"
REWRITTEN = {
    "a::b<T, (1 > 0)>::k<U><<<g, b>>>(x);": f"({LAUNCH}, a::b<T, (1 > 0)>::k<U>(x));",
    "return ::k<<<g, b>>>();": f"return ({LAUNCH}, ::k());",
    "if (c) (*p)<<<g, b>>>(x);": f"if (c) ({LAUNCH}, (*p)(x));",
    "else this->all[i]<<<g, b>>>(x);": f"else ({LAUNCH}, this->all[i](x));",
    "pick(1)<<<g, b>>>(x);": f"({LAUNCH}, pick(1)(x));",
    "#define GO(n) n##_k<<<g, b>>>(x)": f"#define GO(n) ({LAUNCH}, n##_k(x))",
    "#define GO(k) (k)<<<g, b>>>": f"#define GO(k) {LAUNCH}, (k)",
    '// k<<<g, b>>>()\nputs("k<<<g, b>>>()");': None,
    "__global__ void k(void) { a; }": f"__global__ void k(void) {{ {STUB}); }}",
    "__global__ void k(const T, unsigned long, ns::T, P<1, 2> p = {}, float (*r)[4]) { a; }": (
        "__global__ void k(const T portfarm_0, unsigned long portfarm_1, ns::T portfarm_2, P<1, 2> p = {}, "
        f"float (*r)[4]) {{ {STUB}, portfarm_0, portfarm_1, portfarm_2, p, r); }}"
    ),
    "template <class... A> __global__ void k(A... a) { b; }": (
        f"template <class... A> __global__ void k(A... a) {{ {STUB}, a...); }}"
    ),
    "__global__ void k(int n); __device__ int table[2] = {1, 2}; __device__ int other{3};": None,
    "struct S { __device__ S() : a{1}, b(2) { c; } };": f"struct S {{ __device__ S() : a{{1}}, b(2) {GONE} }};",
    "__device__ S& operator=(S s) { c; }": f"__device__ S& operator=(S s) {GONE}",
    "__device__ __host__ int f() { return 1; } constexpr __device__ int g() { return 2; }": None,
    "#define HD __host__ __device__\nHD int f() { return 1; }": None,
    "auto f = [=] __device__(int i) { x[i] = 1; };": None,
}


def converted(folder, text):
    (folder / "main.cu").write_bytes(text.encode())
    tree = SourceTree(folder)
    rewrite(tree, DeviceCode(tree), lambda _: Binding())
    return (folder / "main.cu").read_bytes().decode()


@pytest.mark.parametrize("text", REWRITTEN)
def test_forms(tmp_path, text):
    assert converted(tmp_path, text) == (REWRITTEN[text] or text)


def test_two_heads_may_share_a_body(tmp_path):
    text = "#if A\n__global__ void k(int a) {\n#else\n__global__ void k(int b) {\n#endif\n  threadIdx;\n}\nint after;\n"
    lines = converted(tmp_path, text).splitlines()
    assert lines[1].endswith(f"{STUB}, a); }}")
    assert lines[3].endswith(f"{STUB}, b); }}")
    assert lines[4:] == ["#endif", "", "", "int after;"]


PIECES = [
    "__global__ void k ( float * x , int n ) { x [ threadIdx . x ] = '}' ; { n ++ ; } }",
    "template < class T > __device__ T f ( T x ) { return x + threadIdx . x ; }",
    "void h ( ) { ns :: k < float > <<< dim3 ( 1 , 2 ) , 3 >>> ( x , 4 ) ; }",
    "__global__ void j ( ) { \n#pragma unroll\n threadIdx ; \n#if X\n { \n#else\n { \n#endif\n } }",
]
GAPS = st.sampled_from([" ", "\n", "\r\n", " /* } <<< \n */ ", " // {\n"])


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4), st.data())
def test_lines_keep_their_numbers_however_the_code_is_spaced(tmp_path_factory, pieces, data):
    text = ""
    for number, piece in enumerate(pieces):
        for index, part in enumerate(piece.split("\n")):
            text += f"\n{part}\n" if index % 2 else "".join(word + data.draw(GAPS) for word in part.split())
        text += f"\nint mark{number};\n"
    result = converted(tmp_path_factory.mktemp("spaced"), text)
    marks = [[(n, line) for n, line in enumerate(each.split("\n")) if "mark" in line] for each in (text, result)]
    assert marks[0] == marks[1]
    assert "threadIdx" not in result
    assert ">>>" not in result
