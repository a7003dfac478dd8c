"""Optional tools: their absence skips a test on a user's machine, and fails it in CI."""

import importlib
import os
import shutil
import subprocess
import sys

import pytest

ARENA = [sys.executable, "-m", "arena"]


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI must run every test")
    pytest.skip(reason)


def need_program(*names):
    """The path of the first of these programs that is installed."""
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"{names[0]} is not installed")


def need_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return missing(f"the Python package {name} is not installed")


def arena(*args, **options):
    """Run the `arena` command to its end."""
    return subprocess.run([*ARENA, *map(str, args)], capture_output=True, text=True, timeout=100, **options)
