"""A person at the table, in Chromium and in Firefox."""

from contextlib import closing
from random import Random

import pytest

from arena.core.game.presets import PRESETS
from arena.core.game.rules import Rules
from arena.core.protocol.lines import parse_line
from tests.site.cable import Cable
from tests.site.test_firefox import firefox  # noqa: F401 - a fixture
from tests.site.visiting import get
from tests.support.serving import eventually, serving

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

PHONE = {"width": 390, "height": 700}
CONTROLS = """
const usable = (node) => node.checkVisibility() && !node.matches(":disabled");
const place = (node) => [...node.parentElement.children].indexOf(node) + 1;
const name = (node) => (node.id ? `#${node.id}` : `#${node.parentElement.id} > :nth-child(${place(node)})`);
return [...document.querySelectorAll("#seat button")].filter(usable).map(name);
"""
OVERFLOWS = "return document.documentElement.scrollWidth > innerWidth"
MOVES = {"#liar": "l", "#bid": "b", "#exact": "e", "#accept": "t", "#reroll": "r"}


class Chromium:
    """As `Firefox`, and it keeps the lines that its page is sent."""

    def __init__(self, page):
        self.open, self.click, self.press, self._page = page.goto, page.click, page.keyboard.press, page
        self.lines = []
        page.on(
            "websocket", lambda ws: ws.on("framereceived", lambda text: self.lines.append(parse_line(text)))
        )

    def run(self, script):
        return self._page.evaluate(f"() => {{ {script} }}")

    def resize(self, width, height):
        self._page.set_viewport_size({"width": width, "height": height})


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    config = 'auth = "invite"\n[pools.duel]\n'
    with serving(tmp_path_factory.mktemp("play"), config=config, house=True, web=True) as served:
        eventually(lambda: "house-solver" in get(served.web, "/api/live").text)
        yield served


@pytest.fixture(params=["chromium", "firefox"])
def person(request):
    return (
        request.getfixturevalue("firefox")
        if request.param == "firefox"
        else Chromium(request.getfixturevalue("page"))
    )


def play_out(person, rng, *, keys=False):
    """Fiddle with whatever controls are offered, and then make one of the moves."""
    while "#rematch" not in (controls := eventually(lambda: person.run(CONTROLS))):
        if "#skip" in controls:  # It comes and goes by itself, so a click at its place might miss.
            person.press("n") if keys else person.run(
                "document.querySelector('#skip:not([hidden])')?.click()"
            )
            continue
        assert not person.run(OVERFLOWS)
        if keys:
            person.press(rng.choice("123456=o"))
        elif others := [control for control in controls if control not in MOVES]:
            person.click(rng.choice(others))
        moves = [move for move in MOVES if move in person.run(CONTROLS)]
        move = rng.choice(moves + moves[:1] * 3)
        person.press(MOVES[move]) if keys else person.click(move)


def check_match(person, served):
    """Return its record, once it is known that the page offered no illegal move and was told no secret."""
    match = person.run("return document.querySelector('#to-replay').pathname").rpartition("/")[2]
    record = eventually(lambda: next((each for each in served.records() if each.match == match), None))
    seat = next(seat for seat, name in enumerate(record.players) if name.startswith("guest-"))
    assert (record.reason, record.rated) == ("played", False)
    assert not [step for step in record.steps() if step.action == "fault"]
    known = None
    for line in getattr(person, "lines", ()):
        assert line.verb != "ERROR"
        assert line.verb == "REVEAL" or "cups" not in line.keys
        assert line.verb == "END" or record.seed not in line.keys.values()
        if line.verb == "ROUND":
            played = record.rounds[int(line.keys["round"]) - 1]
            own = played.dice if played.kind == "common" else [played.dice[seat]]
            own = [
                *own,
                *(
                    step.dice
                    for step in played.moves
                    if step.dice and (step.seat == seat or played.kind == "common")
                ),
            ]
            known = {"-", *(",".join(map(str, sorted(dice))) for dice in own)}
        assert "dice" not in line.keys or line.keys["dice"] in known
    return record


@pytest.mark.parametrize("preset", PRESETS)
def test_a_whole_match_by_clicks_on_a_phone(person, served, preset):
    person.resize(**PHONE)
    person.open(f"{served.web}/play?rules={preset}")
    play_out(person, Random(1))
    assert Rules.from_options(check_match(person, served).rules) == PRESETS[preset]


def test_a_whole_match_by_keys_and_a_rematch(person, served):
    person.resize(1024, 640)
    person.open(f"{served.web}/play?rules=tavern,start_dice=2&seats=3&vs=house-bluffer")
    play_out(person, Random(1), keys=True)
    assert "house-bluffer" in check_match(person, served).players
    assert person.run("return document.querySelector('#to-replay').hash").endswith("&solver=on")
    person.press("\ue007" if not isinstance(person, Chromium) else "Enter")
    eventually(lambda: "#ask-odds" in person.run(CONTROLS))


def test_one_click_from_the_home_page_and_back_to_the_same_turn_whatever_happens(failing_page, served):
    page = failing_page

    def turn():
        page.wait_for_selector("#moves:enabled")
        return page.inner_text("#bids"), page.get_attribute("[data-seat='0'] .hand", "aria-label")

    with closing(Cable(served.web)) as cable:
        page.goto(cable.address)
        page.click("text=Play now")
        turn()
        page.click("#bid")
        before = turn()
        page.reload()
        assert turn() == before
        cable.cut()
        page.wait_for_selector("#notice:has-text('Your seat is kept')")
        assert page.is_disabled("#bid")
        cable.site = served.web
        assert turn() == before
        page.click("#liar" if page.is_visible("#liar") else "#bid")
        page.select_option("[name=rules]", "common-hand")
        page.click("text=Change table")
        page.wait_for_selector("#moves[data-kind=common]:enabled")
    assert served.records()[-1].reason == "resign"


def test_a_restart_of_the_server_is_told_and_leaves_the_table_ready(failing_page, served, tmp_path):
    page = failing_page
    with closing(Cable(served.web)) as cable, serving(tmp_path, house=True, web=True) as restarted:
        page.goto(f"{cable.address}/play")
        page.wait_for_selector("#moves:enabled")
        cable.cut()
        cable.site = restarted.web
        page.wait_for_selector("#result:has-text('cut short')")
        assert not page.is_visible("#to-replay")
        page.click("#rematch")
        page.wait_for_selector("#moves:enabled")
