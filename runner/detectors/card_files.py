"""The files that a detector's card names, beside its code."""

from pathlib import Path

from runner.config.cards import DetectorCard
from runner.execution.recording.inputs import file_state, matching_paths
from runner.execution.store import key_of
from runner.source_files import files_named_by


def files_of_card(card: DetectorCard) -> list[str]:
    """List the files of its command, of its parameters and of `depends_on`."""
    values = [value for point in card.combinations() for value in point.values()]
    listed = (path for pattern in card.depends_on or () for path in matching_paths(pattern))
    files = [path.as_posix() for path in filter(Path.is_file, listed)]
    return sorted({*files, *files_named_by([*values, *card.command])})


def checksum_of_files(name: str, card: DetectorCard) -> dict[str, str]:
    """Return the entry for those files among a detector's sources. It has none of their paths."""
    states = list(map(file_state, files_of_card(card.model_copy(update={"command": []}))))
    return {f"the files of '{name}'": key_of(states)} if states else {}
