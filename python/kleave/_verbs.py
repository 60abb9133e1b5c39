"""The command line's verbs, on data frames."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, overload

from kleave._engine import Model, Survey, fit_table
from kleave._flags import BalanceFlags, BisectFlags, KMeansFlags, RuleFlags, command_line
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
def kmeans(frame: Frame, k: range, **flags: Unpack[KMeansFlags]) -> Comparison: ...
@overload
def kmeans(frame: Frame, k: int, **flags: Unpack[KMeansFlags]) -> Plan: ...
def kmeans(frame: Frame, k: int | range, **flags: Unpack[KMeansFlags]) -> Plan | Comparison:
    """Make the most compact groups, whatever their sizes.

    The keywords are the flags of ``kleave kmeans``, with ``_`` for ``-``. A range of ``k`` compares.
    """
    return _run("kmeans", KMeansFlags, frame, k, flags)


def evaluate(
    frame: Frame, labels: str, *, model: Plan | str | PathLike[str] | None = None, **flags: Unpack[RuleFlags]
) -> Plan:
    """Score the groups in the column ``labels``. `Plan.violations` lists the rules that they break.

    The keywords are the flags of ``kleave evaluate``. A ``model``, which is a plan or the path of a saved
    one, gives the columns, the centres and its own rules.
    """
    words, tables = command_line(
        "evaluate", [*RuleFlags.__annotations__, "labels"], None, {**flags, "labels": labels}
    )
    saved = None
    if model is not None:
        words.append("--model=model")
        saved = model._grouping.model if isinstance(model, Plan) else Model.load(model)
    result = fit_table(words, as_table("frame", frame), tables, saved)
    assert not isinstance(result, Survey)
    return Plan(result, Library.of(frame))


def _run(verb: str, known: type, frame: Frame, k: object, flags: Mapping[str, Any]) -> Plan | Comparison:
    words, tables = command_line(verb, known.__annotations__, k, flags)
    result, library = fit_table(words, as_table("frame", frame), tables, None), Library.of(frame)
    return Comparison(result, library) if isinstance(result, Survey) else Plan(result, library)
