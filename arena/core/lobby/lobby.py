"""Who is here, who wants to play, and who is playing."""

import logging
from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from msgspec.structs import replace

from arena.core.gate import Gate
from arena.core.lobby.client import Client, Identity, Request
from arena.core.lobby.limits import Limits, Meter
from arena.core.lobby.schedule import Schedule
from arena.core.lobby.tables import Table, Tables
from arena.core.lobby.troubles import Troubles
from arena.core.lobby.watchers import Watchers
from arena.core.protocol.errors import Refusal, quoted
from arena.core.protocol.lines import VERSION
from arena.core.protocol.messages import Bye, Done, Error, Greeting, Queued, Welcome
from arena.core.protocol.names import FRIENDLY, account_of
from arena.core.protocol.requests import Play
from arena.core.record import Record
from arena.core.referee.pool import Pool
from arena.core.standing import Standing
from arena.errors import suggest

log = logging.getLogger(__name__)

_LINES_PER_MATCH = 3
"""Each match forgives this many lines, so that a fast bot may send `PLAY matches=1` every time."""
_IDLE_VISITOR_S = 120
_STARTS_AT_ONCE = 200
_STRANGERS_A_TICK = 32
"""No step takes long, however many wait for it, so that nobody can keep a deadline from being ruled on."""
_ADDRESS_RATES = 10
"""The strangers at one address may together send as much as this many connections."""


