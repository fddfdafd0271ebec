"""What a project can have Portfarm do on its behalf. Every file and listener here is the test's own."""

import os
import socket
import tarfile
from dataclasses import replace

import pytest

from portfarm import baseline, toolchains, trust
from portfarm.build.bundle import Bundle, pack, unpack, write_bundle
from portfarm.errors import FarmError, ProjectError, UnavailableError
from portfarm.executors.host import Host
from portfarm.files import walk
from portfarm.load import downloads
from portfarm.load.data import linked
from portfarm.load.projects import load_projects
from portfarm.load.snapshot import take_snapshot
from portfarm.model.machine import ToolchainInfo
from portfarm.model.project import Data, Download, LaneOptions
from portfarm.model.results import Port
from portfarm.patch.apply import apply_patches
from portfarm.toolchains import open_environment
from support import web
from support.command_line import LAUNCH, portfarm, scripted_project
from support.operators import manifest_of
from support.sources import write_tree

SECRET = "hunter" + "2"
NOT_ROOT = ("unshare", "--map-user=1000", "--map-group=1000")
"""A user with no capability, who owns what the test does."""


@pytest.fixture
def private(tmp_path):
    return write_tree(tmp_path / "private", {"key": f"-DKEY={SECRET}", "folder/file": "kept"})


def contents(folder):
    return {str(file): (folder / file).read_bytes() for file in walk(folder) if (folder / file).is_file()}


def test_a_build_and_its_cases_reach_nothing_and_leave_no_trap(tmp_path, private):
    before, projects = contents(private), tmp_path / "projects"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        reach = f"""
            (echo hello >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}) || true
            cat {private}/key; echo x >{private}/new
            env; cat /proc/*/environ || true
        """
        traps = f"""
            mkfifo pipe "$PORTFARM_JOURNAL/pipe"
            printf '%s\\0' 2 "$PWD" k.cu @{private}/key 3 "$PWD" k.cu -optf {private}/key >"$PORTFARM_JOURNAL/1"
            ln -s {private}/key key; ln -s loop loop; ln -s {private} CMakeFiles; ln -s {private} outside
            mkdir closed; touch closed/file; chmod 0 closed/file closed; cp /bin/true root; chmod u+s root
        """
        cases = {
            "reaches": f"{LAUNCH}; bash reach.sh; test ! -u root; cat closed/file",
            "links": {"run": f"{LAUNCH}; mkfifo $PORTFARM_TRACE.x", "compare": {"key": None, "outside/key": None}},
        }
        files = {"reach.sh": reach, "traps.sh": traps, "k.cu": "", "baseline/a/baseline.json": "{}"}
        folder = scripted_project(projects, cases, files, build="bash reach.sh; bash -e traps.sh")
        for name in ("link", "baseline/a/link"):
            (folder / name).symlink_to(private / "key")
        moved = f"cd ..; rm -r sub; ln -s {private}/folder sub"
        write_tree(projects / "q", {"portfarm.yaml": f"source: {{subdir: sub}}\nbuild: {moved}", "sub/k.cu": ""})
        swap = f"cd .. && mv portfarm-build old && ln -s {private} portfarm-build"
        write_tree(
            projects / "r", {"CMakeLists.txt": f'project(r NONE)\nadd_custom_target(a ALL sh -c "{swap}" VERBATIM)'}
        )

        options = {"env": {"TOKEN": SECRET}, "under": NOT_ROOT}
        built = portfarm("build", projects, "--lanes=hip-emu", "--executor=sandbox", out=tmp_path / "built", **options)
        ran = portfarm(
            "run",
            folder,
            "--lanes=hip-emu",
            "--executor=sandbox",
            "-k",
            "reaches or links",
            out=tmp_path / "ran",
            **options,
        )
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert built.result(project="p")["status"] == "unverified"
    assert "a link that leads out of its tree" in built.result(project="q")["message"]
    assert ran.statuses() == {"reaches": "unverified", "links": "failed"}
    assert "did not write key, outside/key" in ran.result(case="links")["message"]
    assert contents(private) == before
    for archive in list(built.out.rglob("*.tar.gz")):
        unpack(archive, built.out / archive.name)
    published = [*contents(built.out).values(), *contents(ran.out).values(), (built.output + ran.output).encode()]
    assert not any(SECRET.encode() in each for each in published)


