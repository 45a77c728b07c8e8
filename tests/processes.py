"""Real ccrtools processes that start at once, forked from one that has already imported the libraries."""

import importlib
import multiprocessing
import os
import signal
import sys
import time
from pathlib import Path

import pytest

needs_posix = pytest.mark.skipif(os.name != "posix", reason="forks, and sends signals")
PRELOADED = ["ccrtools.cli", "ccrtools.archive.run", "ccrtools.archive.filling", "ccrtools.training.ccr", "processes"]


def start(*arguments, log="log", patches=None, prepare=None):
    """Its messages are added to the file `log`. `patches` sets constants, by their dotted names."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([*PRELOADED, "torch._dynamo"])
    process = context.Process(target=_main, args=(list(map(str, arguments)), dict(os.environ), log, patches, prepare))
    process.start()
    return process


def ended(process, seconds=240):
    process.join(seconds)
    status = process.exitcode
    process.kill()
    return status


def wait_for(is_ready, seconds=240):
    deadline = time.monotonic() + seconds
    while not is_ready():
        assert time.monotonic() < deadline, Path("log").read_text()
        time.sleep(0.01)


def _main(arguments, variables, log, patches, prepare):
    from ccrtools.cli import main

    os.environ.update(variables)
    os.setpgrp()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job would ignore it
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    for name, value in (patches or {}).items():
        module, constant = name.rsplit(".", 1)
        setattr(importlib.import_module(module), constant, value)
    if prepare:
        prepare()
    sys.argv = ["ccrtools", *arguments]
    main()


def with_little_room():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))