class Lobby:
    """Whatever it has to say goes into the clients' outboxes, for the caller to send.

    `save` hands a record to the log, and returns False if the log cannot take it yet.
    """

    def __init__(
        self,
        pools: Sequence[Pool],
        schedule: Schedule,
        save: Callable[[Record], bool],
        limits: Limits,
        troubles: Troubles | None = None,
    ) -> None:
        self.pools = {pool.name.lower(): pool for pool in pools}
        self.limits = limits
        self.practice: str | None = None
        """The pool in which a person gets a match at once."""
        self.standings: Mapping[str, Sequence[Standing]] = {}
        """By pool, for `RANK`."""
        self.gate = Gate()
        self.entries: dict[str, Client] = {}
        """By lower-case name: those signed in, and those whose seats are held for their return."""
        self.clients: set[Client] = set()
        self.urgent: set[Client] = set()
        """Clients whose outboxes should go now. Other lines may wait for the next tick."""
        self.watchers = Watchers(self.urgent)
        self.tables = Tables(save, self.urgent, self._seat_freed, lambda name: self.gate.name(name))
        self.closing = False
        """No new match starts."""
        self.unwritable = False
        """The data folder cannot take a record, though none may be waiting yet."""
        self.troubles = troubles or Troubles()
        self.stalled_s = 0.0
        self._schedule = schedule
        self._strangers: dict[Client, float] = {}
        """Those who have not signed in, and when each was last seen watching."""
        self._address_lines: dict[str, Meter] = {}
        """The last to be charged is last."""
        self._accounts: dict[str, set[Client]] = {}
        self._last_tick = 0.0
        self._changed = False

    @property
    def paused(self) -> bool:
        """No match starts until the log can be written again."""
        return self.unwritable or self.tables.stuck

    def connect(self, address: str, now: float, *, trusted: bool = False) -> Client:
        client = Client(address, now, self.urgent, trusted=trusted)
        self.clients.add(client)
        if not trusted:
            self._strangers[client] = now
        names = tuple(pool.name for pool in self.pools.values())
        first = self.practice or next((pool.name for pool in self.pools.values() if not pool.coach), names[0])
        client.say(Greeting(VERSION, names, comment=f"new here? type HELLO yourname, then PLAY {first}"))
        return client

    def strangers(self) -> list[Client]:
        """The connections that have not signed in, in no order."""
        return list(self._strangers)

    def charge_address(self, address: str, lines: float, now: float) -> bool:
        """Count the lines of a stranger or a guest. Returns whether its address is flooding."""
        meter = self._address_lines[address] = self._address_lines.pop(address, Meter(now))
        return meter.charge(lines, _ADDRESS_RATES * self.limits.lines_per_second, now)

    def account_in_use(self, account: str) -> bool:
        """Whether any of its entries is connected or holds a seat."""
        return account in self._accounts

    def clients_of(self, account: str) -> list[Client]:
        return list(self._accounts.get(account, ()))

    def admit(self, client: Client, identity: Identity, now: float) -> None:
        """Complete the sign-in that `client.hello` asked for."""
        assert client.hello is not None
        old = None if identity.extra else self.entries.get(identity.name.lower())
        if old and not (identity.proven and old.identity and old.identity.proven):
            self.dismiss(client, Refusal("name-taken", f"{old.name} is connected; choose another name"), now)
            return
        client.identity, client.name, client.account = identity, identity.name, account_of(identity.name)
        client.tables, client.house = min(client.hello.tables, identity.most_tables), identity.house
        if not client.trusted:
            client.tables = min(client.tables, self.limits.tables_per_account)
        client.hello = None
        self._strangers.pop(client, None)
        if not identity.extra:
            self.entries[client.name.lower()] = client
            self._accounts.setdefault(client.account, set()).add(client)
        client.say(Welcome(client.name, client.tables, identity.guest))
        if old:
            for match in old.seats:
                self.watchers.unfollow(client, match)  # A seat hears its own match already.
            self.tables.hand_over(old, client, now)
            self.dismiss(
                old, Refusal("replaced", "this entry signed in again elsewhere; do not reconnect"), now
            )
            self._forget(old)

    def dismiss(self, client: Client, refusal: Refusal, now: float) -> None:
        """Say `BYE` and disconnect."""
        if not client.closed:
            client.bye = Bye(refusal.code, comment=refusal.advice)
            self.disconnect(client, now)
            client.say(client.bye)

    def disconnect(self, client: Client, now: float) -> None:
        """Its seats are held while their clocks run if it can prove who it is, and forfeited if not."""
        if client.closed:
            return
        client.closed = True
        client.stopping = False
        self.urgent.add(client)
        self.clients.discard(client)
        self._strangers.pop(client, None)
        self.watchers.unfollow(client)
        self._unqueue(client)
        proven = client.identity and client.identity.proven
        for table, seat in self.tables.seats_of(client):
            if client.relayed and not client.bye:
                self.tables.call_off(table, now)
            # With no clock to run out, a held seat would keep the others waiting for ever.
            elif not client.house and (not proven or table.match.spec.pool.move_ms is None):
                self.tables.leave(table, seat, "forfeit", "disconnect", now)
        for table, seat in self.tables.seats_of(client):
            table.match.announcer.unseat(seat)
        if not client.seats:
            self._forget(client)

    def shut_down(self, now: float) -> None:
        """Say `BYE` to all. Matches still running are abandoned: it is not their players' fault."""
        self.closing = True
        self.tables.save_finished(now)
        self.tables.abandon_all()
        for client in list(self.clients):
            self.dismiss(client, Refusal("shutdown", "the server is stopping; reconnect later"), now)

    def give_up(self, client: Client, action: str, reason: str | None, now: float) -> None:
        """Leave the queue and every match. A house bot's seats wait for its restart."""
        self._unqueue(client)
        client.stopping = False
        for table, seat in [] if client.house else self.tables.seats_of(client):
            self.tables.leave(table, seat, action, reason, now)

    def queue(self, client: Client, play: Play, now: float) -> None:
        """Raises Refusal, and then the client is in no queue."""
        self._unqueue(client)
        pool = self._join(client, play, now)
        when = "in a moment" if pool.name == self.practice else "once there is an opponent"
        client.say(Queued(pool.name, comment=f"a match starts {when}" if pool.coach else ""))

    def change_pools(self, pools: Sequence[Pool], meanwhile: Callable[[], None], now: float) -> None:
        """Take everybody out of the schedule, call `meanwhile`, and put them back on the new terms.

        Whoever has no place any more is told why. Running matches keep their own terms.
        """
        queued = [(client, client.request) for client in self.entries.values() if client.request]
        for client, _ in queued:
            self._unqueue(client)
        self.pools = {pool.name.lower(): pool for pool in pools}
        meanwhile()
        for client, request in queued:
            name = request.asked.pool if request.friendly else request.pool.name
            try:
                if name and not client.house and name.lower() not in self.pools:
                    raise Refusal("unknown-pool", f"the host has closed {name}; POOLS lists the others")
                self._join(
                    client,
                    replace(request.asked, pool=None if client.house else name, matches=request.left),
                    now,
                )
            except Refusal as refusal:
                client.say(Error(refusal.code, comment=refusal.advice))
                self.stop(client)

    def _join(self, client: Client, play: Play, now: float) -> Pool:
        assert client.identity is not None
        pool = self.pool_named(play.pool)
        if friendly := bool(client.visitor or play.rules or play.seats):
            pool = replace(
                pool, name=FRIENDLY, rules=play.rules or pool.rules, seats=play.seats or pool.seats
            )
        if play.vs or friendly:
            pool = replace(pool, rated=False)
        if pool.rated and client.identity.guest:
            unrated = [other.name for other in self.pools.values() if not other.rated]
            instead = f", or PLAY {unrated[0]}" if unrated else ""
            raise Refusal("secret-needed", f"{pool.name} is rated: sign in with HELLO NAME secret=S{instead}")
        request = Request(pool, play.matches, play.vs, asked=play, friendly=friendly)
        self._schedule.join(client, request, now)
        client.request, client.stopping = request, False
        self._changed = True
        return pool

    def hold_back(self, client: Client) -> None:
        """Seat it at no more tables, whatever it asks for. Unlike `stop`, this tells it nothing."""
        client.tables = 0

    def stop(self, client: Client) -> None:
        """Leave the queue. `DONE` follows when the client's matches are over."""
        if client.closed:
            return
        self._unqueue(client)
        client.stopping = bool(client.seats)
        if not client.seats:
            client.say(Done())

    def pool_named(self, name: str | None) -> Pool:
        """The first pool if none is named. Raises Refusal."""
        if name is None:
            return next(iter(self.pools.values()))
        if name.lower() not in self.pools:
            raise Refusal("unknown-pool", f"there is no pool {quoted(name)}; {suggest(name, self.pools)}")
        return self.pools[name.lower()]

    def is_public(self, table: Table) -> bool:
        spec = table.match.spec
        return self.gate.shows_match(spec.pool.name, spec.match, spec.players)

    def start_matches(self, now: float) -> None:
        """Seat whom the schedule can, if anything has changed since it was last asked."""
        if not self._changed or self.closing or self.paused:
            return
        self._changed = False
        try:
            self._seat_pairings(now)
        except Exception:  # It is not the fault of the client whose line happened to lead here.
            log.exception("an error in the schedule")

    def _seat_pairings(self, now: float) -> None:
        for pairing in islice(self._schedule.pairings(now), _STARTS_AT_ONCE):
            table = self.tables.lay(pairing)
            for client in pairing.clients:
                if client and (request := client.request):
                    request.waiting = None
                    client.lines.debt -= _LINES_PER_MATCH
                    if request.left is not None:
                        request.left -= 1
                        if not request.left:
                            self.stop(client)
            if self.is_public(table):
                self.watchers.match_began(table)
            self.tables.start(table, now)

    def tick(
        self,
        now: float,
        read: Callable[[Client], None] = lambda client: None,
        is_blocked: Callable[[Client], bool] = lambda client: False,
    ) -> None:
        """Let time pass, at a cost that follows what is due. A timeout is ruled one tick after its deadline.

        `read` takes in any input that waits from a client. `is_blocked` says whether its output is waiting.
        """
        last, self._last_tick = self._last_tick, now
        self.tables.expire(last, now, read)
        if int(now) != int(last):
            self._every_second(now)
        self._changed = True
        self.start_matches(now)
        for client in list(self._schedule.spent()):
            self.stop(client)
        self.tables.send_spare()
        self.watchers.tick(is_blocked)
        self._check_strangers(now)

    def _check_strangers(self, now: float) -> None:
        patience = self.limits.sign_in_s
        for client in list(islice(self._strangers, _STRANGERS_A_TICK)):
            watched = self._strangers.pop(client)
            watched = self._strangers[client] = now if client in self.watchers else watched
            if max(client.lines.charged, watched) + patience < now and not client.hello:
                advice = f"send HELLO NAME and a newline within {patience:g} seconds of connecting"
                self.dismiss(client, Refusal("sign-in-timeout", advice), now)

    def _every_second(self, now: float) -> None:
        long_ago = now - 2 * Meter.BURST_S
        while (address := next(iter(self._address_lines), None)) and (
            self._address_lines[address].charged < long_ago
        ):
            del self._address_lines[address]
        self.tables.save_finished(now)
        for table in map(self.tables.live.__getitem__, self._schedule.in_the_way()):
            if table.on_turn and table.on_turn.visitor and now - table.changed > _IDLE_VISITOR_S:
                self.tables.leave(table, table.match.game.turn, "forfeit", "absent", now)
        if self.paused:
            for client in self.entries.values():
                client.explain_wait("disk", "the server cannot write its log; play resumes when it can")

    def _unqueue(self, client: Client) -> None:
        if client.request:
            self._schedule.leave(client, client.request)
            client.request = None

    def _seat_freed(self, client: Client, table: Table, seat: int, now: float) -> None:
        self._changed = True
        self._schedule.seat_freed(client, table.match, seat, now)
        if not client.seats:
            if client.closed:
                self._forget(client)
            elif client.stopping:
                self.stop(client)

    def _forget(self, client: Client) -> None:
        if self.entries.get(client.name.lower()) is client:
            del self.entries[client.name.lower()]
        if others := self._accounts.get(client.account):
            others.discard(client)
            if not others:
                del self._accounts[client.account]
