from types import SimpleNamespace

from arena.tools.contest import progress


def test_piped_progress_gives_the_time_left_soon_and_then_seldom(monkeypatch, capsys):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(progress, "time", clock)
    now, display = 0, progress.Display()
    display.begin(10_100, done=100)
    for now, done in [(1, 101), (6, 102), (20, 200), (40, 5100)]:  # noqa: B007
        display.update(done, f"{done} matches")
    assert capsys.readouterr().err == "102 matches, about 8 h left\n5100 matches, about 40 s left\n"
