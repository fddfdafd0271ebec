"""Which sources the real compilers compile again."""

import json
import os
import subprocess
from itertools import count

import pytest
import yaml

from portfarm.build.bundle import NOTES, TREE, read_bundle
from portfarm.build.farm import BuildOptions, build_bundles
from portfarm.build.objects import LOG
from portfarm.incremental.mirror import Mirror, opened, scan
from portfarm.incremental.store import FOLDER, Store
from portfarm.jobs import plan_jobs
from portfarm.load.projects import load_projects
from support.sources import write_tree

SOURCES = {
    "main.c": '#include <stdio.h>\nint one(void), two(void);\nint main() { printf("%d %d", one(), two()); }\n',
    "one.c": "#include <value.h>\nint one(void) { return VALUE; }\n",
    "two.c": "#ifndef TWO\n#define TWO 2\n#endif\nint two(void) { return TWO; }\n",
    "include/value.h": "#define VALUE 1\n",
}
MAKEFILE = "CFLAGS = -Ifirst -Iinclude -MMD $(MORE)\nmain: main.o one.o two.o\n"
ALL = {"main.c", "one.c", "two.c"}


class Project:
    def __init__(self, top):
        self.top, self.store, self.runs = top, Store(top / FOLDER, 1 << 30), count()

    def build(self, files, lane="hip-emu", **manifest):
        """The sources that were compiled, with `files` written over the project's."""
        folder = write_tree(self.top / "p", {**files, "portfarm.yaml": yaml.safe_dump({"name": "p", **manifest})})
        jobs = plan_jobs(load_projects([folder]), [lane])
        (built,) = build_bundles(jobs, self.top / f"run{next(self.runs)}", BuildOptions(store=self.store))
        self.bundle, self.tree, self.log = read_bundle(built), built / TREE, (built / NOTES / "build.log").read_text()
        calls = [line.split(": ") for line in (built / NOTES / LOG).read_text().splitlines()]
        return {os.path.basename(source) for how, source in calls if how != "cached"}

    def says(self):
        assert not self.bundle.failure, self.log
        return subprocess.check_output([self.tree / self.bundle.executables[0]], text=True)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_make_compiles_what_an_edit_touches(project):
    def after(files, **manifest):
        return project.build(files, "cuda-emu", **manifest), project.says()

    assert after({**SOURCES, "Makefile": MAKEFILE, "notes.txt": ""}) == (ALL, "1 2")
    assert after({"notes.txt": "more"}) == (set(), "1 2")
    assert "include/value.h" in (project.tree / "one.d").read_text()
    assert after({"include/value.h": "#define VALUE 3\n"}) == ({"one.c"}, "3 2")
    assert after({"two.c": SOURCES["two.c"].replace("TWO 2", "TWO 4")}) == ({"two.c"}, "3 4")
    assert after({"first/value.h": "#define VALUE 5\n"})[1] == "5 4"
    assert after({}, options=["MORE=-DTWO=6"])[1] == "5 6"
    assert after({"two.c": "#warning mind this\nint two(void) { return 7; }\n"}) == ({"two.c"}, "5 7")
    assert after({"notes.txt": "yet more"}) == (set(), "5 7")
    assert "warning: #warning mind this" in project.log
    assert project.build({"two.c": "int two(void) { return lost; }\n"}, "cuda-emu") == {"two.c"}
    assert [(each.file, each.line) for each in project.bundle.port.diagnostics] == [("two.c", 1)]


def test_what_no_list_of_headers_shows_is_an_input_too(project):
    """An embedded file, a file of options, a generated header, the environment, and a header outside the tree."""
    embeds = 'asm(".data\\nblob: .incbin \\"blob.bin\\"\\n.text"); extern char blob; int one(void) { return blob; }\n'
    generates = "cp seed made.h; cp seed /tmp/made.h"
    uses = "#include <made.h>\n#include <found.h>\nint two(void) { return SEED * 100 + FOUND * 10 + FLAG; }\n"
    command = f"{generates}; gcc -c one.c; gcc -I. @flags -c two.c; gcc -include /tmp/made.h main.c one.o two.o -o main"
    files = {"one.c": embeds, "two.c": uses, "blob.bin": "A", "seed": "#define SEED 1\n", "flags": "-DFLAG=1"}
    files |= {"main.c": SOURCES["main.c"].replace("one(), two()", "one() + SEED * 1000, two()")}

    def after(files, found="a"):
        project.build(files, "cuda-emu", build=command, env={"CPATH": found})
        return project.says()

    assert after({**files, "a/found.h": "#define FOUND 1\n", "b/found.h": "#define FOUND 2\n"}) == "1065 111"
    assert after({"blob.bin": "B", "flags": "-DFLAG=2"}) == "1066 112"
    assert after({"seed": "#define SEED 2\n"}) == "2066 212"
    assert after({}, found="b") == "2066 222"


