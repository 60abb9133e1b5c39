"""Carrying the driver's requests to the shards, and their merged reply back."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, pairwise, zip_longest
from typing import Any

from dask.base import compute
from dask.delayed import Delayed, delayed
from dask.system import CPU_COUNT
from distributed import Client, get_client

from kleave.dask._shards import Crew, Recipe, answer, combine

FAN_IN = 16
"""The most replies that one task, or the driver, merges. It bounds their memory."""

CREW = 16
"""The most partitions in a crew, so that Dask can still spill and recompute in moderate pieces."""


@dataclass
class Traffic:
    """What the driver exchanged with the workers during a fit."""

    rounds: int = 0
    sent: int = 0
    """The bytes of all requests. Each crew of partitions gets a copy."""
    received: int = 0
    """The bytes of all replies that reached the driver."""


class Transport:
    """The shards of one fit, wherever Dask keeps them."""

    def __init__(self, client: Client | None, crews: list[Any]) -> None:
        self._client, self._crews = client, crews
        self._last_round: list[Any] = []
        self.traffic = Traffic()

    def exchange(self, request: bytes) -> bytes:
        """Put a request to every shard, and return the merged reply."""
        pending = [self._submit(answer, crew, request) for crew in self._crews]
        while len(pending) > FAN_IN:
            pending = [
                self._submit(combine, *pending[at : at + FAN_IN]) for at in range(0, len(pending), FAN_IN)
            ]
        replies = self._gather(pending)
        self.traffic.rounds += 1
        self.traffic.sent += len(request)
        self.traffic.received += sum(map(len, replies))
        return combine(*replies)

    def each(self, function: Callable[..., list[Any]], *args: Any) -> list[Any]:
        """Call a function with each crew, and join the lists that it returns."""
        results = self._gather([self._submit(function, crew, *args) for crew in self._crews])
        return [item for items in results for item in items]

    def _submit(self, function: Callable[..., Any], *args: Any) -> Any:
        # A fresh key for each call: hashing the arguments would cost more than it could save.
        if self._client:
            return self._client.submit(function, *args, pure=False)
        return delayed(function, pure=False)(
            *(arg if isinstance(arg, Delayed) else _opaque(arg) for arg in args)
        )

    def _gather(self, pending: list[Any]) -> list[Any]:
        if not self._client:
            return list(compute(*pending))
        # The client spaces its messages out. Dropping these futures now, and not at the end of their
        # own round, keeps their release from delaying this round's tasks.
        self._last_round = pending
        return list(self._client.gather(pending))


@contextmanager
def connect(recipe: Recipe, parts: list[tuple[Any, ...]]) -> Iterator[Transport]:
    """Load the partitions and their other columns into shards, which live until the block ends."""
    client = _current_client()
    seats = _seats(client) if client else []
    count = min(len(parts), max(len(seats) if client else CPU_COUNT, -(-len(parts) // CREW)))
    runs = list(pairwise(len(parts) * crew // count for crew in range(count + 1)))
    make = delayed(recipe.shard, name="shard", pure=False)
    shards = [make(index, *part) for index, part in enumerate(parts)]
    if not client:
        loaded = compute(*shards)
        yield Transport(None, [Crew(list(loaded[low:high])) for low, high in runs])
        return
    # One crew for each thread. Left alone, Dask may put several on one worker and none on another.
    shards = client.compute(shards)
    crews = [
        client.submit(
            Crew, shards[low:high], workers=seat or None, allow_other_workers=bool(seat), pure=False
        )
        for (low, high), seat in zip(runs, cycle(seats or [""]))
    ]
    del shards
    try:
        yield Transport(client, crews)
    finally:
        for crew in crews:
            crew.release()


def _opaque(value: object) -> Delayed:
    """A value that Dask passes on without looking into it."""
    wrapped: Delayed = delayed(value, traverse=False)
    return wrapped


def _current_client() -> Client | None:
    try:
        return get_client()
    except ValueError:
        return None


def _seats(client: Client) -> list[str]:
    """Each worker's address once for each of its threads, in turns."""
    threads = ([address] * count for address, count in client.nthreads().items())
    return [address for turn in zip_longest(*threads) for address in turn if address]
