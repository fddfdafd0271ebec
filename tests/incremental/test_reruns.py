"""Each project has one input changed between two runs. Scripts stand for its build and its program."""

import os
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
import yaml

from portfarm import baseline, toolchains
from portfarm.build.bundle import read_bundle
from portfarm.build.farm import BuildOptions, build_bundles
from portfarm.executors.base import Mount
from portfarm.incremental.store import FOLDER, Store
from portfarm.jobs import plan_jobs
from portfarm.load.projects import load_projects
from portfarm.model.observation import Completion, Observation, Trace
from portfarm.model.status import Status
from portfarm.output import FILES
from portfarm.run import reuse, suite
from portfarm.run.plan import Plan, RunOptions, items_of
from portfarm.run.results import new_result
from portfarm.run.station import Station, set_up
from support.command_line import LAUNCH, commit_all, portfarm
from support.sources import write_tree

BUILD = 'cat k.cu k.h ../shared.h table/values >made; echo "$@" "$WORD" >>made; ./tool >>made'
CASE = {"name": "c", "run": f'{LAUNCH}; cat made; echo "$SAID"', "env": {"SAID": "old"}}
MANIFEST = {
    "build": BUILD,
    "options": ["old"],
    "env": {"WORD": "old"},
    "data": {"table": "table"},
    "patches": {"hip": ["p.patch"]},
    "cases": [CASE],
}
FILES_OF = {
    "k.cu": '#include "../shared.h"\n// old source\n',
    "k.h": "// unpatched\n",
    "../shared.h": "// old header\n",
    "table/values": "old data\n",
    "tool": "#!/bin/sh\necho tool\n",
    "p.patch": "--- a/k.h\n+++ b/k.h\n@@ -1 +1 @@\n-// unpatched\n+// old patch\n",
}
EDITED = {"source": "k.cu", "header": "../shared.h", "data": "table/values", "patch": "p.patch"}
RESET = {
    "flags": {"options": ["new"]},
    "environment": {"env": {"WORD": "new"}},
    "command": {"build": f"{BUILD}; echo new >>made"},
    "case": {"cases": [{**CASE, "env": {"SAID": "new"}}]},
}
NEVER_KEPT = {
    "failed": {"cases": [{**CASE, "run": "exit 1"}]},
    "error": {"cases": [{**CASE, "run": """echo '{"event": "gap", "detail": "lacking"}' >>"$PORTFARM_TRACE" """}]},
    "unbuilt": {"build": "false", "options": []},
}


def project(top, name, **settings):
    folder = top / name / "p"
    write_tree(folder, {**FILES_OF, "portfarm.yaml": yaml.safe_dump({"name": name, **MANIFEST, **settings})})
    (folder / "tool").chmod(0o755)
    return folder


def built(folder, store, scratch, lanes=("hip-emu",), executor="auto"):
    jobs = plan_jobs(load_projects([folder]), lanes)
    return build_bundles(jobs, scratch, BuildOptions(executor, 1, True, store))


