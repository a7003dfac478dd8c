from tests.tools.contest.conftest import own_folders  # noqa: F401
