"""A board: a folder of archives, each with one detector's results on the same splits.

An archive is an ordinary folder of `results_only=true`, so adding one rewrites no other.
"""

import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from lzma import LZMAError
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from runner.config.locations import board_parts
from runner.errors import UserError
from runner.results.fit_scores import FitScores
from runner.results.joining import sorted_rows
from runner.results.model import Results
from runner.results.saving import load_results


def open_results(folder: Path) -> Results:
    """Load a report's folder, or a board's."""
    if not (parts := board_parts(folder)):
        return load_results(folder)
    loaded = []
    for part in parts.values():
        with unpacked(part) as report:
            loaded.append(load_results(report))
    return _stacked(loaded)


@contextmanager
def unpacked(part: Path) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        try:
            with tarfile.open(part) as archive:
                for member in filter(tarfile.TarInfo.isfile, archive):
                    if content := archive.extractfile(member):
                        (Path(folder) / Path(member.name).name).write_bytes(content.read())
        except (tarfile.TarError, LZMAError, EOFError):
            raise UserError(f"{part} is damaged.") from None
        yield Path(folder)


def pack(report: Path, part: Path) -> None:
    """Archive a folder of `results_only=true`, with nothing of its owner or its dates."""
    with tarfile.open(draft := part.with_suffix(".tmp"), "w:xz") as archive:
        for file in sorted(report.iterdir()):
            member, content = tarfile.TarInfo(file.name), file.read_bytes()
            member.size = len(content)
            archive.addfile(member, BytesIO(content))
    draft.replace(part)


def _stacked(parts: Sequence[Results]) -> Results:
    """Join the parts as `joined` would, without its checks, which the tests make of every board."""
    first, origins = parts[0], []
    frames, timings, scores, offset = [], [], FitScores(), 0
    for part in parts:
        origins += [origin for origin in part.origins if origin not in origins]
        places = dict(enumerate(map(origins.index, part.origins)))
        frame = part.frame
        frames.append(frame.assign(fit=frame["fit"] + offset, origin=frame["origin"].map(places)))
        timings.append(part.timings.assign(fit=part.timings["fit"] + offset))
        scores = scores.joined(part.scores, offset.__add__)
        offset += int(frame["fit"].max()) + 1
    return replace(
        first,
        settings=first.settings.changed(
            detectors={name: card for part in parts for name, card in part.detectors.items()}
        ),
        frame=sorted_rows(pd.concat(frames), first.fit_columns),
        timings=pd.concat(timings).sort_values(first.fit_columns, ignore_index=True),
        origins=origins,
        scores=scores,
        default_points={k: each for part in parts for k, each in part.default_points.items()},
        detector_sources={k: each for part in parts for k, each in part.detector_sources.items()},
    )
