"""Runs a script with its own folder last on the import path, and not first."""

import os
import runpy
import sys

del sys.argv[0]
sys.path.append(os.path.dirname(os.path.abspath(sys.argv[0])))
runpy.run_path(sys.argv[0], run_name="__main__")
