"""Names such as `amber-otter`, for accounts that must not tell who is behind them."""

from collections.abc import Container, Iterator
from itertools import count, product
from random import SystemRandom

_QUALITIES = """
    agile amber arctic azure balmy bold brave breezy bright brisk bronze calm candid cheery clever cobalt
    copper cosmic crimson dapper daring deft dusky eager fabled festive frosty gentle golden hardy honest
    indigo jaunty jolly keen lively lucid lunar mellow merry mighty misty nimble noble ochre plucky polar
    proud quick quiet rapid russet serene silver sleek solar spry steady sturdy swift tawny tidal vivid witty
"""
_ANIMALS = """
    alpaca auk badger beetle bison bittern caribou cheetah condor cougar coyote cricket curlew dingo dolphin
    egret elk falcon ferret firefly gazelle gecko grebe heron ibex ibis iguana impala jaguar kestrel koala
    lemur leopard llama lynx magpie manatee marmot meerkat mantis moose narwhal newt ocelot okapi orca oriole
    osprey otter owl panda pelican penguin plover puffin quokka salmon stoat tapir tern toucan walrus wombat
    yak
"""


def pseudonyms(taken: Container[str]) -> Iterator[str]:
    """Yield unused names at random, so that neither they nor their order tell of anybody."""
    pairs = list(map("-".join, product(_QUALITIES.split(), _ANIMALS.split())))
    for number in count(1):
        SystemRandom().shuffle(pairs)
        names = pairs if number == 1 else (f"{pair}-{number}" for pair in pairs)
        yield from (name for name in names if name not in taken)
