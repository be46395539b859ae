"""`report.code=true`: the user's code, and all else that a reviewer needs to rerun a report."""

import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from runner.anonymity import anonymous, unattributed, with_texts
from runner.config.cards import COMMAND, OBJECT_PREFIX, DetectorCard, targets_in
from runner.config.catalog import Catalog
from runner.detectors.card_files import checksum_of_files, files_of_card
from runner.errors import UserError
from runner.execution.recording.inputs import file_state
from runner.file_names import file_names
from runner.results.model import Results
from runner.source_files import files_behind, files_named_by, own_files, project_files, source_name
from runner.wording import listed

_REFUSAL = "report.code=true cannot make the supplement"


def with_supplement(results: Results) -> Results:
    """Add the files of code/, where they are asked for. Call this while the code is importable."""
    if not results.settings.report.options.code:
        return results
    fitted = [
        name for at, names in results.detectors_by_origin() if not at.is_shipped for name in names
    ]
    cards = {name: card for name, card in results.detectors.items() if name in fitted}
    paths = {file: Path(file) for card in cards.values() for file in files_of_card(card)}
    paths |= _modules(results, cards)
    inside = {name: path for name, path in paths.items() if _may_be_copied(name)}
    files = {name: path.read_bytes() for name, path in inside.items()} | dict(
        _cards(results, cards)
    )
    shown = [results.settings.report.name, *results.datasets, *results.detectors]
    for name, content in (files | dict.fromkeys(shown, b"")).items():
        _check_anonymous(name, content)
    own = {
        "requirements.txt": _requirements(results),
        "README.md": _instructions(results, cards, sorted(paths.keys() - inside.keys())),
    }
    # A file of the user's keeps its name only where that is not needed here.
    files = {f"own_{name}" if name in own else name: content for name, content in files.items()}
    texts = ("message", "warnings", "traceback")
    frame = results.frame.assign(**{name: results.frame[name].map(unattributed) for name in texts})
    return replace(results, frame=frame, supplement=files | {k: v.encode() for k, v in own.items()})


def _modules(results: Results, cards: dict[str, DetectorCard]) -> Iterator[tuple[str, Path]]:
    """Find the user's modules and scripts, which must be those that gave the results."""
    experiment = results.experiment
    others: list[Any] = [
        experiment.protocol,
        *filter(None, [experiment.study]),
        *experiment.metrics.values(),
    ]
    targets = [card.target for card in (*cards.values(), *others)]
    for target in targets + targets_in([[card.params, card.grid] for card in cards.values()]):
        if target.startswith(OBJECT_PREFIX):
            raise UserError(f"{_REFUSAL} of {target}. Put it in a module, and give it a card.")
        behind = files_behind(target.rpartition(".")[0], sys.path)
        for module, file in own_files(behind, sys.path).items():
            yield source_name(module, file), Path(file)
    for detector, card in cards.items():
        now = checksum_of_files(detector, card)
        for name, checksum in results.detector_sources.get(detector, {}).items():
            if name.startswith("runner/") or now.get(name) == checksum:
                continue
            found = next((path for at in sys.path if (path := Path(at, name)).is_file()), None)
            if found is None or file_state(str(found)) != checksum:
                raise UserError(
                    f"{_REFUSAL}: '{detector}' was fitted with another version of {name}. Run this "
                    "in your project with its --config-dir, or fit the detector again."
                )
            yield name, found


def _may_be_copied(name: str) -> bool:
    """Refuse what lies outside the project, and names such as .git and .env, which are private."""
    return bool(project_files([name])) and not any(part[0] == "." for part in Path(name).parts)


def _cards(results: Results, detectors: dict[str, DetectorCard]) -> Iterator[tuple[str, bytes]]:
    """Write the cards of the user's own code as they were run, and so without their comments."""
    experiment, built_in = results.experiment, Catalog()
    groups: dict[str, dict[str, Any]] = {
        "detectors": detectors,
        "metrics": experiment.metrics,
        "protocol": {experiment.protocol.name: experiment.protocol},
        "study": {study.name: study for study in filter(None, [experiment.study])},
    }
    for group, cards in groups.items():
        for name, stem in file_names(cards).items():
            card = cards[name]
            if card.target and not (
                name in built_in.files(group) and built_in.has_target(group, card.target)
            ):
                keys = card.model_dump(exclude_defaults=True, exclude={"checksum"})
                keys = with_texts({k: v for k, v in keys.items() if v != COMMAND}, anonymous)
                content = keys if group in ("protocol", "study") else {name: keys}
                text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
                yield f"conf/{group}/{stem}.yaml", text.encode()


def _check_anonymous(name: str, content: bytes) -> None:
    is_text = b"\0" not in content
    # In binary data a short name occurs by chance, so only paths are looked for.
    hidden = unattributed if is_text else anonymous
    for number, line in enumerate([name, *content.decode(errors="replace").splitlines()]):
        if hidden(line) != line:
            place = f"line {number} of {name}" if number and is_text else f"'{name}'"
            raise UserError(
                f"{_REFUSAL}: {place} has your home folder, your user name or this machine's "
                "name. Take that out, and run the command again."
            )


def _requirements(results: Results) -> str:
    origins = [each for each in results.origins if not each.is_shipped] or results.origins
    versions = {name: at for origin in origins for name, at in origin.versions.items()}
    return "".join(
        f"{name}=={at.partition('+')[0]}\n"  # PyPI has no local builds, such as 2.1.0+cpu
        for name, at in sorted(versions.items())
        if name not in ("python", "outlierbench")
    )


def _instructions(results: Results, cards: dict[str, DetectorCard], outside: list[str]) -> str:
    versions = results.origins[-1].versions
    verify = ["python", "-m", "runner", "verify=..", "trust_code=true"]
    if 0 < len(cards) < len(results.detectors):  # the others are a board's
        verify.append(f"detectors=[{','.join(cards)}]")
    programs = sorted({card.command[0] for card in cards.values() if card.command})
    scripts = [each for each in project_files(files_named_by(programs)) if os.access(each, os.X_OK)]
    steps = [["pip", "install", "-r", "requirements.txt"], *(["chmod", "+x", s] for s in scripts)]
    absent = [*outside, *(each for each in programs if not files_named_by([each]))]
    own_data = [
        key for key, card in results.settings.reading.datasets.items() if not card.is_published
    ]
    parts = [
        "## Rerun",
        f"These results were made with outlierbench {versions['outlierbench']} on Python "
        f"{versions['python']}. Install that release, and run these commands in the folder `code` "
        "of this report. They fit the detectors again, and compare every number with "
        "`results.csv`.",
        "\n".join(["```sh", *map(shlex.join, [*steps, verify]), "```"]),
        f"You also need these, which are not included: {_quoted(absent)}." if absent else "",
        f"The data of {_quoted(own_data)} is not included. Point to it with `data=`."
        if own_data
        else "",
    ]
    return anonymous("\n\n".join(filter(None, parts))) + "\n"


def _quoted(names: list[str]) -> str:
    return listed(f"`{name.replace('`', ' ')}`" for name in names)
