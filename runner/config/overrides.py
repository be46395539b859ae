"""The `key=value` arguments of a command, and the values that a sweep goes through."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from glob import glob
from typing import Any, Self

from hydra.core.override_parser import types as grammar
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from runner.config.catalog import Catalog
from runner.config.settings import CARD_GROUPS
from runner.errors import UserError

GROUPS = (*CARD_GROUPS, "experiment", "protocol", "study")

# Paths, names and label values are taken as typed. Hydra's grammar would refuse `é` or `(`, and
# would read the label value `1.50` as 1.5.
_INPUT_LISTS = {"data", "results", "side_by_side", "images"}
_INPUTS = _INPUT_LISTS | {"test_data", "predict", "label_file", "scores"}  # glob() matches paths
_TEXT_LISTS = _INPUT_LISTS | {
    *("compare_to", "embedder", "report.detectors"),
    *("outlier", "inlier", "drop", "keep", "categorical", "missing", "text"),
}
_TEXTS = _INPUTS | {
    *("verify", "out", "store", "data_dir", "report.style"),
    *("label", "sheet", "decimal", "baseline", "name", "protocol.column"),
    *("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir", "hydra.job.name"),
}
_NAMES = "report.names"
_NAME_AND_COLON = r"""('[^']*'|"[^"]*"|[^:'"][^:]*?)\s*:\s*"""  # of an entry in {wine: Wine}
_OPEN_QUOTE = re.compile(rf"""(?:{_NAME_AND_COLON})?('[^']*|"[^"]*)""")
_SWEEP_CALL = re.compile(r"(choice|range|glob|interval|sort|shuffle|tag|int|float|str)\(.*\)")


