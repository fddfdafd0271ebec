"""Generated kernels that read and overwrite their own stores. Each must be refused, or give what running it gives."""

import os
from random import Random

import numpy as np
import pytest

from portfarm.targets.ascend.translate import Translation
from support.translated import Library

SEEDS = range(int(os.environ.get("PORTFARM_SEEDS", "1")))
KERNELS = 24
# Each thread has a row of its own, of 2 * n + 2 elements, so that there is no race. The texts are both C and Python.
OUTSIDE = ("0", "1", "n", "n - 1", "2 * n + 1")
INSIDE = ("k",) * 6 + ("k + 1", "k + n", "2 * k", "2 * k + 1", "n - k", "0")
RANGES = ((0, "n", 1),) * 4 + ((1, "n", 1), (0, "n", 2), (0, "2", 1), (0, "i", 1))


class Writer:
    def __init__(self, random):
        self.random, self.c, self.python = random, "", ""

    def element(self, arrays, inside):
        return f"{self.random.choice(arrays)}[{self.random.choice(INSIDE if inside else OUTSIDE)}]"

    def value(self, inside):
        a, b = (self.random.choice([self.element("xxyz", inside)] * 3 + ["s", "t", "2", "i"]) for _ in "ab")
        return self.random.choice([a, f"{a} + {b}", f"{a} - {b}", f"fmaxf({a}, {b})"])

    def test(self, inside):
        on_index = ["k > 0", "k != 1", "k < i", "k % 2 == 0"] if inside else ["i > 0", "i == 1", "n > 3"]
        return self.random.choice([*on_index, f"{self.element('xy', inside)} > 0"])

    def statement(self, depth, inside):
        kind, indent = self.random.random(), "    " * depth
        if kind < 0.6 and not inside and depth < 3:
            first, end, step = self.random.choice(RANGES)
            self.block(
                f"for (int k = {first}; k < {end}; k += {step})", f"for k in range({first}, {end}, {step})", depth
            )
        elif kind > 0.85 and depth < 3:
            test = self.test(inside)
            self.block(f"if ({test})", f"if {test}", depth, inside)
        else:
            target = self.random.choice([self.element("yyz", inside)] * 3 + ["s", "t"])
            text = f"{target} {self.random.choice(['=', '+='] + ['+='] * 3 * (len(target) == 1))} {self.value(inside)}"
            self.c, self.python = f"{self.c}{text};\n", f"{self.python}{indent}{text}\n"

    def block(self, c, python, depth, inside=True):
        self.c, self.python = f"{self.c}{c} {{\n", f"{self.python}{'    ' * depth}{python}:\n"
        for _ in range(self.random.choice([1, 1, 2])):
            self.statement(depth + 1, inside)
        self.c += "}\n"


def kernel(random, name):
    writer = Writer(random)
    for _ in range(random.choice([1, 2, 2, 3])):
        writer.statement(1, False)
    head = f"__global__ void {name}(float* x, float* y, float* z, float* w, int n) {{ float s = 0, t = 1;"
    rows = "int i = blockIdx.x * blockDim.x + threadIdx.x, at = i * (2 * n + 2); x += at, y += at, z += at;"
    scope = {"fmaxf": max}
    exec(f"def thread(x, y, z, i, n):\n    s, t = 0, 1\n{writer.python}    return s + t", scope)
    return f"{head}\n{rows}\n{writer.c}w[i] = s + t; }}\n", scope["thread"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_translation_gives_what_running_in_order_gives(rocm, tmp_path, seed):
    random, numbers = Random(seed), np.random.default_rng(seed)
    kernels = {f"k{at}": kernel(random, f"k{at}") for at in range(KERNELS)}
    library, served = Library(rocm, tmp_path, "".join(text for text, _ in kernels.values())), 0
    for name, (text, thread) in kernels.items():
        assert "Portfarm's bug" not in getattr(library.outcomes[name], "reason", ""), text
        for n in (3, 70) if isinstance(library.outcomes[name], Translation) else ():
            x, y, z = numbers.integers(-5, 6, (3, 4, 2 * n + 2)).astype("f4")
            launched = library.launch(name, 2, 2, x, y, z, np.ones(4, "f4"), n)
            if launched.refusal:
                continue
            sums = [thread(x[i], y[i], z[i], i, n) for i in range(4)]
            for arrays in (launched.reference, launched.arrays):
                assert all(map(np.array_equal, arrays, (x, y, z, sums))), f"{n=}\n{text}"
            served += 1
    assert served > KERNELS // 8
