"""The project's jobs. Each does all its own set-up."""

import fcntl
import hashlib
import shutil
import signal
import subprocess
from pathlib import Path

import nox

nox.options.sessions = ["migrate-and-test"]

ROOT = Path(__file__).resolve().parent
STAMP = "installed"

# Nox makes a session's environment before it calls the session, so two runs must take turns from here on.
(ROOT / ".nox").mkdir(exist_ok=True)
_turn = (ROOT / ".nox" / "set-up.lock").open("w")
fcntl.flock(_turn, fcntl.LOCK_EX)
for _name in ("migrate-and-test", "tests", "lint"):
    if not (ROOT / ".nox" / _name / STAMP).exists():
        shutil.rmtree(ROOT / ".nox" / _name, ignore_errors=True)


@nox.session(name="migrate-and-test", reuse_venv=True)
def migrate_and_test(session: nox.Session) -> None:
    """Port, build, run and compare every project in projects/, or take arguments as `portfarm run` does."""
    _install(session, ".")
    argv = ["portfarm", "run", *(session.posargs or ["projects", "--out", "reports"])]
    session.log(" ".join(argv))
    # `session.run` would turn every exit code into 1. Ctrl-C reaches Portfarm too, which then cleans up.
    with subprocess.Popen(argv, executable=Path(session.bin, "portfarm").absolute()) as process:
        interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        terminate = signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        code = process.wait()
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, terminate)
    if code:
        raise SystemExit(code if code > 0 else 128 - code)


@nox.session(reuse_venv=True)
def tests(session: nox.Session) -> None:
    """Run the linters and Portfarm's own tests. With arguments, only pytest runs, and takes them."""
    # TileLang needs PyTorch, though any build of it will do.
    _install(session, ".[dev,triton,tilelang]", "torch==2.13.0")
    session.run("python", "-m", "support.prepare", env={"PYTHONPATH": "tests"})
    if not session.posargs:
        _lint(session)
    session.run("pytest", "--numprocesses=auto", "--dist=loadfile", *session.posargs)


@nox.session(reuse_venv=True)
def lint(session: nox.Session) -> None:
    """Check style and types."""
    _install(session, ".[dev]")
    _lint(session)


def _lint(session: nox.Session) -> None:
    session.run("ruff", "check", ".", "nox")
    session.run("ruff", "format", "--check", ".", "nox")
    session.run("mypy")


def _install(session: nox.Session, package: str, *others: str) -> None:
    """Install the checkout, unless it has been since it last moved or changed its dependencies."""
    stamp = Path(session.bin).with_name(STAMP)
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    fcntl.flock(_turn, fcntl.LOCK_EX)
    if not stamp.exists() or stamp.read_text() != wanted:
        stamp.unlink(missing_ok=True)
        session.run_install("python", "-m", "pip", "install", "--editable", package, *others, silent=True)
        stamp.write_text(wanted)
    fcntl.flock(_turn, fcntl.LOCK_UN)
