import hashlib
import sqlite3
from contextlib import closing

import pytest
import trio

from arena.core.lobby.client import Identity
from arena.core.protocol.errors import Refusal
from arena.core.protocol.requests import Hello
from arena.errors import ArenaError
from arena.ladder.accounts import hashing
from arena.ladder.accounts import sign_in as sign_in_module
from arena.ladder.accounts.people import Person
from arena.ladder.accounts.sign_in import Authenticator
from arena.ladder.accounts.throttle import FREE_TRIES, LONGEST_DELAY_S, MOST_WAITING, Throttle
from arena.ladder.admin import actions, control
from arena.ladder.submissions.versions import Versions
from arena.results.state.reading import read
from tests.support.lobby import Hall
from tests.support.state import accounts_of
from tests.support.submitted import accept


@pytest.fixture
def accounts(tmp_path, monkeypatch):
    monkeypatch.setattr(hashing, "_COST", (16, 1, 1))
    with accounts_of(tmp_path) as accounts:
        yield accounts


def checker(accounts, auth="open", hall=None, **options):
    authenticator = Authenticator(accounts, auth, (hall or Hall()).lobby, **options)

    async def sign_in(name, secret=None, address="loopback"):
        """The identity, or the code of the refusal."""
        try:
            return await authenticator.sign_in(Hello(name, secret), address)
        except Refusal as refusal:
            return refusal.code

    return sign_in


async def test_the_first_secret_claims_the_account_and_all_its_entries(accounts):
    sign_in = checker(accounts)
    assert await sign_in("Alice", "s3") == Identity("Alice", proven=True)
    assert await sign_in("alice") == await sign_in("alice@v2", "other") == "bad-secret"
    assert await sign_in("ALICE", "s3") == Identity("Alice", proven=True)
    assert await sign_in("alice@v2", "s3") == Identity("alice@v2", proven=True)


async def test_not_even_its_owner_connects_as_a_version_that_was_handed_in(accounts):
    sign_in = checker(accounts)
    await sign_in("ann", "s3")
    accept(Versions(accounts.db), "ann", "")
    accounts.add_entry("ann@1")
    assert await sign_in("Ann@1", "s3") == "name-taken"
    assert await sign_in("ann@laptop", "s3") == Identity("ann@laptop", proven=True)


async def test_an_entry_retired_while_its_secret_is_checked_stays_out(accounts):
    sign_in = checker(accounts)
    await sign_in("alice", "s3")

    async def retire():
        accounts.set_retired("alice", True)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(retire)
        assert await sign_in("alice", "s3") == "retired"


async def test_a_full_disk_turns_away_only_new_names_and_is_reported_once(accounts, monkeypatch, caplog):
    def fail(name):
        raise ArenaError("the disk is full")

    sign_in = checker(accounts)
    await sign_in("alice")
    monkeypatch.setattr(accounts, "add_entry", fail)
    assert await sign_in("bob") == await sign_in("cy", "s3") == "server-full"
    assert await sign_in("alice") == Identity("alice")
    assert (len(caplog.records), accounts.account("cy").secret) == (1, None)


async def test_names_that_differ_in_case_are_never_merged_without_a_secret(accounts):
    sign_in = checker(accounts)
    assert await sign_in("Bot") == Identity("Bot")
    assert await sign_in("bot") == await sign_in("bot", "mine") == "name-taken"


async def test_an_account_in_mid_match_without_a_secret_cannot_be_claimed(accounts):
    hall = Hall()
    alice, bob = hall.join("alice"), hall.join("bob")
    sign_in = checker(accounts, hall=hall)
    assert await sign_in("alice", "thief") == await sign_in("alice@x", "thief") == "name-taken"
    assert accounts.account("alice").secret is None
    hall.play_out(alice, bob)
    assert hall.records[0].reason == "played"


async def test_of_two_claims_at_once_one_wins(accounts):
    sign_in, verdicts = checker(accounts), []

    async def claim(secret):
        verdicts.append(await sign_in("alice", secret, address=secret))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(claim, "one")
        nursery.start_soon(claim, "two")
    assert verdicts == [Identity("alice", proven=True), "bad-secret"]


async def test_under_secret_auth_whoever_has_none_is_a_guest_and_leaves_no_trace(accounts):
    sign_in = checker(accounts, "secret")
    assert await sign_in("alice") == Identity("alice", guest=True)
    assert not accounts.accounts()
    assert await sign_in("alice", "s") == Identity("alice", proven=True)


async def test_under_invite_auth_only_the_host_makes_accounts(accounts):
    sign_in = checker(accounts, "invite")
    assert await sign_in("alice") == await sign_in("alice", "s") == "not-invited"
    accounts.set_secret("alice", hashing.slow_hash("s"))
    assert await sign_in("alice@v1", "s") == Identity("alice@v1", proven=True)