def test_nothing_is_written_through_links_once_a_build_has_run(tmp_path, private):
    """Operators are built after the project's own build, and a port to Ascend is written after a trial of it."""
    places = {"portfarm-operators": private, "portfarm_ascend": private, "folder": private / "folder"}
    build = "; ".join(f"rm -rf {name}; ln -s {to} {name}" for name, to in places.items())
    kernel = "__global__ void twice(const float* x, float* y, int n) { if (threadIdx.x < n) y[0] = x[0]; }"
    launcher = "__global__ void k() {}\nvoid f() { k<< <1, 1>> >(); }"
    files = {"portfarm.yaml": manifest_of({}, build=build), "k.cu": kernel, "folder/k.cu": launcher}
    write_tree(private, {"folder/k.cu": "kept"})
    before = contents(private)
    options = ("--lanes=ascend-emu", "--executor=sandbox")
    built = portfarm("build", write_tree(tmp_path / "p", files), *options, out=tmp_path / "out", under=NOT_ROOT)
    assert contents(private) == before
    assert built.code == 0, built.output


def test_links_in_the_source_lead_to_nothing_private(tmp_path, private):
    write_tree(
        tmp_path, {"top/.git/config": SECRET, "top/.env": SECRET, "top/a.h": "", "top/p/k.cu": "", "bare/k.cu": ""}
    )
    links = {"top/p/a": "../.git/config", "top/p/b": "../.env", "top/p/c": tmp_path / "top/a.h", "bare/d": private}
    for name, to in links.items():
        (tmp_path / name).symlink_to(to)
    for number, (name, kept) in enumerate([("top/p", {"k.cu", "c"}), ("bare", {"k.cu"})]):
        (project,) = load_projects([tmp_path / name])
        assert set(take_snapshot(project, tmp_path / f"scratch{number}").digests) == kept


def test_data_is_no_socket_and_is_not_linked_outside_the_tree(tmp_path, private):
    host, tree = Host(ToolchainInfo("plain", "1", "host"), {}), write_tree(tmp_path / "tree", {"file": ""})
    (tree / "source").symlink_to(private)
    (tmp_path / "run").mkdir()
    with socket.socket(socket.AF_UNIX) as listener, pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path / "run")
        listener.bind("socket")
    for path, folder, complaint in [
        (tmp_path / "run", tree, "not a plain file"),
        (tmp_path / "run/socket", tree, "not a plain file"),
        (tmp_path / f"/proc/{os.getpid()}/environ", tree, "kernel's own files"),
        (tree / "file", tree / "source", "has no room"),
    ]:
        with pytest.raises(ProjectError, match=complaint), linked({"d": Data(path)}, folder, host, tree):
            pass


@pytest.mark.parametrize("name", ["b/../private/new", "{private}/new", '"b/\\056./private/new"', "b/link/new", "b/\0"])
def test_a_patch_stays_in_its_tree(tmp_path, private, name):
    before, tree = contents(private), write_tree(tmp_path / "tree", {"k.cu": ""})
    (tree / "link").symlink_to(private)
    (tmp_path / "a.patch").write_text(f"--- /dev/null\n+++ {name.format(private=f'/{private}')}\n@@ -0,0 +1 @@\n+x\n")
    with pytest.raises(ProjectError, match=r"lies outside|is damaged"):
        apply_patches([tmp_path / "a.patch"], tree, tree)
    assert contents(private) == before


def test_a_recording_behind_a_link_is_neither_copied_nor_pruned(tmp_path, private):
    write_tree(private, {"baseline.json": SECRET})
    before = contents(private)
    (tmp_path / "p/baseline").mkdir(parents=True)
    (tmp_path / "p/baseline/case").symlink_to(private)
    baseline.copy_recordings(tmp_path / "p", tmp_path / "bundle")
    baseline.prune(tmp_path / "p", keep=[])
    assert (contents(tmp_path / "bundle"), contents(private)) == ({}, before)


def packed(tmp_path, **fields):
    write_bundle(replace(Bundle(Port("p", "hip-emu"), "x86_64", "p"), **fields), tmp_path / "bundle")
    return pack(tmp_path / "bundle", tmp_path)


