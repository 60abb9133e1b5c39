"""What `kleave.balance` and the other verbs return."""

from __future__ import annotations

import json
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from kleave._engine import Grouping, Survey
from kleave._frames import Frame, Library, Series, typed
from kleave._report import Report


class Plan:
    """A frame's rows in their groups. It prints as the command line's summary."""

    def __init__(self, grouping: Grouping, library: Library) -> None:
        self._grouping, self._library = grouping, library

    @cached_property
    def labels(self) -> Series:
        """Each row's group: its name, or its number from 1. It is missing where a row has none."""
        return self._library.coded(*self._grouping.labels())

    @cached_property
    def groups(self) -> Frame:
        """A row for each group, with its size, centre, distances and totals."""
        columns = dict(self._figures[2])
        columns["cluster"] = typed([str(group["cluster"]) for group in self.summary["groups"]])
        columns["size"] = np.asarray(columns["size"], np.int64)
        return self._library.frame(columns)

    @cached_property
    def details(self) -> Frame:
        """Each row's ``distance`` from its centre, and its ``nearest`` group."""
        distances, nearest = self._grouping.details()
        return self._library.frame({"distance": distances, "nearest": self._library.coded(*nearest)})

    @property
    def violations(self) -> list[dict[str, Any]]:
        """One entry for each rule that a group breaks. Only `evaluate` can find any."""
        return list(self.summary.get("violations", ()))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        summary: dict[str, Any] = json.loads(self._figures[1])
        return summary

    def report(
        self,
        path: str | PathLike[str] | None = None,
        *,
        row_name: str | None = None,
        tiles: str | None = None,
        tiles_credit: str | None = None,
    ) -> Report:
        """Return the page of ``--report``, and write it to ``path``. A notebook displays it inline.

        The column ``row_name``, or else the fit's ``id``, names the rows on it. ``tiles`` is the
        ``{z}/{x}/{y}`` address of a street map to put behind them.
        """
        return Report(self._grouping.report(path, row_name, tiles, tiles_credit))

    def regions(self, path: str | PathLike[str] | None = None) -> dict[str, Any]:
        """Return the GeoJSON of ``--regions``, with one area a group.

        They are also written to ``path``, in the format of its extension.
        """
        areas: dict[str, Any] = json.loads(self._grouping.regions(path))
        return areas

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file that `kleave.load` and ``kleave assign`` read, whole or not at all."""
        self._grouping.model.save(path)

    @cached_property
    def _figures(self) -> tuple[str, str, list[tuple[str, Any]]]:
        return self._grouping.figures()

    def __repr__(self) -> str:
        return self._figures[0].rstrip()


class Comparison:
    """Fits for a range of k. It prints as the command line's table.

    Attributes
    ----------
    levels : frame
        A row for each k that has a fit.
    summary : dict
        What ``--json`` prints.
    """

    def __init__(self, survey: Survey, library: Library) -> None:
        self._survey, (self._text, figures) = survey, survey.figures()
        self.summary: dict[str, Any] = json.loads(figures)
        levels = self.summary["levels"]
        self.levels: Frame = library.frame({key: [level.get(key) for level in levels] for key in levels[0]})

    def report(self, path: str | PathLike[str] | None = None) -> Report:
        """Return the page of ``--report``, and write it to ``path``. A notebook displays it inline."""
        return Report(self._survey.report(path))

    def __repr__(self) -> str:
        return self._text.rstrip()
