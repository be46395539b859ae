"""Paths of the built-in configs, and of the user's files and cache."""

from os.path import expanduser
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent.parent
# A wheel holds conf/, detectors/ and datasets/ inside the package; a checkout, beside it.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent


def expand_home(text: str) -> Path:
    """Expand `~` in a path. Path.expanduser would raise on a name such as "~old.csv"."""
    return Path(expanduser(text))  # noqa: PTH111


def chosen_or_cached(chosen: str | None, name: str) -> Path:
    """Return the folder that the user chose, or else `name` in the cache folder."""
    if chosen is not None:
        return expand_home(chosen).absolute()
    return user_cache_path("outlierbench", appauthor=False) / name


def board_parts(folder: Path) -> dict[str, Path]:
    """Find a board's archives by their detector, in order. One is named as in "03_knn.tar.xz"."""
    paths = sorted(folder.glob("[0-9][0-9]_*.tar.xz"))
    return {path.name[3:].removesuffix(".tar.xz"): path for path in paths}