@dataclass(frozen=True)
class Override:
    prefix: str  # Hydra's "+", "++" or "~"
    key: str
    text: str

    @classmethod
    def parse(cls, argument: str) -> Self:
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
    def path(self) -> list[str]:
        """The parts of the key. A name in `report.names` is one part, even if it has dots."""
        return self.key.split(".", 2 if self.key.startswith(f"{_NAMES}.") else -1)

    @property
    def is_for_hydra(self) -> bool:
        return self.path[0] == "hydra" or self.key.startswith("hydra/")

    @property
    def is_text(self) -> bool:
        """Whether the value is taken as typed, without Hydra's grammar."""
        return self.key in _TEXTS | _TEXT_LISTS or ".".join(self.path[:2]) == _NAMES

    @property
    def has_python_literal(self) -> bool:
        """Whether the value holds an unquoted None or tuple."""
        unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", self.text)
        return bool(re.search(r"(^|[\[,:])\s*(None\s*($|[\],}])|\()", unquoted))

    @property
    def value(self) -> Any:
        """The value of a text key."""
        if self.text in ("", "null"):
            return None
        if self.key == _NAMES:
            return self._names()
        if self.key in _TEXT_LISTS and _is_list(self.text):
            return self.items
        return _unquoted(self.text)

    @property
    def items(self) -> list[str]:
        items = _split(self.text[1:-1]) if _is_list(self.text) else [self.text]
        return [_unquoted(item) for item in items]

    def _names(self) -> Any:
        if self.text.startswith("${"):
            return self.text
        pairs = [re.fullmatch(f"{_NAME_AND_COLON}(.+)", item) for item in _split(self.text[1:-1])]
        if not (self.text.startswith("{") and self.text.endswith("}") and all(pairs)):
            raise UserError(
                f"Cannot read '{self}'. Write {_NAMES}={{wine:Wine,lof:LOF}} or {_NAMES}.wine=Wine."
            )
        return {_unquoted(pair[1]): _unquoted(pair[2]) for pair in pairs if pair}

    def in_hydras_grammar(self) -> Self:
        """Quote a lone word or interpolation that Hydra accepts only in quotes."""
        is_lone = self.text.startswith("${") or not re.search(r"""[][{}(),'"]""", self.text)
        if _parse_value(self.text) is not None:
            return self
        if is_lone and len(_split(self.text)) == 1:
            return replace(self, text=quoted(self.text))
        raise self._unreadable()

    @property
    def is_sweep(self) -> bool:
        """Whether the value needs -m. Without -m, commas in a text key are part of the text."""
        is_call = _SWEEP_CALL.fullmatch(self.text)
        if self.is_text and not is_call:
            return False
        if parsed := _parse_value(self.text):
            return parsed.is_sweep_override()
        is_several_cards = self.key in GROUPS and len(_split(self.text)) > 1
        return self.text.startswith("choice(") or is_several_cards

    def choices(self, catalog: Catalog) -> list[Self]:
        """Return one override for each value of the sweep."""
        if not (texts := self._swept_texts(catalog)):
            raise UserError(f"'{self}' gives no value to run.")
        return [replace(self, text=text) for text in texts]

    def _swept_texts(self, catalog: Catalog) -> list[str]:
        call, parsed = _SWEEP_CALL.fullmatch(self.text), _parse_value(self.text)
        if not call and (self.is_text or parsed is None):
            return _split(self.text) or [self.text]  # as in `decimal=,`
        if call and call[1] == "choice" and (self.is_text or (self.key in GROUPS and not parsed)):
            return _split(self.text.removeprefix("choice(").removesuffix(")"))
        if parsed is None:
            raise self._unreadable()
        if not parsed.is_sweep_override():
            return [self.text]
        if parsed.is_interval_sweep():
            raise UserError(
                f"'{self}' needs a sweeper that samples, and Hydra's sweeper plugins are not "
                "supported. Give the values with choice() or range()."
            )
        if isinstance(pattern := parsed.value(), grammar.Glob):
            return self._globbed(pattern, catalog)
        if self.is_text:
            return [_as_typed(element) for element in parsed.sweep_iterator()]
        return list(parsed.sweep_string_iterator())

    def _globbed(self, pattern: grammar.Glob, catalog: Catalog) -> list[str]:
        if self.key in GROUPS:
            return pattern.filter(catalog.names(self.key))
        if self.key not in _INPUTS:
            raise UserError(
                f"glob() chooses among cards or files, and {self.key}= takes neither. "
                f"Write {self.key}=a,b."
            )
        paths = {path for each in pattern.include for path in glob(each)}  # noqa: PTH207
        return [f"'{path}'" for path in grammar.Glob(["*"], pattern.exclude).filter(sorted(paths))]

    def _unreadable(self) -> UserError:
        return UserError(
            f"Cannot read '{self}'. Check its brackets, and put text that has accents, brackets "
            """or commas in inner quotes, as in "key='text'"."""
        )


def typed_keys(overrides: Iterable[Override]) -> list[str]:
    return [override.key for override in overrides if not override.is_for_hydra]


def quoted(text: str) -> str:
    """Quote text as one value of Hydra's grammar."""
    return grammar.QuotedString(text, grammar.Quote.single).with_quotes()


def _parse_value(text: str) -> grammar.Override | None:
    """Parse a value with Hydra's grammar, or return None if it is not valid there."""
    try:
        return OverridesParser.create().parse_override(f"key={text}")
    except HydraException:
        return None


def _as_typed(element: Any) -> str:
    if isinstance(element, grammar.QuotedString):
        return f"'{element.text}'"
    if isinstance(element, list):
        return f"[{','.join(map(_as_typed, element))}]"
    return "null" if element is None else str(element)


def _is_list(text: str) -> bool:
    return text.startswith("[") and text.endswith("]")


def _split(text: str) -> list[str]:
    """Split at the commas that are outside quotes, lists and interpolations."""
    items: list[str] = []
    for piece in text.split(","):
        if items and _is_unfinished(items[-1].strip()):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return [item.strip() for item in items if item.strip()]


def _is_unfinished(item: str) -> bool:
    if _OPEN_QUOTE.fullmatch(item):
        return True
    if item.startswith("[") and item.count("[") > item.count("]"):
        return True
    return (item.startswith("{") or "${" in item) and item.count("{") > item.count("}")


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
