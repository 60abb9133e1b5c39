"""A report as a Python object, and what it needs to remember of a fit."""

from __future__ import annotations

from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from kleave._attributes import Attributes


@dataclass(frozen=True)
class Report:
    """A self-contained page. A notebook displays it inline."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and script apart from the notebook's.
        return (
            f'<iframe srcdoc="{escape(self.html)}" sandbox="allow-scripts" title="Kleave report"'
            ' style="width:100%;height:860px;border:0"></iframe>'
        )


@dataclass(frozen=True)
class Fitted:
    """What a fit was given beside its rows, and what it gave beside its model."""

    labels: NDArray[np.int32]
    off_boundary: int
    attributes: Attributes
