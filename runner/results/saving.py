"""The files that hold a run's results, and reading them back. Nothing that they name is run."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from runner.config.axes import AXES
from runner.config.compose import default_config, merged
from runner.config.settings import Settings
from runner.config.validation import parsed
from runner.errors import UserError
from runner.file_names import file_names
from runner.results import old_formats
from runner.results.manifest import (
    Description,
    Manifest,
    file_checksum,
    manifest_of_run,
    open_saved,
    profiles_in,
)
from runner.results.model import Results, Surface, is_detail
from runner.results.recorded_paths import restored, with_anonymous_texts
from runner.results.records import read_records, results_csv

MOST_SAVED_SCORES = 50_000_000  # about 0.4 GB
_DETAILS, _SURFACES, _CURVES = "details.parquet", "surfaces.parquet", "curves.parquet"
_SMALL_COUNTS = {"use_dictionary": False, "use_byte_stream_split": True, "compression_level": 9}
_TEXT_COLUMNS = ("dataset", "detector", "params", "protocol", "status", "message", "shared", *AXES)
# A file's bytes or, where they may be many, a function that writes them.
Content = bytes | Callable[[IO[bytes]], None]


def result_files(results: Results) -> Iterator[tuple[str, Content]]:
    """Yield the path and content of each file that `load_results` reads, but for the manifest."""
    frame = results.frame
    yield "results.csv", results_csv(frame)
    counts = results.timings[results.measurements].convert_dtypes()  # whole, even beside gaps
    yield "timings.csv", results_csv(results.timings.assign(**counts))
    details = frame[list(filter(is_detail, frame.columns))]
    if results.settings.report.results_only:  # meant for sharing, and tracebacks quote code
        details = details.assign(traceback="")
    yield _DETAILS, _parquet(pa.Table.from_pandas(details, preserve_index=False))
    if results.surfaces:
        yield _SURFACES, _parquet(pa.Table.from_pylist(list(map(_as_lists, results.surfaces))))
    scores, has_scores = results.scores, saves_scores(results)
    if has_scores:
        yield from _score_files(results)
    if fits := [fit for fit in scores.with_curves if not (has_scores and fit in scores)]:
        yield _CURVES, _parquet(scores.curves_table(fits), **_SMALL_COUNTS)


def saves_scores(results: Results) -> bool:
    report = results.settings.report
    return report.options.scores and not (report.results_only or has_too_many_scores(results))


def has_too_many_scores(results: Results) -> bool:
    return results.scores.total_rows > MOST_SAVED_SCORES


def _score_files(results: Results) -> Iterator[tuple[str, Content]]:
    fits = results.frame.drop_duplicates("fit")[["fit", *results.fit_columns]]
    stems = file_names(results.datasets)
    for dataset, names in fits[fits["fit"].isin(list(results.scores))].groupby("dataset"):
        write = partial(results.scores.write_parquet, names.drop(columns="dataset"))
        yield f"scores/{stems[dataset]}.parquet", write


def _parquet(table: pa.Table, **options: Any) -> bytes:
    buffer = BytesIO()
    pq.write_table(table, buffer, compression="zstd", store_schema=False, **options)
    return buffer.getvalue()


def _as_lists(surface: Surface) -> dict[str, Any]:
    fields = asdict(surface).items()
    return {name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in fields}


def saved_settings(manifest: Manifest, folder: Path) -> Settings:
    """Parse the manifest's config. Keys that its release lacked take their defaults."""
    config = old_formats.config_of(manifest) if manifest.format_version == 1 else manifest.config
    config, defaults = restored(config, folder), default_config()
    # No release before 0.4.0 used a prompt.
    config["embedders"] = {n: {"prompt": ""} | c for n, c in config.get("embedders", {}).items()}
    whole = {key: config[key] for key in ("detectors", "metrics", "protocol") if key in config}
    return parsed(merged(defaults, config) | whole)


