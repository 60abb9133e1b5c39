"""The command line's verbs, on data frames."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, overload

from kleave._engine import Survey, fit_table
from kleave._flags import BalanceFlags, BisectFlags, Flags, command_line
from kleave._frames import Frame, Library, as_table
from kleave._plans import Comparison, Plan

if TYPE_CHECKING:
    from typing_extensions import Unpack


@overload
def balance(frame: Frame, k: range, **flags: Unpack[BalanceFlags]) -> Comparison: ...
@overload
def balance(frame: Frame, k: int | str | None = None, **flags: Unpack[BalanceFlags]) -> Plan: ...
def balance(
    frame: Frame, k: int | str | range | None = None, **flags: Unpack[BalanceFlags]
) -> Plan | Comparison:
    """Make compact groups of equal size, or within limits.

    The keywords are the flags of ``kleave balance``, with ``_`` for ``-``. A range of ``k`` compares.
    """
    return _run("balance", BalanceFlags, frame, k, flags)


@overload
def bisect(frame: Frame, k: range, **flags: Unpack[BisectFlags]) -> Comparison: ...
@overload
def bisect(frame: Frame, k: int | str | None = None, **flags: Unpack[BisectFlags]) -> Plan: ...
def bisect(
    frame: Frame, k: int | str | range | None = None, **flags: Unpack[BisectFlags]
) -> Plan | Comparison:
    """Grow a tree of groups, each time splitting the one whose split helps most.

    The keywords are the flags of ``kleave bisect``, with ``_`` for ``-``. A range of ``k`` compares.
    """
    return _run("bisect", BisectFlags, frame, k, flags)


@overload
def kmeans(frame: Frame, k: range, **flags: Unpack[Flags]) -> Comparison: ...
@overload
def kmeans(frame: Frame, k: int, **flags: Unpack[Flags]) -> Plan: ...
def kmeans(frame: Frame, k: int | range, **flags: Unpack[Flags]) -> Plan | Comparison:
    """Make the most compact groups, whatever their sizes.

    The keywords are the flags of ``kleave kmeans``, with ``_`` for ``-``. A range of ``k`` compares.
    """
    return _run("kmeans", Flags, frame, k, flags)


def _run(verb: str, known: type, frame: Frame, k: object, flags: Mapping[str, Any]) -> Plan | Comparison:
    words, tables = command_line(verb, known.__annotations__, k, flags)
    result, library = fit_table(words, as_table("frame", frame), tables), Library.of(frame)
    return Comparison(result, library) if isinstance(result, Survey) else Plan(result, library)
