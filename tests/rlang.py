"""R as an oracle."""

import shutil
import subprocess

import pytest


def run_r(script, package=None):
    """The lines that a script prints. The test is skipped without R, or without the package."""
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    guard = f'if (!suppressMessages(require("{package}", quietly = TRUE))) quit(status = 9)\n' if package else ""
    setting = 'invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))\n'
    done = subprocess.run(["Rscript", "-"], input=(setting + guard + script).encode(), capture_output=True)
    if done.returncode == 9:
        pytest.skip(f"R's {package} is not installed")
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().splitlines()
