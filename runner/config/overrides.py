"""The `key=value` arguments of a command, and the jobs that a sweep makes of them."""

import csv
from dataclasses import dataclass
from itertools import product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from runner.errors import UserError

# Paths and column names are taken as typed. Hydra's grammar would refuse `é` or `(`, and would
# read the label value `007` as 7.
_TEXT_LISTS = {
    "data",
    "results",
    "outlier",
    "inlier",
    "drop",
    "keep",
    "categorical",
    "missing",
    "compare_to",
    "report.detectors",
}
_TEXTS = {
    "verify",
    "out",
    "store",
    "data_dir",
    "scores",
    "test_data",
    "protocol.column",
    "report.style",
    "label",
    "sheet",
    "decimal",
    "baseline",
    "name",
}


@dataclass(frozen=True)
class Override:
    prefix: str  # Hydra's "+", "++" or "~"
    key: str
    text: str

    @classmethod
    def parse(cls, argument: str) -> "Override":
        left, equals, text = argument.partition("=")
        key = left.lstrip("+~")
        if not key or not (equals or left.startswith("~")):
            raise UserError(
                f"'{argument}' is not of the form key=value. "
                "Write a list without spaces, or quote it: detectors=[iforest,lof]."
            )
        return cls(left.removesuffix(key), key, text)

    def __str__(self) -> str:
        return f"{self.prefix}{self.key}={self.text}" if self.text else self.prefix + self.key

    @property
    def is_text(self) -> bool:
        return self.key in _TEXTS | _TEXT_LISTS

    @property
    def value(self) -> Any:
        """What a text key is set to."""
        if self.key in _TEXT_LISTS and _is_list(self.text):
            return self.items
        return None if self.text in ("", "null") else _unquoted(self.text)

    @property
    def items(self) -> list[str]:
        return _split(self.text[1:-1]) if _is_list(self.text) else [_unquoted(self.text)]

    def choices(self) -> list["Override"]:
        """Each value that `-m` sweeps over."""
        if not self.is_text:
            try:
                parsed = OverridesParser.create().parse_overrides([str(self)])[0]
                if not parsed.is_sweep_override():
                    return [self]
                texts = list(parsed.sweep_string_iterator())
            except HydraException:
                raise UserError(f"Cannot read '{self}'. Check its brackets and quotes.") from None
        elif _is_list(self.text):
            texts = [f"[{inner}]" for inner in self.text[1:-1].split("],[")]
        else:
            texts = _split(self.text) if self.text.strip(",") else [self.text]
        return [Override(self.prefix, self.key, text) for text in texts]


def sweep(overrides: list[Override]) -> list[tuple[str, list[Override]]]:
    """Every combination of the swept values, with a label of what sets it apart."""
    choices = [override.choices() for override in overrides]
    swept = [at for at, values in enumerate(choices) if len(values) > 1]
    return [
        (",".join(f"{job[at].key}={job[at].text}" for at in swept), list(job))
        for job in product(*choices)
    ]


def _is_list(text: str) -> bool:
    return text.startswith("[") and text.endswith("]")


def _split(text: str) -> list[str]:
    quote = "'" if text.lstrip().startswith("'") or ",'" in text.replace(" ", "") else '"'
    items = next(csv.reader([text], quotechar=quote, skipinitialspace=True), [])
    return [_unquoted(item.strip()) for item in items if item.strip()]


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
