"""What the host's actions can ask of a running server, and do to it."""

from typing import Any

from arena.core.lobby.listings import status
from arena.core.protocol.errors import Refusal
from arena.core.protocol.names import account_of
from arena.ladder.finals.state import progress
from arena.ladder.ladder import Ladder
from arena.ladder.marking.marker import Marker
from arena.ladder.reloading import Reloader
from arena.ladder.submissions.intake import Intake

_DISMISSALS = {
    "kicked": "the host has disconnected you",
    "banned": "the host has banned this account",
    "retired": "the host has retired this entry",
}


class Running:
    def __init__(self, ladder: Ladder, reloader: Reloader, intake: Intake | None, marker: Marker) -> None:
        self.marker = marker
        self.intake = intake
        self.ladder = ladder
        self.reload = reloader.reload

    def online(self) -> dict[str, str]:
        """Return the address of each entry that is connected."""
        return {c.name: c.address for c in self.ladder.lobby.entries.values() if not c.closed}

    def status(self) -> dict[str, Any]:
        lobby, finals = self.ladder.lobby, self.ladder.finals.open
        return {
            **status(lobby),
            "troubles": lobby.troubles.texts(),
            "warnings": self.ladder.warnings(),
            "online": self.online(),
            "strangers": [{"address": c.address, "watching": c in lobby.watchers} for c in lobby.strangers()],
            "finals": [f"{name} ({progress(final.state())})" for name, final in finals.items()],
        }

    def dismiss(
        self, name: str, code: str, *, only_entry: bool = False, member: str | None = None
    ) -> list[str]:
        """Disconnect an account's entries, or one, or those of one member, and return them."""
        lobby, server = self.ladder.lobby, self.ladder.server
        clients = lobby.clients_of(account_of(name))
        clients = [client for client in clients if not only_entry or client.name.lower() == name.lower()]
        if member is not None:
            clients = [client for client in clients if client.identity and client.identity.member == member]
        for client in clients:
            if client.identity and client.identity.submitted:
                lobby.hold_back(client)  # Its run ends after its match.
            else:
                lobby.give_up(client, "forfeit", "kicked", server.clock.now())
                server.dismiss(client, Refusal(code, _DISMISSALS[code]))
        return [client.name for client in clients]