@pytest.fixture(scope="module")
def twice(tmp_path_factory):
    top = tmp_path_factory.mktemp("twice")
    names = ["same", "touched", "mode", "added", *EDITED, *RESET, *NEVER_KEPT]
    folders = {name: project(top / "projects", name, **NEVER_KEPT.get(name, {})) for name in names}
    commit_all(top / "projects")
    env = {"PORTFARM_WORK_CACHE": str(top / "cache")}
    first = portfarm("run", *folders.values(), "--lanes=hip-emu", out=top / "first", env=env)
    for name, file in EDITED.items():
        path = folders[name] / file
        before = path.stat()
        path.write_text(path.read_text().replace("old", "new"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    for name, settings in RESET.items():
        project(top / "projects", name, **settings)
    os.utime(folders["touched"] / "k.cu", (1, 1))
    (folders["mode"] / "tool").chmod(0o644)
    write_tree(folders["added"], {"cases/more.yaml": ""})
    commit = commit_all(top / "projects")
    second = portfarm("run", *folders.values(), "--lanes=hip-emu", out=top / "second", env=env)
    return SimpleNamespace(first=first, second=second, commit=commit, env=env, folders=folders)


def test_only_what_is_unchanged_comes_from_the_cache(twice):
    assert not any(each["cached"] for each in (*twice.first.results, *twice.first.record["ports"]))
    assert {each["project"] for each in twice.second.results if each["cached"]} == {"same", "touched"}
    ports = {each["project"] for each in twice.second.record["ports"] if each["cached"]}
    assert ports == {"same", "touched", "failed", "error"}


@pytest.mark.parametrize("name", [*EDITED, *RESET])
def test_a_changed_input_shows_in_the_output(twice, name):
    before, after = (run.text(run.result(project=name)["stdout"]) for run in (twice.first, twice.second))
    assert ("new" in before, "new" in after) == (False, True)


def test_a_result_from_the_cache_says_so_and_has_its_evidence_but_no_time(twice):
    fresh, cached = (run.result(project="same") for run in (twice.first, twice.second))
    assert fresh["seconds"] > 0
    assert cached == {**fresh, "cached": True, "seconds": 0}
    assert twice.second.text(cached["stdout"]) == twice.first.text(fresh["stdout"])
    assert twice.second.record["commit"] == twice.commit
    assert twice.second.result(project="mode")["status"] == "failed"
    assert "2 from the cache" in twice.second.output
    for view in ("index.html", "junit.xml", "summary.md"):
        assert "from the cache" in twice.second.text(view).lower()
        assert "from the cache" not in twice.first.text(view).lower()


def test_the_flag_turns_it_off(twice, tmp_path):
    run = portfarm("run", twice.folders["same"], "--lanes=hip-emu", "--no-cache", out=tmp_path, env=twice.env)
    assert [each["cached"] for each in (*run.results, *run.record["ports"])] == [False, False]


def test_a_keyword_chooses_among_cached_results(twice, tmp_path):
    folders = (twice.folders[name] for name in ("same", "touched"))
    run = portfarm("run", *folders, "--lanes=hip-emu", "-k", "touched", out=tmp_path, env=twice.env)
    assert [(each["project"], each["cached"]) for each in run.results] == [("touched", True)]


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / FOLDER, 1 << 30)


def test_a_build_is_made_again_when_damaged_or_for_another_toolchain(store, tmp_path, monkeypatch):
    folder, runs = project(tmp_path, "p"), iter(range(9))

    def is_cached(where=folder, lane="hip-emu"):
        (bundle,) = built(where, store, tmp_path / f"scratch{next(runs)}", [lane])
        assert "old source" in (bundle / "tree/p/made").read_text()
        return read_bundle(bundle).port.cached

    assert [is_cached(), is_cached()] == [False, True]
    assert is_cached(shutil.copytree(tmp_path / "p", tmp_path / "moved") / "p")
    for entry in store.folder.iterdir():
        entry.write_bytes(entry.read_bytes().replace(b"old source", b"bad source"))
    assert [is_cached(), is_cached()] == [False, True]

    def upgraded(request, executor, real=toolchains._open):
        env = real(request, executor)
        return replace(env, info=replace(env.info, digest="sha256:another"))

    assert not is_cached(lane="cuda-emu")
    assert is_cached(lane="cuda-emu")
    monkeypatch.setattr(toolchains, "_open", upgraded)
    assert not is_cached(lane="cuda-emu")


def test_a_build_cannot_see_the_cache(store, tmp_path):
    store.put("0" * 64, RunOptions())
    folder = project(
        tmp_path, "p", build=f"test ! -e {store.folder} && ! grep -q {FOLDER} /proc/self/mountinfo", options=[]
    )
    assert not read_bundle(built(folder, store, tmp_path / "scratch")[0]).failure


@pytest.fixture
def plan(tmp_path):
    folders = built(project(tmp_path, "p"), None, tmp_path / "build", ["cuda-emu", "hip-emu"])
    stations = tuple(set_up(folder, read_bundle(folder), "auto") for folder in folders)
    (tmp_path / "out" / FILES).mkdir(parents=True)
    items = tuple(item for station in stations for item in items_of(station.bundle))
    return Plan(tmp_path / "out", tmp_path, RunOptions(), stations, items)


def test_a_results_key_holds_the_baselines_the_options_and_the_emulator(plan, tmp_path, monkeypatch):
    original, port = plan.stations
    case = port.bundle.cases[0]

    def key(**changes):
        return reuse._Keys(replace(plan, **changes)).of(plan.items[1])

    def with_port(**changes):
        return key(stations=(original, replace(port, bundle=replace(port.bundle, **changes))))

    keys = [key(), key(stations=(port,))]
    assert key(options=RunOptions(jobs=8, cases=("c",))) == with_port(cases=(case, replace(case, name="d"))) == keys[0]
    keys += [key(options=RunOptions(**each)) for each in ({"timeout": 1}, {"checks": ()}, {"required": True})]
    keys += [with_port(cases=(replace(case, **each),)) for each in ({"exit_code": 1}, {"fail_patterns": ("x",)})]
    keys.append(with_port(accept={"PF001": "known"}))
    (original.folder / "tree/p/made").write_text("another original")
    keys.append(key())
    (tmp_path / "p/p/table/values").chmod(0o755)
    keys.append(key())
    for text in ("one recording", "another"):
        (tmp_path / "said").write_text(text)
        run = Observation(Completion(0), Trace(), {"stdout": tmp_path / "said"}, tmp_path / "said")
        baseline.record(port.folder, case, port.bundle.inputs(case), "cuda-gpu", [run])
        keys.append(key())
    other = SimpleNamespace(mount=Mount(write_tree(tmp_path / "emulator", {"lib": "another"}), "/emulator"))
    monkeypatch.setattr(Station, "emulator", other)
    keys.append(key())
    assert all(keys)
    assert len(set(keys)) == len(keys)

    def on(lane, station):
        return replace(station, bundle=replace(station.bundle, port=replace(station.bundle.port, lane=lane)))

    assert key(stations=(on("cuda-gpu", original), port)) is None
    assert key(options=RunOptions(baseline_from=(tmp_path,))) is None
    assert (
        reuse._Keys(replace(plan, stations=(on("hip-gpu", port),))).of(replace(plan.items[1], lane="hip-gpu")) is None
    )
    assert reuse._Keys(plan).of(replace(plan.items[1], kind="benchmark")) is None
    monkeypatch.setattr(Station, "env", SimpleNamespace(info=replace(port.env.info, executor="host", digest=None)))
    assert key() is None


def test_a_port_is_kept_only_with_a_sound_run_of_its_original(plan, store, monkeypatch):
    def run(*statuses):
        """The lanes that ran, when each gives its status."""
        ran = []

        def perform_all(todo):
            ran.extend(item.lane for item in todo.items)
            given = dict(zip(plan.items, statuses, strict=True))
            return {item: (new_result(plan.station(item).bundle, "case", "c", given[item], ""),) for item in todo.items}

        monkeypatch.setattr(reuse, "perform_all", perform_all)
        shutil.rmtree(plan.out, ignore_errors=True)
        assert len(reuse.run_what_changed(plan, store)) == 2
        return ran

    both = ["cuda-emu", "hip-emu"]
    assert run(Status.ERROR, Status.PASSED) == both
    assert run(Status.SKIPPED, Status.PASSED) == both
    assert run(Status.PASSED, Status.FAILED) == both
    assert run(Status.PASSED, Status.PASSED) == both
    assert run(Status.FAILED, Status.FAILED) == []


def test_a_plan_too_long_for_one_run_of_pytest_loses_no_item(plan, monkeypatch):
    monkeypatch.setattr(suite, "_BATCH", 1)
    original, port = suite.run_suites(plan)
    assert (original.lane, port.lane, port.baseline.lane) == ("cuda-emu", "hip-emu", "cuda-emu")
    assert (plan.out / FILES / "pytest.log").read_text().count("collected 3 items") == 2
