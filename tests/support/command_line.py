"""Running `portfarm` as a user does, and reading what it published."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from support.sources import write_tree

REPOSITORY = Path(__file__).resolve().parents[2]
CASES = REPOSITORY / "tests/cases"
PROJECTS = REPOSITORY / "projects"

LAUNCH = """echo '{"event": "launch", "kernel": "k", "count": 1}' >>"$PORTFARM_TRACE" """
"""Lets a shell script stand for a program that launches a kernel."""


@dataclass(frozen=True)
class Published:
    code: int
    output: str
    out: Path

    @property
    def record(self):
        return json.loads((self.out / "results.json").read_text())

    @property
    def results(self):
        return self.record["results"]

    def result(self, **fields):
        found = [result for result in self.results if fields.items() <= result.items()]
        assert len(found) == 1, self.output
        return found[0]

    def statuses(self, key="case", **fields):
        return {result[key]: result["status"] for result in self.results if fields.items() <= result.items()}

    def text(self, path):
        return (self.out / path).read_text()


def command(*args):
    return [sys.executable, "-m", "portfarm", *map(str, args)]


def portfarm(*args, out=None, env=None, cwd=None, under=()):
    """One job at a time unless `args` say otherwise, as the tests themselves run side by side.

    Its cache of work starts empty, unless `env` names a PORTFARM_WORK_CACHE.
    """
    work = ("-j1",) if args[0] in ("run", "build", "test", "baseline") else ()
    argv = [*under, *command(args[0], *work, *args[1:], *(("--out", out) if out else ()))]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
    with tempfile.TemporaryDirectory() as empty:
        env = inherited | {"PORTFARM_WORK_CACHE": empty, "PORTFARM_CACHE_SIZE": "1G"} | (env or {})
        done = subprocess.run(argv, env=env, cwd=cwd, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    return Published(done.returncode, done.stdout + done.stderr, out)


def scripted_project(folder, cases, files=None, **keys):
    """The project `folder`/p, with nothing to build. A case is its command, or all of its keys."""
    listed = [{"name": name, **(case if isinstance(case, dict) else {"run": case})} for name, case in cases.items()]
    manifest = yaml.safe_dump({"name": "p", "build": "true", "cases": listed, **keys})
    return write_tree(folder / "p", {"portfarm.yaml": manifest, **(files or {})})


def git(folder, *args):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "protocol.file.allow=always")
    return subprocess.run(["git", *identity, *args], cwd=folder, check=True, capture_output=True, text=True).stdout


def commit_all(folder):
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=change")
    return git(folder, "rev-parse", "HEAD").strip()
