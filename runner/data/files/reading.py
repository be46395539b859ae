"""The readers' entry points, and the choice of a reader for a file."""

import shutil
import tarfile
from collections.abc import Callable, Sequence
from functools import partial, reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import pandas as pd

from runner.config.cards import ReadOptions, UnlabelledOptions
from runner.config.locations import expand_home
from runner.data.dataset import Dataset
from runner.data.files import array_files, matrices
from runner.data.files.array_files import Chooser, LibsvmText, StoredArrays
from runner.data.files.discovery import ARCHIVES, FORMATS, dataset_name, format_of, is_data_name
from runner.data.files.guards import check_bytes, naming, parsing
from runner.data.files.labels import NEEDS_LABELS, LabelColumn, NoLabels, read_labels
from runner.data.files.names import listed
from runner.data.files.tabular import features, frames, new_rows, text
from runner.data.files.tabular.cells import RawTable
from runner.data.files.tabular.columns import typed_frame
from runner.errors import UserError, writing_to_scratch
from runner.wording import counted

Content = RawTable | StoredArrays | LibsvmText


def read_dataset(
    path: Path,
    name: str,
    options: ReadOptions,
    *,
    set_aside: Sequence[str] = (),
    test_path: Path | None = None,
) -> Dataset:
    """Read a labelled dataset from a file of any format, followed by the rows of `test_path`."""
    paths = [path] if test_path is None else [path, test_path]
    contents = []
    for file in paths:
        with naming(file):
            contents.append(_read_content(file, _data_file_options(options)))
    texts = [each for each in contents if isinstance(each, LibsvmText)]
    stored = [each for each in contents if isinstance(each, StoredArrays)]
    tables = [each for each in contents if not isinstance(each, StoredArrays | LibsvmText)]
    with naming(" and ".join(map(str, paths))):
        if len(paths) not in (len(texts), len(stored), len(tables)):
            raise UserError("they are not both tables, arrays or LIBSVM. Save both in one format.")
        if tables:
            table = reduce(features.joined_tables, tables)
            labels = _read_label_file(options, len(tables[-1].cells), tables[-1])
            return features.labelled_dataset(table, name, set_aside, labels)
        if set_aside:
            raise UserError(f"it holds arrays, so it has no column '{set_aside[0]}'. Use a table.")
        stored = stored or [array_files.read_libsvm(texts)]
        return matrices.stacked_dataset(stored, name, options, partial(_read_label_file, options))


def read_scores(path: Path, options: ReadOptions) -> Dataset:
    """Read a table of labels and scores as a dataset, with a column of X for each method."""
    with naming(path):
        table = _read_raw_table(path, _data_file_options(options))
        labels = _read_label_file(options, len(table.cells), table)
        return features.scores_dataset(table, dataset_name(path), labels)


