"""Translating a file of kernels, and launching the translations on the model of Ascend C."""

import io
import re
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from portfarm.executors.base import Environment
from portfarm.targets.ascend.translate import Refusal, Translation, translate
from support.ascend import AscendWorkbench

DRIVER = Path(__file__).parents[1] / "ascend_kernels" / "driver.cpp"
_INCLUDE = re.compile(r"^#(?:include|define|ifdef|endif).*\n", re.MULTILINE)


def translations(env: Environment, folder: Path, text: str) -> dict[str, Translation | Refusal]:
    for name in ("source", "scratch"):
        (folder / name).mkdir()
    (folder / "source/kernels.cu").write_text(text)
    return {each.kernel.name: each for each in translate(env, folder / "source", "kernels.cu", (), folder / "scratch")}


@dataclass(frozen=True)
class Same:
    """An earlier argument, again."""

    index: int


@dataclass(frozen=True)
class Launched:
    refusal: str
    arrays: list[np.ndarray]
    """Each array argument afterwards."""
    reference: list[np.ndarray]
    work: dict


class Library:
    """All the translations of a file in one program, which is quicker to build than one for each."""

    def __init__(self, env: Environment, folder: Path, text: str) -> None:
        self.outcomes = translations(env, folder, text)
        self._kernels = [each for each in self.outcomes.values() if isinstance(each, Translation)]
        texts = [text for each in self._kernels for text in (each.source, each.reference)]
        head = max(("".join(_INCLUDE.findall(each.source)) for each in self._kernels), key=len)
        parts = (f"namespace n{at} {{\n{_INCLUDE.sub('', text)}}}\n" for at, text in enumerate(texts))
        names = [each.kernel.name for each in self._kernels]
        table = "".join(f"{{n{2 * at}::launch_{n}, n{2 * at + 1}::reference_{n}}}," for at, n in enumerate(names))
        kinds = f"decltype(&n0::launch_{names[0]}) launch; decltype(&n1::reference_{names[0]}) reference;"
        whole = f"#include <vector>\n{head}{''.join(parts)}const struct {{ {kinds} }} kKernels[] = {{{table}}};\n"
        self._bench = AscendWorkbench(env, folder, {"all.asc": whole + DRIVER.read_text()})
        self._bench.compile("-O0", "-Wall", "-Wextra", "-Werror", "all.asc")

    def launch(self, name: str, grid, block, *arguments) -> Launched:
        """An array is passed as a pointer to memory of exactly its size, None as null, and numbers as 32 bits."""
        outcome = self.outcomes[name]
        assert isinstance(outcome, Translation), outcome
        shape = [size for sizes in (grid, block) for size in (*np.atleast_1d(sizes), 1, 1)[:3]]
        job = struct.pack("8I", self._kernels.index(outcome), *shape, len(arguments))
        for argument in arguments:
            data = b"" if isinstance(argument, Same) else _bytes(argument)
            kind = 2 + argument.index if isinstance(argument, Same) else isinstance(argument, np.ndarray | None)
            job += struct.pack("2I", kind, len(data)) + data
        (self._bench.folder / "jobs").write_bytes(job)
        ran = self._bench.run("./main", threads=1)
        assert (ran.exit_code, ran.events("fault")) == (0, []), ran.output
        results = io.BytesIO((self._bench.folder / "results").read_bytes())

        def piece() -> bytes:
            return results.read(*struct.unpack("I", results.read(4)))

        refusal, given = piece().decode(), [each for each in arguments if isinstance(each, np.ndarray)]
        pairs = [[np.frombuffer(piece(), each.dtype).reshape(each.shape) for _ in range(2)] for each in given]
        return Launched(refusal, [pair[0] for pair in pairs], [pair[1] for pair in pairs], ran.work)

    def expect(self, name: str, grid, block, *arguments, gives: dict[int, np.ndarray], within: float = 1e-6):
        """`gives` has the outputs, by their place among the arrays. The other arrays must stay as they are."""
        launched = self.launch(name, grid, block, *arguments)
        assert launched.refusal == ""
        for at, before in enumerate(each for each in arguments if isinstance(each, np.ndarray)):
            for arrays, side in ((launched.arrays, "model"), (launched.reference, "reference")):
                right = np.broadcast_to(gives.get(at, before), before.shape)
                slack = within if at in gives and before.dtype.kind == "f" else 0
                np.testing.assert_allclose(arrays[at], right, slack, slack, err_msg=f"{name}, on the {side}")
        return launched


def _bytes(argument) -> bytes:
    if isinstance(argument, np.ndarray | np.generic):
        return argument.tobytes()
    if isinstance(argument, int | float):
        return struct.pack("i" if isinstance(argument, int) else "f", argument)
    return argument or b""
