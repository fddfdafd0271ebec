import functools
from collections.abc import Callable

import pytest

from support.ascend import PROGRAMS, AscendWorkbench


@pytest.fixture(scope="session")
def built(rocm, tmp_path_factory) -> Callable[[str], AscendWorkbench]:
    """Gives a folder in which one of the test programs is `main`."""
    files = {path.name: path.read_text() for path in PROGRAMS.iterdir()}
    return functools.cache(
        lambda name: AscendWorkbench(rocm, tmp_path_factory.mktemp("ascend"), files).compile("-O0", name)
    )
