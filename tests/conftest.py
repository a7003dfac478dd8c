import os

from hypothesis import settings

# Some containers set these. The first would hide a missing flush in a child process, and the second would
# make each of the suite's many child processes compile the package again.
for name in ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