def load_results(folder: Path) -> Results:
    manifest = manifest_of_run(folder)
    try:
        if manifest.is_edited:
            raise UserError("the config in its manifest was edited.")
        return _loaded(manifest, folder)
    except UserError as error:
        raise UserError(f"Cannot open the results in {folder}: {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError, pa.ArrowException):
        raise UserError(
            f"Cannot open the results in {folder}: its files are damaged, or not outlierbench's."
        ) from None


@contextmanager
def _checked_file(folder: Path, manifest: Manifest, name: str) -> Iterator[IO[bytes]]:
    """Open one of the report's files, provided that it has the checksum in the manifest."""
    try:
        file = open_saved(folder, name)
    except FileNotFoundError:
        raise UserError(f"{name} is missing.") from None
    except OSError as error:
        raise UserError(f"{name} cannot be read ({error.strerror or error}).") from None
    with file:
        content: Any = file
        if file_checksum(file) != manifest.files.get(name):
            file.seek(0)
            # Git may have changed the line endings on the way from a co-author.
            content = BytesIO(file.read().replace(b"\r\n", b"\n") if name.endswith(".csv") else b"")
            if file_checksum(content) != manifest.files.get(name):
                raise UserError(f"{name} has changed since the report was written.")
        content.seek(0)
        yield content


def _loaded(manifest: Manifest, folder: Path) -> Results:
    def read(name: str) -> bytes:
        with _checked_file(folder, manifest, name) as file:
            return file.read()

    settings = saved_settings(manifest, folder)
    if manifest.format_version == 1:
        settings = old_formats.as_run(settings, read)
        description = old_formats.description_of(manifest, settings, read)
        entries = old_formats.dataset_entries(manifest, read)
    else:
        description, entries = Description.model_validate(manifest.results), manifest.datasets

    texts = list(_TEXT_COLUMNS)
    if study := description.study:
        description.study = old_formats.with_descriptions(study, settings)
        first = study.columns_of(study.conditions[0])
        texts += [column for column, value in first.items() if isinstance(value, str)]
    results = Results(
        settings,
        read_records(read("results.csv"), texts),
        read_records(read("timings.csv"), texts),
        profiles_in(restored(entries, folder)),
        detector_sources={
            name: old_formats.versioned_sources(each)
            for name, each in manifest.detector_sources.items()
        },
        **dict(description),
    )
    if manifest.format_version == 1:
        frame = old_formats.with_details(results)
    else:
        frame = results.frame.join(pq.read_table(BytesIO(read(_DETAILS))).to_pandas())
    frame = old_formats.with_later_details(results, frame)
    _check_names(results, frame)

    names = results.fit_columns
    fits = frame.drop_duplicates("fit")[["fit", *names]]
    timings = results.timings.astype(frame[names].dtypes.to_dict()).merge(fits, on=names)
    for name in manifest.files:
        # The largest part may have been left out of a folder that was sent.
        if name.startswith("scores/") and (folder / name).exists():
            with _checked_file(folder, manifest, name) as file:
                results.scores.read_parquet(file)
    if _CURVES in manifest.files:
        results.scores.add_curves(pq.read_table(BytesIO(read(_CURVES))))
    surfaces = _surfaces_in(read(_SURFACES)) if _SURFACES in manifest.files else []
    results = replace(results, frame=frame, timings=timings, surfaces=surfaces)
    return with_anonymous_texts(old_formats.without_old_choices(results))


def _check_names(results: Results, frame: pd.DataFrame) -> None:
    listed: dict[str, Collection[Any]] = {
        "dataset": results.datasets,
        "detector": results.detectors,
        "protocol": results.protocols,
        "origin": range(len(results.origins)),
    }
    for column, names in listed.items():
        if set(frame[column].unique()) - set(names):
            raise UserError(f"results.csv has a {column} that the manifest lacks.")
    if lacking := [name for name in results.metrics if name not in frame]:
        raise UserError(f"results.csv has no column {lacking[0]}.")


def _surfaces_in(content: bytes) -> list[Surface]:
    surfaces = []
    for fields in pq.read_table(BytesIO(content)).to_pylist():
        arrays = {name: np.array(v) for name, v in fields.items() if isinstance(v, list)}
        surfaces.append(Surface(**fields | arrays | {"extent": tuple(fields["extent"])}))
    return surfaces
