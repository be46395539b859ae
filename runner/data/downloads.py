"""Fetch the files of public collections, and check that they are the pinned ones.

requests and joblib are imported late, as most runs download nothing.
"""

import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tqdm import tqdm

from runner.config.cards import DatasetCard
from runner.data.dataset import Dataset
from runner.data.files import read_dataset
from runner.errors import UserError

_AT_ONCE = 8
_CHUNK_BYTES = 2**16
_SECONDS_OF_SILENCE = 30
_RETRIES = 6
_LONGEST_WAIT_SECONDS = 310  # the hub counts requests in windows of five minutes
_HUB = "https://huggingface.co/"
_REPLACE_IT = "Remove it to download it again, or choose another data_dir."


def fetch(cards: Mapping[str, DatasetCard], data_dir: Path, *, offline: bool) -> dict[str, Path]:
    """Return the cards' files in `data_dir`. Absent ones are downloaded or, offline, left out."""
    paths = {name: data_dir / str(card.file) for name, card in cards.items()}
    absent = {path: cards[name] for name, path in paths.items() if not _is_held(path, cards[name])}
    if offline:
        return {name: path for name, path in paths.items() if path not in absent}
    if absent:
        _download_all(absent, data_dir)
    return paths


def _is_held(path: Path, card: DatasetCard) -> bool:
    try:
        if not path.is_file():
            return False
        if card.sha256 and (found := _sha256(path)) != card.sha256.lower():
            raise UserError(  # never overwritten, as it may be the user's own
                f"{path} is not the expected file: its SHA-256 is {found}, not {card.sha256}. "
                f"{_REPLACE_IT}"
            )
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    return True


def check_counts(card: DatasetCard, dataset: Dataset, path: Path) -> None:
    """Refuse data whose size is not the one that its card pins."""
    if differences := _count_differences(card, dataset):
        fix = _REPLACE_IT if card.url else "Check the file, or correct the card."
        raise UserError(f"{path} has {differences}. {fix}")


def _count_differences(card: DatasetCard, dataset: Dataset) -> str:
    counts = {
        "rows": (dataset.X.shape[0], card.rows),
        "features": (dataset.X.shape[1], card.features),
        "outliers": (int(dataset.y.sum()), card.outliers),
    }
    return " and ".join(
        f"{found:,} {noun} where the card says {pinned:,}"
        for noun, (found, pinned) in counts.items()
        if pinned not in (None, found)
    )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download_all(cards: Mapping[Path, DatasetCard], data_dir: Path) -> None:
    """Announce the size, and download several files at a time. The first failure stops the rest."""
    import requests
    from joblib import Parallel, delayed

    urls = [str(card.url) for card in cards.values()]
    for url in urls:
        if not url.startswith(("http://", "https://")):
            raise UserError(f"Cannot download {url}: a `url` must start with https:// or http://.")
    in_threads = partial(Parallel, min(_AT_ONCE, len(urls)), backend="threading")
    with requests.Session() as session:
        sizes = [0]
        with suppress(requests.RequestException):  # the download itself will say what is wrong
            sizes = in_threads()(delayed(_announced_size)(session, url) for url in urls)
        what = urls[0] if len(urls) == 1 else f"{len(urls):,} files to {data_dir}"
        size = f" ({'' if all(sizes) else 'at least '}{tqdm.format_sizeof(sum(sizes), 'B')})"
        print(f"Downloading {what}{size if any(sizes) else ''}", file=sys.stderr)

        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=_retries()))
        total = sum(sizes) if all(sizes) else None
        with tqdm(total=total, unit="B", unit_scale=True, disable=not sys.stderr.isatty()) as bar:
            in_threads()(
                delayed(_download)(session, card, path, bar.update) for path, card in cards.items()
            )


def _options_for(url: str) -> dict[str, Any]:
    """Give the hub any token, which raises its limits. requests sends it on to no other host."""
    token = os.environ.get("HF_TOKEN", "").strip() if url.startswith(_HUB) else ""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return {"headers": headers, "timeout": _SECONDS_OF_SILENCE}


