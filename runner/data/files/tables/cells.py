"""What a single cell's text looks like."""

import re

from runner.config.reading import ReadOptions

GAPS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>", "<na>", "\\n"})
# Among words, these may be a category of their own.
GAPS_AMONG_NUMBERS = GAPS | {"none", "missing", "nil", "n.a.", "-nan", ".", "-", "--", "–", "—"}

_CURRENCY = "[$€£¥₹₩]"
_UNIT = f"(?:{_CURRENCY}|[%‰°]?[A-Za-zµμ][A-Za-zµμ/]{{0,7}}[23]?|[%‰°])"
# A number in any notation, with a currency or a unit, or negative as accountants write it.
# Both Python's `re` and Arrow's RE2 run this pattern.
QUANTITY = (
    rf"(?P<sign>[-+(]?)(?P<prefix>{_CURRENCY}?) ?"
    r"(?P<digits>[-+]?(?:[.,]?[0-9]+(?:[.,' ][0-9]+)*\.?(?:[eE][-+]?[0-9]+)?|(?i:inf(?:inity)?)\b))"
    rf" ?(?P<suffix>{_UNIT}?)(?P<closing>[-)]?)"
)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d\d(?:\d\d)?"
    rf"|(?:19|20)\d\d-(?:0[1-9]|1[0-2])|\d\d?[-. ]+{_MONTH}[-, ]+\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?"
_DATE_OR_TIME = re.compile(rf"(?i)(?:[a-z]{{3,9}},? )?{_DAY}(?:(?:t|,? ){_TIME})?|{_TIME}")
_QUANTITY = re.compile(QUANTITY)


def looks_like_date(cell: str) -> bool:
    return bool(_DATE_OR_TIME.fullmatch(cell))


def looks_numeric(cell: str) -> bool:
    """Whether it is a number, a date or a time, and so no column's name."""
    plain = " ".join(cell.split()).replace("−", "-")
    return bool(_QUANTITY.fullmatch(plain)) or looks_like_date(plain)


def is_word(cell: str) -> bool:
    return cell.strip().lower() not in GAPS_AMONG_NUMBERS and not looks_numeric(cell)


def cell_text(value: object, options: ReadOptions) -> str:
    """A typed value as text that reads back exactly, for columns that mix numbers and text."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if not isinstance(value, float):
        return str(value)
    text = str(value).removesuffix(".0")
    # A fourth decimal keeps 1.234 from being taken for thousands.
    text += "0" if re.search(r"\.\d{3}$", text) else ""
    return text.replace(".", options.decimal or ".")
