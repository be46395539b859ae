"""Find and read each dataset that the settings name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath

from runner.arrays import Indices
from runner.config.cards import DatasetCard, ReadOptions
from runner.config.locations import RESOURCES, chosen_or_cached, expand_home
from runner.config.settings import ReadingSettings
from runner.data.dataset import Dataset
from runner.data.downloads import check_counts, fetch
from runner.data.files import find_files, read_dataset
from runner.errors import UserError
from runner.wording import listed, valid_text

# Reads a dataset by its card, and sets the given columns aside from the features.
Reader = Callable[[DatasetCard, Sequence[str]], Dataset]


@dataclass(frozen=True)
class DatasetInput:
    """A dataset that is read only when its turn comes, so that many need little memory."""

    card: DatasetCard
    read: Reader
    path: Path | None = None  # of a file of the user's own

    @property
    def needs_embedding(self) -> bool:
        return bool(self.card.text) or self.card.images

    def dataset(self, split_column: str | None) -> Dataset:
        dataset = self.read(self.card, [*self.card.text, *filter(None, [split_column])])
        if split_column is not None and split_column not in dataset.set_aside:
            raise UserError(
                f"'{dataset.name}' is not a table, so it has no column '{split_column}'."
            )
        if not (dataset.X.shape[1] or self.needs_embedding):
            raise UserError(f"'{dataset.name}' has no feature beside the column '{split_column}'.")
        return dataset

    def file_rows(self, dataset: Dataset, *, keeps_split: bool) -> Indices:
        """Return each row's position in its file. Two files that are split anew count as one."""
        if keeps_split and self.card.test_path and dataset.is_test is not None:
            return dataset.places - dataset.is_test * dataset.test_start
        return dataset.places


def find_sources(
    reading: ReadingSettings, in_memory: Mapping[str, Reader]
) -> tuple[dict[str, DatasetInput], list[str]]:
    """Return the available datasets, and the names of those that `offline` leaves out."""
    cards, data_dir = _cards(reading), chosen_or_cached(reading.data_dir, "data")
    paths = {name: _local_file(name, card) for name, card in cards.items() if name not in in_memory}
    remote = {name: cards[name] for name, path in paths.items() if path is None}
    paths |= fetch(remote, data_dir, offline=reading.offline)
    sources, absent = {}, []
    for name, card in cards.items():
        own = expand_home(card.path) if card.path else None
        if name in in_memory:
            sources[name] = DatasetInput(card, in_memory[name], own)
        elif path := paths[name]:
            read = partial(_read, path, name)
            sources[name] = DatasetInput(card, read, own)
        else:
            absent.append(name)

    if absent and not sources:
        raise UserError(
            f"offline=true, and {data_dir} holds none of {listed(absent)}. Set data_dir= to their "
            "folder, or leave offline out."
        )
    if not sources:
        raise UserError(
            "No dataset was chosen. Add datasets=[glass,wine], data=FILE or +experiment=quick."
        )
    return sources, absent


def _cards(reading: ReadingSettings) -> dict[str, DatasetCard]:
    """Make a card for each dataset. The command's reading options apply to the user's own data."""
    typed = reading.model_dump(include=set(ReadOptions.model_fields), exclude_defaults=True)
    cards = dict(reading.datasets)
    for name, card in cards.items():
        if card.path or not (card.bundled or card.url):
            options = {key: value for key, value in typed.items() if card.path or key != "text"}
            cards[name] = DatasetCard(**options | card.model_dump(exclude_defaults=True))
    files = find_files(reading.data)
    if reading.test_data is not None and len(files) != 1:
        raise UserError("test_data= needs one file to train on: data=train.csv test_data=test.csv.")
    own = [
        (stem, DatasetCard(path=str(file), test_path=reading.test_data, **typed))
        for stem, file in files.items()
    ]
    own += [
        (expand_home(folder).resolve().name, DatasetCard(path=folder, images=True, **typed))
        for folder in reading.images
    ]
    for stem, card in own:
        if (name := valid_text(stem)) in cards:
            raise UserError(f"{card.path} and the dataset '{name}' have the same name. Rename one.")
        cards[name] = card
    own_cards = [card for card in cards.values() if not (card.bundled or card.url)]
    if reading.label_file is not None and (len(own_cards) != 1 or own_cards[0].images):
        raise UserError("label_file= goes with one file of rows: data=X.npy label_file=y.npy.")
    if reading.embedder and not any(card.text or card.images for card in cards.values()):
        raise UserError("embedder= has nothing to embed. Add text=[COLUMN] or images=FOLDER.")
    return cards


