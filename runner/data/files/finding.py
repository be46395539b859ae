"""From the entries of `data=` to named files."""

from collections.abc import Sequence
from pathlib import Path

from runner.config.locations import typed_path
from runner.data.files.formats import FORMATS, dataset_name, format_of
from runner.errors import UserError, did_you_mean

_NO_DATA = {"readme", "license", "licence"}


def find_files(entries: Sequence[str]) -> dict[str, Path]:
    """Each file by its dataset's name. A folder stands for the data files directly in it."""
    found: dict[str, Path] = {}
    for entry in entries:
        for path in _files_at(typed_path(entry)):
            # Names become file names in the report, where letter case may not tell them apart.
            first = found.setdefault(dataset_name(path).casefold(), path)
            if not first.samefile(path):
                raise UserError(
                    f"{first} and {path} would both be the dataset '{dataset_name(path)}'. "
                    "Rename one, or leave it out of data=."
                )
    return {dataset_name(path): path for path in found.values()}


def _files_at(path: Path) -> list[Path]:
    try:
        if not path.exists():
            raise UserError(f"{path}: there is no such file or folder.{_nearest(path)}")
        if not path.is_dir():
            return [path]
        files = sorted(filter(_is_data, path.iterdir()), key=lambda file: file.name)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None
    if not files:
        raise UserError(f"{path}: the folder holds no data files ({', '.join(FORMATS)}).")
    return files


def _is_data(path: Path) -> bool:
    return (
        format_of(path) is not None
        and not path.name.startswith((".", "~$"))
        and dataset_name(path).casefold() not in _NO_DATA
        and path.is_file()
    )


def _nearest(path: Path) -> str:
    """A hint for the first part of the path that does not exist."""
    while not path.parent.exists() and path.parent != path:
        path = path.parent
    neighbours = sorted(
        other.name
        for other in path.parent.glob("[!.]*")
        if other.is_dir() or format_of(other) is not None
    )
    return f" {did_you_mean(path.name, neighbours)}" if neighbours else ""
