"""The command line's flags as keywords. Its own parser reads them, so both know the same ones."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from kleave._engine import OptionError, Table
from kleave._frames import Frame, as_costs, as_table

Columns: TypeAlias = str | Sequence[str]
Share: TypeAlias = float | str
"""A fraction such as 0.05, or a percentage such as "5%"."""
Amount: TypeAlias = float | str
"""A number, or a share of the total such as "10%"."""
Source: TypeAlias = "Frame | str | os.PathLike[str]"


class Flags(TypedDict, total=False):
    """What every verb takes."""

    columns: Columns
    exclude: Columns
    categories: Columns
    lat: str
    lon: str
    weight: str
    id: str
    show: Columns
    label_column: str
    missing: Literal["fill", "skip", "error"]
    scale: Literal["auto", "none", "standard", "log"]
    metric: Literal["euclidean", "geographic", "cosine", "links"]
    objective: Literal["squared", "distance"]
    centers: Literal["rows"]
    decimal: Literal["point", "comma"]
    encoding: str
    links: Source
    link_length: str
    costs: Source | NDArray[Any]
    join_pieces: bool
    no_connected: bool
    tries: int
    seed: int
    max_iter: int
    threads: int


class BisectFlags(Flags, total=False):
    """What `bisect` takes."""

    max_size: float
    max_radius: float
    split_by: Literal["gain", "sse", "size"]
    refine: bool
    connected: bool
    method: Literal["auto", "textbook"]


class KMeansFlags(Flags, total=False):
    """What `kmeans` takes."""

    pin: str
    together: str
    apart: str
    within: str


class RuleFlags(KMeansFlags, total=False):
    """What `evaluate` takes."""

    min_size: Amount
    max_size: Amount
    tolerance: Share
    min: Mapping[str, Amount]
    max: Mapping[str, Amount]
    even: Mapping[str, Share]
    max_radius: float
    connected: bool
    groups: Source
    fixed: bool
    previous: str
    max_moves: int | Share | Mapping[str, Share]


class BalanceFlags(RuleFlags, total=False):
    """What `balance` takes."""

    leave_out: bool
    method: Literal["auto", "textbook"]


_SOURCES = ("groups", "links", "costs")


def command_line(
    verb: str, known: Iterable[str], k: object, flags: Mapping[str, Any]
) -> tuple[list[str], dict[str, Table]]:
    """The words of the command, and the frames that stand in for its files. None is as if not given."""
    if unknown := flags.keys() - set(known):
        raise TypeError(f"{verb}() got an unexpected keyword argument {min(unknown)!r}")
    words, tables = ["kleave", verb, "-"], {}
    if isinstance(k, range):
        if k.step != 1:
            raise OptionError(f"k must be a range in steps of 1, not {k}")
        k = f"{k.start}..{k.stop - 1}"
    if k is not None:
        words.append(f"-k={k}")
    for name, value in flags.items():
        if name in _SOURCES and not isinstance(value, str | os.PathLike | None):
            tables[name], value = (as_costs(value) if name == "costs" else as_table(name, value)), name
        words.extend(_words(name, value))
    return words, tables


def _words(name: str, value: object) -> Iterator[str]:
    flag = "--" + name.replace("_", "-")
    if isinstance(value, bool | np.bool_):
        yield from [flag] if value else []
    elif isinstance(value, Mapping):
        yield from (f"{flag}={column}={limit}" for column, limit in value.items() if limit is not None)
    elif isinstance(value, os.PathLike):
        yield f"{flag}={os.fspath(value)}"
    elif isinstance(value, Iterable) and not isinstance(value, str):
        items = list(value)
        if not items and name == "columns":
            raise OptionError("columns must name at least one column")
        yield from (f"{flag}={item}" for item in items)
    elif value is not None:
        yield f"{flag}={value}"