def _local_file(name: str, card: DatasetCard) -> Path | None:
    """Return the card's own or bundled file, or None if its file is one to download."""
    if card.path:
        for file in filter(None, (card.path, card.test_path, card.label_file)):
            if not expand_home(file).exists():
                raise UserError(f"The dataset '{name}' is at {file}, but there is no such file.")
        return expand_home(card.path)
    if card.bundled:
        return RESOURCES / "datasets" / "data" / card.bundled
    if card.file and card.url:
        return None
    raise UserError(f"The dataset card '{name}' names no file. Add `path: FILE` to it.")


def _read(path: Path, name: str, card: DatasetCard, set_aside: Sequence[str]) -> Dataset:
    if card.images:
        from runner.data.images import read_image_folder

        if card.text:
            raise UserError(f"'{name}' is a folder of images, so it has no column for text=.")
        return read_image_folder(path, name, card)
    test_path = expand_home(card.test_path) if card.test_path else None
    dataset = read_dataset(path, name, card, set_aside=set_aside, test_path=test_path)
    check_counts(card, dataset, path)
    return dataset


def moved_inputs(files: Sequence[str], image_folders: Sequence[str]) -> dict[str, Path]:
    """Return the new paths that a user gives for a saved run's inputs, by dataset name."""
    folders = {expand_home(folder).resolve().name: expand_home(folder) for folder in image_folders}
    return {valid_text(name): path for name, path in (find_files(files) | folders).items()}


def relocated_cards(
    cards: Mapping[str, DatasetCard],
    recorded_files: Mapping[str, str],
    folders: Sequence[Path],
    named: Mapping[str, Path],
    may_fetch: Callable[[DatasetCard], bool],
) -> tuple[dict[str, DatasetCard], list[str]]:
    """Point a saved run's cards to files on this machine, and explain those that cannot be.

    Search the `named` paths, the recorded path, the report `folders` and the working directory.
    """
    found, problems = {}, []
    for name, card in cards.items():
        if card.path:
            recorded = recorded_files.get(name, card.path)
            path = named.get(name) or find_moved_file([recorded, card.path], folders, named)
            paths, nearby = {"path": path}, [*folders, *([path.parent] if path else [])]
            for key in ("test_path", "label_file"):
                if file := getattr(card, key):
                    paths[key] = find_companion_file(file, recorded, nearby, named)
            if lost := next((key for key in paths if not paths[key]), None):
                file = recorded if lost == "path" else getattr(card, lost)
                key = "images" if card.images else "data"
                problems.append(f"'{name}' was read from {file}: point to it with {key}=.")
            else:
                found[name] = card.model_copy(update={key: str(at) for key, at in paths.items()})
        elif not (card.bundled or card.url):
            problems.append(f"'{name}' was passed from Python, so there is no file to read.")
        elif card.url and not may_fetch(card):
            problems.append(
                f"'{name}' comes from {card.url}, which no card here names. Give its card with "
                "--config-dir."
            )
        else:
            found[name] = card
    return found, problems


def find_companion_file(
    file: str, main_file: str, folders: Sequence[Path], moved: Mapping[str, Path]
) -> Path | None:
    """Find a dataset's second file, whose recorded path may be from another working directory."""
    beside = Path(main_file).with_name(PureWindowsPath(file).name)
    return find_moved_file([file, str(beside)], folders, moved)


def find_moved_file(
    recorded: Sequence[str], folders: Sequence[Path], moved: Mapping[str, Path]
) -> Path | None:
    base = PureWindowsPath(recorded[0]).name  # splits at either kind of slash
    places = [path for path in moved.values() if path.name == base]
    places += [*map(Path, recorded), *(folder / base for folder in folders), Path(base)]
    return next((place for place in places if place.exists()), None)
