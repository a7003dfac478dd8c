"""The table in Chromium: what covers what on each kind of screen, and what its dice and keys do."""

import pytest

from arena.core.game.presets import parse_rules
from arena.site.replay import scenes_of
from tests.site.visiting import browsing
from tests.support.games import longest_record, random_record
from tests.support.logs import text_of

pytestmark = pytest.mark.slow

CLASS = [f"cs101-student-team-{number:02}" for number in range(1, 13)]
CAUSE = "the reply had no id, so it made no move in 11000 ms; " * 3
SCREENS = {
    "laptop": (1280, 720),
    "small window": (900, 600),
    "upright": (360, 740),
    "sideways": (844, 390),
    "small and sideways": (568, 320),
}


def _record(name, rules, seats, number, mishaps=0):
    record = random_record(parse_rules(rules), CLASS[:seats], number, mishaps, match=name)
    for step in (step for played in record.rounds for step in played.moves if step.action == "fault"):
        step.detail = CAUSE
    return record


RECORDS = {
    record.match: record
    for record in (
        _record("palifico", "classic,palifico=true,start_dice=2", 2, 1),
        _record("stacked", "stacked,reveal=one-by-one", 2, 2),
        _record("common", "common-hand", 4, 3),
        _record("faults", "classic", 3, 2, 0.4),
        _record("six", "stacked", 6, 5),
        _record("loaded", "classic,start_dice=10,loaded=3", 2, 7),
        _record("twelve", "classic", 12, 6),
        longest_record(parse_rules("classic"), 2, match="long"),
    )
}
SCENES = {name: list(scenes_of(record)) for name, record in RECORDS.items()}
FLAWS = """(positions) => positions.flatMap((position) => {
  Object.assign(document.getElementById("scrub"), { value: position }).dispatchEvent(new Event("input"));
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (node) => node.getBoundingClientRect();
  const contents = (node) => {
    const range = new Range();
    range.selectNodeContents(node);
    return box(range);
  };
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  const holds = (a, b) => a.left - 1 <= b.left && b.right <= a.right + 1
    && a.top - 1 <= b.top && b.bottom <= a.bottom + 1;
  const parts = [
    ...all(".speech:not(:empty), .plate, .seat .dice:not(:empty)").map((node) => [node, box(node)]),
    ...all(".centre > *").map((node) => [node, contents(node)]),
  ];
  const owner = (node) => node.closest(".seat, .centre");
  const [table, caption, list] = ["table", "caption", "ledger"].map((id) => document.getElementById(id));
  const flaws = parts.flatMap(([node, place], at) => [
    place.width > 0 && !holds(box(table), place) && `${node.className} is off the table`,
    ...parts.slice(at).map(([other, its]) =>
      owner(node) !== owner(other) && meet(place, its) && `${node.className} meets ${other.className}`),
  ]);
  const latest = list.lastElementChild;
  flaws.push(
    ...all(".plate").map((plate) => !holds(box(plate), contents(plate)) && "a plate overflows"),
    latest && !holds(box(list), box(latest)) && "the latest bid is hidden",
    getComputedStyle(caption).overflowY !== "auto" && !holds(box(caption), contents(caption))
      && "the caption is cut",
    document.documentElement.scrollWidth > innerWidth && "the page is too wide",
  );
  return flaws.filter(Boolean).map((flaw) => `${position}: ${flaw}`);
})"""


@pytest.fixture(scope="module")
def replays(tmp_path_factory):
    log = tmp_path_factory.mktemp("table") / "log.jsonl"
    log.write_bytes(text_of(RECORDS.values()))
    with browsing(log) as (address, _):
        yield f"{address}/matches"


def open_at(page, replays, name, position=0):
    page.goto("about:blank")
    page.goto(f"{replays}/{name}#move={position}")
    page.locator("#caption", has_text=SCENES[name][position].text).wait_for()


def first(name, wanted):
    return next(at for at, scene in enumerate(SCENES[name]) if wanted(scene))


@pytest.mark.parametrize("name", RECORDS)
def test_nothing_covers_anything_or_is_cut_on_any_screen(page, replays, name):
    # The last scene of each sort, and the fullest table: just before the first call.
    sorts = {(s.type, s.kind, bool(s.rerolled)): at for at, s in enumerate(SCENES[name])}
    positions = [*sorts.values(), first(name, lambda scene: scene.type in ("liar", "exact"))]
    open_at(page, replays, name)
    flaws = {}
    for screen, (width, height) in SCREENS.items():
        page.set_viewport_size({"width": width, "height": height})
        flaws[screen] = page.evaluate(FLAWS, positions)
        if screen.endswith("sideways"):
            for part in page.locator("#table, .controls :is(button, input, select):visible").all():
                box = part.bounding_box()
                assert 0 <= box["y"] <= height - box["height"], (screen, part)
        if screen == "upright":
            assert page.locator("#play").bounding_box()["y"] < height - 30
            assert (
                page.evaluate("parseFloat(getComputedStyle(document.querySelector('.plate bdi')).fontSize)")
                >= 12
            )
    assert flaws == {screen: [] for screen in SCREENS}


