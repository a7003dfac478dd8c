"""Reaching a Dask cluster from Trio. To import this without Dask is a usage error."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import trio

from arena.errors import ArenaError, UsageError

try:
    import distributed as distributed
    from distributed.comm.addressing import get_address_host_port
    from distributed.versions import VersionMismatchWarning
except ImportError:
    raise UsageError("a scheduler needs Dask: pip install distributed") from None

T = TypeVar("T")

_CONNECT_S = 10


def scheduler_host(address: str, option: str) -> str:
    """`option` is where the user gave the address. Raises UsageError."""
    try:
        return get_address_host_port(address, strict=False)[0]
    except (ValueError, KeyError):
        raise UsageError(f"{option} takes an address such as tcp://10.0.0.1:8786, not {address}") from None


async def connect(address: str) -> Any:
    """A Dask client, for the caller to close. Raises ArenaError."""
    # It is a whole table, for differences that seldom matter.
    warnings.simplefilter("ignore", VersionMismatchWarning)
    client = partial(distributed.Client, address, timeout=_CONNECT_S, set_as_default=False)
    return await ask(client, f"cannot reach a Dask scheduler at {address}")


async def ask(call: Callable[[], T], failure: str = "the cluster failed") -> T:
    """Dask's client blocks, and raises whatever went wrong anywhere in the cluster."""
    try:
        return await trio.to_thread.run_sync(call, abandon_on_cancel=True)
    except ArenaError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        if "deserializ" in cause or isinstance(error, ImportError):
            cause += " Install this version of the arena wherever Dask runs."
        raise ArenaError(f"{failure}: {cause}") from None