def _announced_size(session: Any, url: str) -> int:
    """Ask the server for a file's size in bytes. Return 0 if it does not tell."""
    answer = session.head(url, allow_redirects=True, **_options_for(url))
    length = answer.headers.get("Content-Length", "")
    return int(length) if answer.ok and length.isdecimal() else 0


def _download(session: Any, card: DatasetCard, path: Path, count: Callable[[int], object]) -> None:
    """Download into a temporary folder, and move the file into place once it is verified."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".download-", dir=path.parent) as folder:
            arrived = Path(folder, path.name)
            _transfer(session, str(card.url), arrived, count)
            _check_arrived(arrived, card)
            arrived.replace(path)
    except UserError as error:
        raise UserError(
            f"Cannot download {card.url}: {error} Try again, put the file at {path} yourself, "
            "or run without it: offline=true."
        ) from error
    except OSError as error:
        raise UserError(
            f"Cannot download {card.url}: the folder {path.parent} cannot be written to "
            f"({error.strerror}). Choose another data_dir."
        ) from error


def _transfer(session: Any, url: str, path: Path, count: Callable[[int], object]) -> None:
    import requests

    try:
        with session.get(url, stream=True, **_options_for(url)) as answer:
            if answer.status_code == 401 and "Authorization" in answer.request.headers:
                raise UserError("the server refused the token. Correct HF_TOKEN, or unset it.")
            if not answer.ok:
                raise UserError(f"the server answered {answer.status_code} {answer.reason}.")
            with path.open("wb") as file:
                for chunk in answer.iter_content(_CHUNK_BYTES):
                    count(file.write(chunk))
    except requests.exceptions.ChunkedEncodingError as error:
        raise UserError("the file did not arrive whole.") from error
    except requests.RequestException as error:
        raise UserError("the server could not be reached, or stopped answering.") from error


def _retries() -> Any:
    """Make a urllib3 retry policy that announces each wait, and refuses very long ones."""
    from urllib3 import BaseHTTPResponse, Retry
    from urllib3.exceptions import InvalidHeader

    class AnnouncedRetry(Retry):
        def sleep(self, response: BaseHTTPResponse | None = None) -> None:
            seconds, cause = self.get_backoff_time(), "the connection failed"
            if response is not None:
                cause = f"the server answered {response.status} {response.reason}"
                # As in `RateLimit: "resolvers";r=0;t=55`: none remain, for 55 seconds more.
                limit = re.search(r"\br=0\s*;\s*t=(\d+)", response.headers.get("RateLimit", ""))
                seconds = int(limit[1]) + 1 if limit else seconds
                with suppress(InvalidHeader):
                    seconds = self.get_retry_after(response) or seconds
            if seconds > _LONGEST_WAIT_SECONDS:
                raise UserError(f"{cause}, and asks to wait {seconds / 60:.0f} minutes.")
            if seconds:
                print(f"Waiting {seconds:.0f} s to try again, as {cause}.", file=sys.stderr)
                time.sleep(seconds)

    return AnnouncedRetry(
        total=_RETRIES,
        connect=1,  # a machine without a network should fail at once
        read=2,
        other=0,
        status_forcelist=(408, 429, 500, 502, 503, 504),
        backoff_factor=2,
        raise_on_status=False,
    )


def _check_arrived(path: Path, card: DatasetCard) -> None:
    """Verify the checksum or, without one, read the file to catch sign-in pages and cut-offs."""
    if card.sha256:
        if _sha256(path) != card.sha256.lower():
            raise UserError("the file does not have the expected SHA-256, and was discarded.")
        return
    try:
        dataset = read_dataset(path, path.stem, card)
    except UserError as error:
        cause = str(error).replace(str(path), path.name)
        raise UserError(f"the file does not open, and was discarded. {cause}") from error
    if differences := _count_differences(card, dataset):
        raise UserError(f"the file has {differences}, and was discarded.")
