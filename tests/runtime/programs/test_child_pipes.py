import subprocess
import sys


def test_a_child_that_claims_its_input_leaves_nothing_on_stdin_for_a_library_to_wait_on():
    code = """
import os
from arena.runtime.children import claim_stdin
own = claim_stdin()
print(os.read(0, 9), os.read(own, 9))
"""
    assert subprocess.check_output([sys.executable, "-c", code], input="order", text=True) == "b'' b'order'\n"
