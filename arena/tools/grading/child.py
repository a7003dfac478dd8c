"""The server's child that marks its ladder. The server imports this module, so the rest is imported late."""

from arena.ladder.marking.marker import MarkLadder
from arena.results.marks import Mark
from arena.runtime.channel import Channel, Handlers
from arena.runtime.children import answer_parent


def _handlers(server: Channel) -> Handlers:
    async def mark(request: MarkLadder) -> list[tuple[Mark, bytes]]:
        from arena.tools.grading.for_server import mark_ladder

        return await mark_ladder(request, server)

    return Handlers(mark)


if __name__ == "__main__":
    answer_parent(_handlers)