@pytest.mark.parametrize(
    "fields",
    [
        {"options": LaneOptions(packages=("make; touch x",))},
        {"data": {"d": Data(download=Download("https://example.invalid/a", "../../private"))}},
        {"data": {"d": Data(download=Download("file:///key", "0" * 64))}},
    ],
)
def test_a_bundle_asks_for_no_more_than_a_manifest_can(tmp_path, fields):
    with pytest.raises(FarmError, match="is refused"):
        unpack(packed(tmp_path, **fields), tmp_path / "open")


def test_a_bundle_that_lacks_a_file_is_damaged(tmp_path):
    write_tree(tmp_path / "bundle", {"tree/program": "x"})
    with tarfile.open(packed(tmp_path)) as whole, tarfile.open(tmp_path / "cut.tar.gz", "w:gz") as cut:
        for member in (each for each in whole if each.name != "./tree/program"):
            cut.addfile(member, whole.extractfile(member))
    with pytest.raises(FarmError, match="not those that were packed"):
        unpack(tmp_path / "cut.tar.gz", tmp_path / "open")


@pytest.fixture
def strangers(monkeypatch):
    monkeypatch.setenv(trust.VARIABLE, "1")
    monkeypatch.delenv("PORTFARM_ALLOW", raising=False)


@pytest.mark.parametrize(
    "manifest",
    [
        "source: ../private",
        "source: link",
        "source: {git: ../private}",
        "patches: {hip: link/key}",
        "emulated: {patches: ../private/key}",
        "data: {d: PRIVATE}",
        "data: link",
    ],
)
def test_an_untrusted_manifest_names_only_what_is_its_own_or_allowed(
    tmp_path, private, strangers, monkeypatch, manifest
):
    folder = write_tree(tmp_path / "p", {"portfarm.yaml": manifest.replace("PRIVATE", str(private))})
    (folder / "link").symlink_to(private)
    (project,) = load_projects([folder])
    with pytest.raises(ProjectError, match="out of the project's reach"):
        take_snapshot(project, tmp_path / "scratch")
    monkeypatch.setenv("PORTFARM_ALLOW", f"https://example.invalid, {private}")
    trust.check_project(project)


def test_nothing_else_of_the_machine_serves_an_untrusted_project(tmp_path, private, strangers, monkeypatch):
    folder = write_tree(tmp_path / "p", {"Makefile": "all: ../private/key"})
    (folder / "link").symlink_to("../private/key")
    assert set(take_snapshot(*load_projects([folder]), tmp_path / "scratch").digests) == {"Makefile"}
    (folder / "portfarm.yaml").symlink_to(private / "key")
    with pytest.raises(ProjectError, match="out of the project's reach"):
        load_projects([folder])
    with pytest.raises(FarmError, match="out of the project's reach"):
        unpack(packed(tmp_path, data={"d": Data(private)}), tmp_path / "open")
    with pytest.raises(UnavailableError, match="host: it isolates nothing"):
        open_environment("cuda-13", "host", run_only=True)
    with pytest.raises(ProjectError, match="is not fetched"):
        open_environment("cuda-13", "sandbox", own=LaneOptions(image="team/builder:1"))

    monkeypatch.setenv("PORTFARM_ALLOW", "https://example.invalid/ours/")
    trust.check_address("https://example.invalid/ours/a.zip")
    for other in ("ours-not/a.zip", "ours/../a.zip", "ours/%2E%2e/a.zip"):
        with pytest.raises(ProjectError, match="is not fetched"):
            trust.check_address(f"https://example.invalid/{other}")


def test_an_untrusted_download_is_not_even_asked_for(strangers, monkeypatch):
    with web.site(monkeypatch) as site:
        with pytest.raises(ProjectError, match="is not fetched"):
            downloads.fetch(Download(**site.offer("a", b"a")))
        assert not site.asked


def test_the_host_executor_says_that_it_isolates_nothing(capsys):
    toolchains._warn_of_host.cache_clear()
    for _ in range(2):
        open_environment("cuda-13", "host", run_only=True)
    assert capsys.readouterr().err.count("isolates nothing") == 1
