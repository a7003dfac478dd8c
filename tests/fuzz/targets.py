"""What the fuzzer runs. Each target takes any bytes, and raises only if it has found a bug.

It returns what the bytes were read as, so that a test can tell that its seeds get past the first check.
"""

from tests.fuzz import files, site, wire

SEEDS = wire.SEEDS | files.SEEDS | site.SEEDS