def read_table(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Read a table that has a header and needs no label. Numbers become floats, the rest text."""
    with naming(path):
        return typed_frame(_read_raw_table(path, options.model_copy(update={"header": True})))


def dataset_from_frame(
    frame: pd.DataFrame, name: str, options: ReadOptions, *, set_aside: Sequence[str] = ()
) -> Dataset:
    """Make a dataset of a DataFrame that holds the label beside the features."""
    with naming(name):
        table = frames.from_frame(frame, _data_file_options(options))
        labels = _read_label_file(options, len(frame), table)
        return features.labelled_dataset(table, name, set_aside, labels)


def dataset_from_arrays(X: Any, y: Any, name: str, options: ReadOptions) -> Dataset:
    """Make a dataset of features X and labels y, whose rows pair up by position."""
    with naming(name):
        if y is None:
            raise NoLabels(f"y is None. {NEEDS_LABELS}")
        rows = _rows_in(X, options)
        if isinstance(rows, StoredArrays):
            matrix = rows.parts[0][0]
            return matrices.with_matrix(
                _from_labels(y, len(matrix), name, options), matrix, options
            )
        return features.with_table(_from_labels(y, len(rows.cells), name, options), rows)


def read_unlabelled(data: Any, name: str, options: ReadOptions) -> Dataset:
    """Read a file, a DataFrame or an array as a dataset without labels, even if it has some."""
    keys = set(ReadOptions.model_fields)
    options = UnlabelledOptions(**_data_file_options(options).model_dump(include=keys))
    with naming(data if isinstance(data, Path) else name):
        if not isinstance(rows := _rows_in(data, options), StoredArrays):
            return features.unlabelled_dataset(rows, name)
        dataset = Dataset.unlabelled(name, len(matrix := rows.parts[0][0]))
        return matrices.with_matrix(dataset, matrix, options, rows.feature_names)


def read_new_rows(data: Any, dataset: Dataset, options: ReadOptions) -> new_rows.NewRows:
    """Read a file, a DataFrame or an array as further rows of the dataset."""
    keys = {"missing", "encoding", "decimal", "header", "sheet"}  # the others name columns
    # A known name marks the header line, as the label's name does in a labelled file.
    known = dataset.feature_columns[-1].name if dataset.schema.has_names else None
    options = UnlabelledOptions(
        label=known,
        has_several_columns=len(dataset.feature_names) > 1,
        **options.model_dump(include=keys),
    )
    with naming(data if isinstance(data, Path) else "The rows to score"):
        if not (isinstance(data, Path) or hasattr(data, "columns")):
            table = frames.from_matrix(matrices.as_matrix(data), options, [])
        elif isinstance(rows := _rows_in(data, options), StoredArrays):
            table = frames.from_matrix(rows.parts[0][0], options, rows.feature_names)
        else:
            table = rows
        return new_rows.rows_like(dataset, table)


def _rows_in(data: Any, options: ReadOptions) -> RawTable | StoredArrays:
    """Return the cells of a file, a DataFrame or an array, or else its one matrix of numbers."""
    if isinstance(data, Path):
        content = _read_content(data, options)
        content = array_files.read_libsvm([content]) if isinstance(content, LibsvmText) else content
        if not isinstance(content, StoredArrays):
            return content
        if len(content.parts) > 1:
            raise UserError("it has a training and a test part. Save the rows to score as X.")
        matrix, names = matrices.as_matrix(content.parts[0][0]), content.feature_names
        return StoredArrays([(matrix, None)], names if len(names) == matrix.shape[1] else [])
    if hasattr(data, "columns"):
        return frames.from_frame(data, options)
    if (matrix := matrices.as_matrix(data)).dtype.kind in "OSU":
        return frames.from_frame(pd.DataFrame(matrix), options)
    return StoredArrays([(matrix, None)], [])


def _from_labels(y: Any, rows: int, name: str, options: ReadOptions) -> Dataset:
    return read_labels(matrices.label_column(matrices.as_labels(y, rows)), name, options, rows)


def _data_file_options(options: ReadOptions) -> ReadOptions:
    """Remove `label` from the options where it picks a column of `label_file`."""
    return options.model_copy(update={"label": None}) if options.label_file else options


def _read_label_file(
    options: ReadOptions, rows: int, table: RawTable | None = None
) -> LabelColumn | None:
    """Read `label_file`, if given, and check it against the number of `rows` and the `table`."""
    if not options.label_file:
        return None
    path = expand_home(options.label_file)
    own = ReadOptions(**options.model_dump(include={"label", "outlier", "inlier", "encoding"}))
    with naming(path):
        try:
            labels = _label_file_column(path, own, rows, table)
        except UserError:  # header= is meant for the data, unless this file needs it too
            if not isinstance(options.header, bool):
                raise
            own = own.model_copy(update={"header": options.header})
            labels = _label_file_column(path, own, rows, table)
    return labels._replace(file=path.name, place=lambda at: f"{labels.place(at)} of {path.name}")


def _label_file_column(
    path: Path, options: ReadOptions, rows: int, table: RawTable | None
) -> LabelColumn:
    content = _read_content(path, options, array_files.choose_labels)
    if isinstance(content, LibsvmText):
        raise UserError("it is LIBSVM text, which has features too. Give it as data=.")
    if isinstance(content, StoredArrays):
        labels = matrices.label_column(matrices.column_of_labels(content.parts[0][0], options))
    else:
        labels = features.labels_from_file(content, table)
    if (count := len(labels.codes)) != rows:
        hint = " If its first line is a name, give header=true." if count == rows + 1 else ""
        raise UserError(
            f"it has {counted(count, 'label')} for {counted(rows, 'row')}, but needs one for each "
            f"row of the data or, if it has a test part, of that part.{hint}"
        )
    return labels


def _read_raw_table(path: Path, options: ReadOptions) -> RawTable:
    content = _read_content(path, options)
    if isinstance(content, StoredArrays | LibsvmText):
        raise UserError("it holds arrays, but a table with named columns is needed, such as CSV.")
    return content


def _read_content(
    path: Path, options: ReadOptions, choose: Chooser = array_files.choose_features_and_labels
) -> Content:
    kind = format_of(path)
    if not path.is_dir():
        _check_readable(path)
    match kind:
        case "npy":
            return array_files.read_npy(path)
        case "npz":
            return array_files.read_npz(path, options, choose)
        case "matlab":
            return array_files.read_matlab(path, options, choose)
        case "zip" | "tar":
            with writing_to_scratch(), TemporaryDirectory() as folder:
                return _read_content(_extract_table(path, kind, folder), options, choose)
        case "workbook":
            return frames.read_workbook(path, options)
        case "parquet" | "feather":
            return frames.read_columnar(path, kind, options)
        case "json":
            return frames.read_json_lines(path, options)
    return text.read_text(path, options)


def _check_readable(path: Path) -> None:
    try:
        with path.open("rb") as file:
            start = file.read(1024)
    except OSError as error:
        raise UserError(f"it cannot be opened ({error.strerror}).") from None
    if not start:
        raise UserError("the file is empty.")
    if path.suffix and not format_of(path) and b"\0" in start:
        raise UserError(
            f"there is no reader for this kind of file. Save it as one of {', '.join(FORMATS)}; "
            "text may be compressed (.gz, .bz2, .xz)."
        )


def _extract_table(path: Path, kind: str, folder: str) -> Path:
    """Copy an archive's one table into `folder`, ignoring its own folders, links and devices."""
    openers: dict[str, Callable[[], Any]] = {}
    with parsing(f"a {kind} file"), ZipFile(path) if kind == "zip" else tarfile.open(path) as pack:
        if isinstance(pack, ZipFile):
            for entry in pack.infolist():
                check_bytes(entry.file_size)
                if not entry.is_dir():
                    openers[entry.filename] = partial(pack.open, entry)
        else:
            for member in pack:  # checked one by one, as finding the next unpacks this one
                check_bytes(member.offset_data + member.size)
                if member.isfile():
                    openers[member.name] = partial(pack.extractfile, member)
        names = [name for name in openers if is_data_name(Path(name))] or list(openers)
        if len(names) != 1 or format_of(Path(names[0])) in ARCHIVES:
            raise UserError(
                f"it holds {listed(names) or 'nothing'}, but must hold one table. Unpack it, "
                "and name the files that you want."
            )
        target = Path(folder, Path(names[0]).name)
        with openers[names[0]]() as packed, target.open("wb") as copy:
            shutil.copyfileobj(packed, copy)
        return target
