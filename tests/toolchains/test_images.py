"""The Dockerfiles, built by a real engine on a small local stand-in for each vendor's image."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from portfarm import resources
from portfarm.errors import FarmError, UnavailableError
from portfarm.model.project import LaneOptions
from portfarm.toolchains import open_environment, survey, system
from portfarm.toolchains.catalog import TOOLCHAINS
from support.engine import private_engine
from support.images import stand_in, supply, use
from support.shell import eventually, sh


@pytest.fixture(scope="module")
def engine():
    """Its own, since it gives the vendors' names to other images."""
    with private_engine() as started:
        yield started


@pytest.fixture(autouse=True)
def _settings(engine, monkeypatch, tmp_path):
    use(engine, monkeypatch, tmp_path / "cache")


@pytest.mark.parametrize("name", ["rocm-debian", "rocm", "cuda-13", "cann"])
def test_a_dockerfile_defaults_to_the_images_that_portfarm_pins(name):
    image = TOOLCHAINS[name].image
    text = (resources.folder("images") / image.folder / "Dockerfile").read_text()
    assert dict(re.findall(r"(?m)^ARG (\w+)=(\S+:\S+)$", text)) == image.bases


def test_rocm_is_refused_without_its_base_and_checked_for_its_tools(engine, tmp_path):
    assert "docker pull rocm/dev-ubuntu" in survey("rocm")["docker"]
    supply(engine, "rocm", without="usr/bin/rocgdb")
    with pytest.raises(UnavailableError, match=r"could not build.*rocgdb"):
        open_environment("rocm", "docker")
    assert not engine.api.containers(all=True)
    supply(engine, "rocm")
    ran = sh(open_environment("rocm", "docker"), tmp_path, 'cat /apt-calls "$PORTFARM_CUDA_HEADERS/include/cuda.h"')
    assert ran.completion.exit_code == 0
    assert " hipify-clang " in ran.output


def test_cuda_builds_on_the_vendors_image_with_the_libraries_that_it_lacks(engine, tmp_path):
    supply(engine, "cuda-13")
    environment = open_environment("cuda-13", "docker", libraries=["blas", "dnn"])
    ran = sh(environment, tmp_path, 'cat /apt-calls; echo "$NVIDIA_VISIBLE_DEVICES"')
    assert {"g++", "cmake", "libcudnn9-dev-cuda-13", "void"} <= set(ran.output.split())
    assert not list((tmp_path / "cache").rglob("files"))


def test_cann_gets_the_variables_of_its_script(engine, tmp_path):
    supply(engine, "cann")
    environment = open_environment("cann", "docker")
    assert environment.info.version == "clang version 15"
    assert sh(environment, tmp_path, 'bisheng; echo "$PORTFARM_TOOLKIT"').output == "clang version 15\n/opt/cann\n"


def test_rocm_debian_comes_from_its_dockerfile_where_mmdebstrap_cannot_be_had(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(system, "obstacle", lambda needs: "no apt here")
    supply(engine, "rocm-debian")
    installed = sh(open_environment("rocm-debian", "docker"), tmp_path, "cat /apt-calls").output.split()
    assert set((resources.folder("images") / "rocm-debian/packages.txt").read_text().split()) <= set(installed)


def test_a_projects_own_image_keeps_its_path_and_gets_its_packages(engine, tmp_path):
    own = LaneOptions(packages=("libpng-dev",), image="team/builder:1")
    with pytest.raises(UnavailableError, match="docker pull team/builder:1"):
        open_environment("cuda-13", own=own)
    engine.api.import_image_from_data(stand_in(), "team/builder", "1", changes=["ENV PATH=/opt/own:/bin:/usr/bin"])
    ran = sh(open_environment("cuda-13", own=own), tmp_path, 'echo "${PATH%%:*} $PORTFARM_TOOLKIT"; cat /apt-calls')
    assert ran.output == "/opt/own /usr\nupdate\ninstall --yes --no-install-recommends libpng-dev\n"
    engine.api.import_image_from_data(stand_in(without="usr/bin/nvcc"), "team/builder", "1")
    with pytest.raises(UnavailableError, match="its image has no nvcc on PATH"):
        open_environment("cuda-13", own=own)
    with pytest.raises(UnavailableError, match="needs a Docker engine"):
        open_environment("cuda-13", "sandbox", own=own)


@pytest.mark.parametrize("signal", ["KILL", "TERM"])
def test_losing_the_engine_is_the_farms_fault(tmp_path, monkeypatch, signal):
    with ThreadPoolExecutor() as pool, private_engine() as doomed:
        use(doomed, monkeypatch, tmp_path / "cache")
        supply(doomed, "cuda-13")
        environment = open_environment("cuda-13", "docker")
        result = pool.submit(sh, environment, tmp_path, ": >started; sleep 100")
        eventually((tmp_path / "started").exists)
        doomed.stop(signal)
        with pytest.raises(FarmError):
            result.result()
        with pytest.raises(FarmError, match="Docker engine"):
            sh(environment, tmp_path, "true")
