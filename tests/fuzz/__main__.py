"""python -m tests.fuzz TARGET [SECONDS]: coverage-guided fuzzing. Needs `pip install atheris`.

It goes on after a finding, and keeps the first input for each place that raised.
"""

import os
import random
import re
import shutil
import sys
import tempfile
import time
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["arena", "tomllib"]):
    from tests.fuzz.targets import SEEDS

TOKEN = re.compile(rb'"[^"\n]*":|("[^"\n]*"|[\w.@%+-]+)')
"""Its group is a value, and not a key of JSON."""
AWKWARD = [
    *b'0 -1 1 3 13 65536 1e308 -1e308 1e-320 nan inf null true false [] {} "" - . .. / %00 %ff %2F'.split(),
    *(str(number).encode() for number in (10**12, 10**18 - 1, 2**63 - 1, 2**64, -(2**63), 10**400)),
    *(b"0001-01-01T00:00:00+23:59", b"9999-12-31T23:59:59-23:59", b'"9999-12-31T23:59:59Z"'),
    *(rb'"\u0000"', rb'"\ud800"', rb'"\n"', "²".encode(), "İß\u2028".encode(), b"\x1b[2J"),
    *(b"", b"9" * 4400, b"x" * 300, b"[" * 2000),
]

target = {each.__name__: each for each in SEEDS}[sys.argv[1]]
folder = Path(tempfile.mkdtemp(prefix="arena-fuzz-")).resolve()
scratch, corpus = folder / "scratch", folder / "corpus"
end = time.monotonic() + float(sys.argv[2] if len(sys.argv) > 2 else 180)
inputs, began, findings = 0, 0.0, set()


def kind(value):
    return value.startswith(b'"'), value.lstrip(b"-")[:1].isdigit()


def mutate(data, most, seed):
    """Changed bytes seldom get past a JSON decoder, so half of the changes are to a whole value."""
    rng, tokens = random.Random(seed), [token for token in TOKEN.finditer(data) if token[1]]
    if not tokens or rng.random() < 0.5:
        return atheris.Mutate(data, most)
    old, values = rng.choice(tokens), AWKWARD if rng.random() < 0.7 else [token[0] for token in tokens]
    alike = [each for each in values if kind(each) == kind(old[0])]
    new = rng.choice(alike if alike and rng.random() < 0.8 else values)
    return (data[: old.start()] + new + data[old.end() :])[:most]


def keep_inside(event, args):
    """A write outside the fuzzer's folder is a finding, and is not carried out."""
    if event == "os.mkdir" or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
        assert isinstance(args[0], int) or Path(os.fsdecode(args[0])).resolve().is_relative_to(folder), args


def run(data):
    global inputs, began
    began = began or time.process_time()
    if time.monotonic() > end:
        spent = time.process_time() - began
        print(f"{inputs:,} inputs in {spent:.0f} s of processor time; {len(findings)} found", flush=True)
        for each in (scratch, corpus) if findings else (folder,):
            shutil.rmtree(each)
        os._exit(bool(findings))
    inputs += 1
    try:
        target(data)
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        frames = traceback.extract_tb(error.__traceback__)
        last = ([frame for frame in frames if f"{os.sep}arena{os.sep}" in frame.filename] or frames)[-1]
        if (place := (type(error), last.filename, last.lineno)) not in findings:
            findings.add(place)
            (path := folder / f"finding-{len(findings)}").write_bytes(data)
            print(f"{path}:\n{''.join(traceback.format_exception(error, limit=-8))}", flush=True)


scratch.mkdir()
corpus.mkdir()
for number, seed in enumerate(SEEDS[target]):
    (corpus / str(number)).write_bytes(seed)
tempfile.tempdir, sys.dont_write_bytecode = str(scratch), True
sys.addaudithook(keep_inside)
flags = ["-max_len=16384", "-len_control=0", "-timeout=20", "-verbosity=0", f"-artifact_prefix={folder}/"]
atheris.Setup([sys.argv[0], str(corpus), *flags], run, custom_mutator=mutate)
atheris.Fuzz()