async def test_the_names_of_house_and_hosted_bots_are_reserved(accounts):
    sign_in = checker(accounts, hosted=["Teacher"])
    assert await sign_in("HOUSE-odds") == await sign_in("house-new") == "name-taken"
    assert await sign_in("teacher") == await sign_in("teacher@v2", "mine") == "name-taken"


async def test_new_entries_are_capped_by_account_and_by_address(accounts, monkeypatch):
    monkeypatch.setattr(sign_in_module, "NEW_NAMES_PER_ADDRESS", 2)
    sign_in = checker(accounts, hall=Hall(new_entries_per_day=2))
    names = ["a", "a@2", "a@3", "a"]
    assert [await sign_in(name) for name in names] == [
        Identity("a"),
        Identity("a@2"),
        "too-many-entries",
        Identity("a"),
    ]
    assert [await sign_in(name, "s", "192.0.2.1") for name in "xyz"][-1] == "throttled"
    assert accounts.account("z").secret is None


async def test_guessing_slows_only_that_account_from_that_address_and_locks_nobody_out(autojump_clock):
    throttle = Throttle()

    async def delay(account, address):
        start = trio.current_time()
        async with throttle.attempt(account, address):
            return trio.current_time() - start

    delays = []
    for _ in range(10):
        delays.append(await delay("alice", "school"))
        throttle.wrong("alice", "school")
    assert delays == [0] * FREE_TRIES + [1, 2, 4, 8] + [LONGEST_DELAY_S] * 3
    assert await delay("bob", "school") == await delay("alice", "home") == 0
    async with trio.open_nursery() as nursery:
        for _ in range(MOST_WAITING):
            nursery.start_soon(delay, "alice", "school")
        await trio.sleep(1)
        with pytest.raises(Refusal, match="too many tries"):
            await delay("alice", "school")
    await trio.sleep(1000)
    assert await delay("alice", "school") == 0


async def test_guesses_sent_all_at_once_are_throttled_too(accounts):
    sign_in, verdicts = checker(accounts), []
    await sign_in("alice", "right")

    async def guess(number):
        verdicts.append(await sign_in("alice", f"guess{number}", "192.0.2.1"))

    with trio.move_on_after(0.9):
        async with trio.open_nursery() as nursery:
            for number in range(50):
                nursery.start_soon(guess, number)
    assert verdicts.count("throttled") >= 20


def test_hashes_are_salted_and_hold_no_secret():
    first, second = hashing.slow_hash("hunter2"), hashing.slow_hash("hunter2")
    assert first != second
    assert "hunter2" not in first
    assert hashing.secret_matches("hunter2", first)
    assert not hashing.secret_matches("hunter3", first)


def test_a_newer_or_damaged_database_is_refused_by_name(tmp_path):
    with closing(sqlite3.connect(tmp_path / "accounts.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(ArenaError, match="format version 99"):
        read(tmp_path)
    (tmp_path / "accounts.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(ArenaError, match=r"accounts\.sqlite"):
        read(tmp_path)


@pytest.fixture
def scrypts(monkeypatch):
    """The secrets that scrypt has been run on."""
    hashed, scrypt = [], hashlib.scrypt
    monkeypatch.setattr(
        hashlib, "scrypt", lambda secret, **cost: hashed.append(secret) or scrypt(secret, **cost)
    )
    return hashed


async def test_a_drawn_secret_needs_no_slow_hash(accounts, scrypts, tmp_path):
    ((_, secret),) = await trio.to_thread.run_sync(
        control.perform, tmp_path, actions.Invite([Person("alice", "alice", {})]), print
    )
    sign_in = checker(accounts, "invite")
    assert await sign_in("alice", hashing.new_secret()) == "bad-secret"
    assert await sign_in("alice", secret) == Identity("alice", proven=True)
    assert not scrypts
    assert secret not in accounts.account("alice").secret


async def test_a_chosen_secret_keeps_scrypt_though_it_looks_drawn_and_is_slow_once_a_run(accounts, scrypts):
    secret = "s" + "0" * 24
    await checker(accounts)("alice", secret)
    sign_in = checker(accounts)
    assert [(await sign_in("alice", secret)).proven for _ in range(3)] == [True] * 3
    assert await sign_in("alice", "other") == "bad-secret"
    assert len(scrypts) == 2
    assert accounts.account("alice").secret.startswith("scrypt$")


async def test_a_slow_hash_as_version_2_marked_it_works(accounts):
    accounts.set_secret("alice", hashing.slow_hash("hunter2") + "$chosen")
    assert await checker(accounts)("alice", "hunter2") == Identity("alice", proven=True)
