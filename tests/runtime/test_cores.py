import os
import sys

import pytest

from arena.runtime.running import cores as module


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has cgroups")
@pytest.mark.parametrize(("quota", "cores"), [("max 100000", 8), ("250000 100000", 2), ("50000 100000", 1)])
def test_a_containers_quota_limits_the_jobs(quota, cores, tmp_path, monkeypatch):
    (tmp_path / "cpu.max").write_text(quota, encoding="utf-8")
    monkeypatch.setattr(module, "_CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8))
    assert module.cores() == cores


class User:
    cpu = None

    def __init__(self, *, is_quick=False):
        self.is_quick, self.grants = is_quick, 0

    def grant(self, cpu):
        self.cpu, self.grants = cpu, self.grants + 1


@pytest.fixture
def one_core():
    if sys.platform != "linux":
        pytest.skip("only Linux has the sandbox")
    cores = module.Cores()
    cores.most = 1
    yield cores
    cores.remove(None)


def test_only_quick_users_share_a_core_and_never_ahead_of_one_that_waits(one_core):
    ann, bob, cy, slow = User(is_quick=True), User(is_quick=True), User(is_quick=True), User()
    for user in (ann, bob, cy):
        one_core.request(user, 0)
        one_core.release(user, user.cpu, 0)
    for user in (ann, bob, slow, cy):
        one_core.request(user, 1)
    assert [user.grants for user in (ann, bob, slow, cy)] == [2, 2, 0, 1]
    for user in (ann, bob):
        one_core.release(user, user.cpu, 1)
    assert (slow.grants, cy.grants) == (1, 1)
    one_core.release(slow, slow.cpu, 2)
    one_core.request(ann, 2 + 2 * module.QUICK_S)  # By now, cy has begun to think.
    assert (cy.grants, ann.grants) == (2, 2)