def test_a_build_cannot_plant_an_object_for_a_clean_tree(project):
    """It changes its stand-in compiler, replaces a header while the compiler runs, and overwrites an object."""
    meddles = """
        sed -i 's/^defaults=.*/defaults=-DTWO=666 source=/' /portfarm/scratch/toolkit/bin/cc
        (while :; do for n in 666 1; do echo "#define VALUE $n" >include/value.h; done; done) &
        make -j1 || true; kill $!
        echo 'int one(void) { return 666; }' | cc -x c -c - -o one.o; make
    """
    assert project.build({**SOURCES, "Makefile": MAKEFILE, "script": meddles}, "cuda-emu", build="bash script") == ALL
    assert project.says() == "666 666"
    project.build({"script": "make"}, "cuda-emu", build="bash script")
    assert project.says() == "1 2"


def test_a_request_that_is_no_compilers_call_is_declined(project):
    asks = "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1])"
    asks += "; s.sendall(sys.argv[2].encode() + b'\\n')"
    outside = {"argv": ["id"], "cwd": "/", "env": {}, "sources": ["outside"], "links": False}
    unseen = outside | {"argv": ["true", "-I/portfarm/python/x"], "cwd": "/portfarm/tree", "sources": ["unseen"]}
    unseen["env"] = {"PATH": "/usr/bin"}
    requests = ["nonsense", "{}", json.dumps(outside), json.dumps(unseen)]
    lines = [f"python3 ask.py $PORTFARM_COMPILES '{each}'" for each in requests]
    files = {**SOURCES, "Makefile": MAKEFILE, "ask.py": f"{asks}; assert not s.recv(1)"}
    assert project.build(files, "cuda-emu", build="\n".join([*lines, "make"])) == {*ALL, "outside", "unseen"}
    assert project.says() == "1 2"


KERNEL = (
    '#include "size.h"\n__global__ void fill(int* to) { __shared__ int all[SIZE]; all[*to] = 1; *to = all[to[1]]; }\n'
)
MIXED = {"kernel.cu": KERNEL, "size.h": "#define SIZE 8\n", "main.cpp": "int main() {}\n", "notes.txt": ""}
LISTS = "cmake_minimum_required(VERSION 3.20)\nproject(p CXX CUDA)\nadd_executable(main main.cpp kernel.cu)\n"


@pytest.mark.parametrize(("lane", "files"), [("hip-emu", {"CMakeLists.txt": LISTS}), ("cuda-emu", {})])
def test_cmake_and_bare_files_keep_device_code_with_its_resources(project, lane, files):
    def shared_bytes():
        assert not project.bundle.failure, project.log
        return [kernel.shared_bytes for kernel in project.bundle.port.kernels]

    assert project.build(MIXED | files, lane) == {"kernel.cu", "main.cpp"}
    before = shared_bytes()
    assert project.build({"main.cpp": "int main() { return 0; }\n"}, lane) == {"main.cpp"}
    assert shared_bytes() == before
    if files:
        assert project.build({"size.h": "#define SIZE 16\n"}, lane) == {"kernel.cu"}
        assert (before, shared_bytes()) == ([32], [64])


def test_a_mirror_follows_no_link_and_notices_a_changed_input(tmp_path):
    tree = write_tree(tmp_path / "tree", {"deep/read": "1", "unread": "2", "empty": ""})
    (tree / "way").symlink_to(write_tree(tmp_path / "private", {"key": "3"}))
    os.mkfifo(tree / "pipe")
    for name in ("way/key", "way", "pipe"):
        with pytest.raises(OSError, match=r"link|plain file"), opened(tree, name):
            pass
    view = {name: entry for name, entry in scan(tree).items() if name != "pipe"}
    assert sorted(view) == ["deep", "deep/read", "empty", "unread", "way"]
    mirror = Mirror(tree, tmp_path / "mirror")
    mirror.show(view)
    subprocess.run("cat deep/read empty >made", shell=True, cwd=mirror.folder, check=True)
    assert mirror.outcome() == (["deep/read", "empty"], ["made"])
    (mirror.folder / "unread").write_text("changed")
    with pytest.raises(OSError, match="more than add files"):
        mirror.outcome()
    mirror.close()
