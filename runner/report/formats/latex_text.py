"""Any text, in characters that pdflatex can set without a package."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from math import inf

from runner.wording import one_line

_GREEK = {
    letter: name.capitalize() if letter.isupper() else name
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
}
_MATH = _GREEK | {
    "\\": "backslash",
    "±": "pm",
    "§": "S",
    "×": "times",
    "·": "cdot",
    "†": "dagger",
    "‡": "ddagger",
    "↑": "uparrow",
    "↓": "downarrow",
    "≤": "leq",
    "≥": "geq",
}
_LETTERS = dict(zip("ßæÆœŒøØłŁ", ("ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L"), strict=True))
_SYMBOLS = {
    **{symbol: f"\\{symbol}" for symbol in "&%#_{}"},
    **{symbol: f"${symbol}$" for symbol in "<>|"},
    **{symbol: f"{{{symbol}}}" for symbol in "[*"},  # which `\\` would take for its options
    **{symbol: f"$\\{name}$" for symbol, name in _MATH.items()},
    **{letter: f"{{\\{name}}}" for letter, name in _LETTERS.items()},
    "$": r"{\char36}",
    "~": r"\~{}",
    "^": r"\^{}",
    '"': "''",
    "`": "{}`",
    "–": "--",
    "\N{EM DASH}": "---",
    "−": "$-$",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{LEFT SINGLE QUOTATION MARK}": "{}`",
    "“": "``",
    "”": "''",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_PLAIN = re.compile(r"[A-Za-z0-9 .,()/]*")
IN_A_CELL, _IN_PROSE = 14, 30  # the widths, in digits, past which a word may break anywhere


@lru_cache(maxsize=4096)
def escaped(text: str, longest_word: float = inf) -> str:
    """Escape text. Show a character with no LaTeX form by its code point, as in [U+4E2D]."""
    if len(text) < longest_word / 1.5 and _PLAIN.fullmatch(text):
        return text
    pieces: list[str] = []
    word = 0.0
    for character in unicodedata.normalize("NFC", one_line(text)):
        piece = _character(character)
        word = 0 if character in " -" else word + printed_length(character)
        if character == "-" and pieces and pieces[-1] == "-":
            piece = "{}-"
        if character in "_=" and word > longest_word / 4:
            piece, word = piece + r"\allowbreak{}", 0
        elif word > longest_word and character not in ".,;:)":
            is_in_word = character.isalpha() and pieces[-1][-1:].isalpha()
            piece = (r"\-" if is_in_word else r"\allowbreak{}") + piece
        pieces.append(piece)
    return "".join(pieces)


def _character(character: str) -> str:
    if character in _SYMBOLS or character.isascii():
        return _SYMBOLS.get(character, character)
    base, *rest = list(unicodedata.normalize("NFKD", character))
    if base.isascii() and all(part.isascii() for part in rest):
        return "".join(map(_character, (base, *rest)))
    if base.isascii() and base.isalpha() and rest[0] in _ACCENTS:
        letter = r"\i" if base == "i" else base
        return f"\\{_ACCENTS[rest[0]]}{{{letter}}}"
    return f"{{[U+{ord(character):04X}]}}"


def with_markup(prose: str, markup: Mapping[str, str]) -> str:
    """Escape prose, except the names that have LaTeX of their own."""
    if not markup:
        return escaped(prose, _IN_PROSE)
    names = "|".join(map(re.escape, sorted(markup, key=len, reverse=True)))
    pieces = re.split(rf"(?<![\w-])({names})(?![\w-])", prose)
    return "".join(
        f"{{{one_line(markup[piece])}}}" if piece in markup else escaped(piece, _IN_PROSE)
        for piece in pieces
    )


@lru_cache(maxsize=4096)
def printed_length(text: str) -> float:
    """Estimate the text's width in digits. A capital counts as one and a half."""
    printed = "".join(
        "[U+0000]" if "[U+" in _character(character) else character for character in text
    )
    return len(printed) + sum(map(str.isupper, printed)) / 2
