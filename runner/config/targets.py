"""Importing the metric, splitter or study that a card names."""

import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from runner.errors import UserError


@contextmanager
def importing_from(folders: Sequence[Path]) -> Iterator[None]:
    """Make the working directory and these folders importable for a while."""
    added = [str(folder.absolute()) for folder in (Path(), *folders)]
    sys.path[:0] = added
    try:
        yield
    finally:
        for folder in added:
            sys.path.remove(folder)


def imported_target(target: str, owner: str) -> Any:
    """`owner` starts a message, as in "The metric 'mine'"."""
    module, _, name = target.rpartition(".")
    if not module:
        raise UserError(f"{owner} needs a target of the form my_module.name, not '{target}'.")
    with users_code(f"{owner} cannot be loaded from {target}"):
        try:
            return resolve_name(f"{module}:{name}")
        except ModuleNotFoundError as error:
            if error.name != module.partition(".")[0]:
                raise
            raise UserError(
                f"{owner} cannot be loaded: there is no module {error.name}. "
                f"Put {error.name}.py in the working directory or the config folder."
            ) from None


@contextmanager
def users_code(what_failed: str, but: type[Exception] = UserError) -> Iterator[None]:
    """Turn an exception into one message, which ends with the line that raised it."""
    try:
        yield
    except (UserError, but):
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise UserError(
            f"{what_failed}: {type(error).__name__}: {error} "
            f"({Path(place.filename).name}, line {place.lineno})."
        ) from error
