"""The page of runs side by side."""

from collections.abc import Mapping, Sequence

from runner.report.exhibits import FigureExhibit, TableExhibit
from runner.report.side_by_side import SideBySide


def side_by_side_page(
    report: SideBySide,
    tables: Sequence[tuple[TableExhibit, Mapping[str, bytes]]],
    images: Sequence[tuple[FigureExhibit, Mapping[str, bytes]]],
) -> bytes:
    return b""