def test_the_samples_have_the_hard_cases():
    assert any(scene.kind == "palifico" for scene in SCENES["palifico"])
    assert any(CAUSE in scene.text for scene in SCENES["faults"])
    assert first("long", lambda scene: scene.type == "liar") > 50


def test_classmates_are_told_apart_and_so_are_their_dice_on_a_phone(page, replays):
    page.set_viewport_size({"width": 360, "height": 740})
    open_at(page, replays, "twelve")
    names = page.locator(".plate bdi")
    assert [name[-2:] for name in names.all_inner_texts()] == [name[-2:] for name in CLASS]
    assert names.evaluate_all("names => names.every((name) => name.scrollWidth <= name.clientWidth)")
    left, right = (page.locator(".seat").nth(seat).locator(".dice .die").all() for seat in (0, 1))
    last, following = left[-1].bounding_box(), right[0].bounding_box()
    assert following["x"] - last["x"] > 1.8 * last["width"]


def test_a_third_fault_is_given_as_the_reason_for_a_forfeit(page, replays):
    at = first("faults", lambda scene: "That is 3 faults" in scene.text)
    open_at(page, replays, "faults", at)
    assert page.locator(".speech").nth(SCENES["faults"][at].loser).inner_text() == "Out"


def test_a_faults_link_opens_the_fault(page, replays):
    faults = [scene for scene in SCENES["faults"] if scene.type in ("fault", "leave") and scene.seat == 1]
    page.goto(f"{replays.removesuffix('/matches')}/entries/{CLASS[1]}")
    page.click("#faults li a")
    page.locator("#caption", has_text=faults[-1].text).wait_for()
    assert page.inner_text("#ledger-title") == f"Round {faults[-1].round}"


def test_a_reroll_says_so_and_its_dice_light_up_only_as_they_are_counted(page, replays):
    scenes = SCENES["stacked"]
    at = first("stacked", lambda scene: scene.rerolled and scene.seat == 1)
    open_at(page, replays, "stacked", at)
    for part in (".speech:not(.old)", "#ledger li:last-child"):
        assert f"rerolls {scenes[at].rerolled}" in page.locator(part).inner_text()
    counting = [n for n, s in enumerate(scenes) if s.type == "show" and s.round == scenes[at].round]
    for view in ("open", "closed"):
        page.select_option("#view", view)
        for turned, position in enumerate(counting, 1):
            page.locator("#scrub").fill(str(position))
            lit = page.evaluate("['.hit', '.hit, .miss'].map((s) => document.querySelectorAll(s).length)")
            assert lit == [scenes[position].found.number, turned]
    page.locator("#scrub").fill(str(counting[0]))
    assert page.locator(".seat").nth(1).locator(".on-show").count() == len(scenes[counting[0] - 1].shown[1])


@pytest.mark.parametrize("control", ["#view", "#speed", "#next-round", "#theme", "#scrub", "#ledger button"])
def test_keys_act_on_the_table_whatever_was_clicked_last(page, replays, control):
    def settings():
        return page.evaluate("[view.value, speed.value, document.documentElement.dataset.theme]")

    open_at(page, replays, "long", 1)
    page.select_option("#view", "0")
    page.locator(control).click()
    if control in ("#view", "#speed"):
        page.keyboard.press("Escape")
    before, position = settings(), int(page.locator("#scrub").input_value())
    for key in ("ArrowDown", "ArrowRight", "Space"):
        page.keyboard.press(key)
    assert page.locator(".viewer.playing").count() == 1
    assert 1 <= int(page.locator("#scrub").input_value()) - position < 10
    assert settings() == before
    page.evaluate("localStorage.clear()")


def test_a_control_that_is_tabbed_to_keeps_its_keys(page, replays):
    open_at(page, replays, "long")
    page.locator("#play").click()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert page.locator(".viewer.playing").count() == 0
    page.locator("#view").press("ArrowDown")
    assert page.locator("#view").input_value() == "closed"


def test_the_link_to_a_move_outlasts_a_look_at_the_seed(page, replays):
    open_at(page, replays, "long", 7)
    page.get_by_role("link", name="dice checked").click()
    page.wait_for_function("() => scrollY > 0 && location.hash === '#move=7'")
    page.reload()
    assert page.input_value("input[type=range]") == "7"
