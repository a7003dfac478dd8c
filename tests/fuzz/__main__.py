"""python -m tests.fuzz lines|log|config [SECONDS]: coverage-guided fuzzing. Needs `pip install atheris`."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["arena", "tomllib"]):
    from tests.fuzz import targets

target = getattr(targets, sys.argv[1])
seconds = sys.argv[2] if len(sys.argv) > 2 else 180
corpus = Path(tempfile.mkdtemp(prefix="arena-fuzz-"))
for number, seed in enumerate(targets.SEEDS[target]):
    (corpus / str(number)).write_bytes(seed)
atheris.Setup([sys.argv[0], str(corpus), f"-max_total_time={seconds}", f"-artifact_prefix={corpus}/"], target)
atheris.Fuzz()
