"""The works that a report cites, as BibTeX and as plain text.

A card's `citation` is a key of conf/references.bib, a BibTeX entry, or any other text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256

from bibtexparser.entrypoint import parse_string
from bibtexparser.library import Library
from bibtexparser.middlewares import NormalizeFieldKeys, SeparateCoAuthors, SplitNameParts
from bibtexparser.model import Entry
from pylatexenc.latex2text import LatexNodes2Text  # type: ignore[import-untyped]

from runner.config.locations import RESOURCES
from runner.report.formats.latex_text import escaped
from runner.report.phrases import sentence
from runner.results.model import Results
from runner.wording import listed, one_line

_VENUE_FIELDS = (
    *("journal", "journaltitle", "booktitle", "howpublished"),
    *("school", "institution", "publisher", "eprint"),
)
_ENTRY_START = re.compile(r"@\w+\s*[{(]")


@dataclass(frozen=True)
class Reference:
    key: str
    kind: str  # such as "article"
    fields: str  # as BibTeX: all that stands between the key's comma and the closing brace
    text: str
    identity: str  # the same for one work, however its entry is written

    @property
    def bibtex(self) -> str:
        return f"@{self.kind}{{{self.key},{self.fields}}}\n"


class Bibliography:
    """Works in the order of their first citation, each once and under a key of its own."""

    def __init__(self) -> None:
        self._works: dict[str, Reference] = {}

    @property
    def works(self) -> list[Reference]:
        return list(self._works.values())

    @property
    def bibtex(self) -> str:
        return "\n".join(work.bibtex for work in self.works)

    def add(self, work: Reference) -> tuple[int, str]:
        """Return the work's number and key."""
        if work.identity not in self._works:
            if work.key.lower() in {each.key.lower() for each in self.works}:  # as BibTeX compares
                work = replace(work, key=f"{work.key}-{_digest(work.identity)}")
            self._works[work.identity] = work
        return list(self._works).index(work.identity) + 1, self._works[work.identity].key


@cache
def reference(citation: str) -> Reference:
    citation = citation.strip()
    entry = built_in_entries().get(citation) or _own_entry(citation)
    return _from_entry(entry) if entry else _from_text(citation)


def broken_entry_notes(results: Results) -> Iterator[str]:
    """Note citations that are broken BibTeX. Raise no error, as saved results must open."""
    citations = [
        (name, (card.citation or "").strip())
        for cards in (results.detectors, results.datasets)
        for name, card in cards.items()
    ]
    if broken := [n for n, text in citations if _ENTRY_START.match(text) and not _own_entry(text)]:
        yield (
            f"The citation of {listed(broken)} is not one whole BibTeX entry, so it is cited as "
            "plain text. Check its braces and commas."
        )


@cache
def built_in_entries() -> dict[str, Entry]:
    return _parsed((RESOURCES / "conf" / "references.bib").read_text("utf-8")).entries_dict


@cache
def _own_entry(citation: str) -> Entry | None:
    if not _ENTRY_START.match(citation) or citation.count("{") != citation.count("}"):
        return None
    library = _parsed(citation)
    is_whole = len(library.blocks) == len(library.entries) == 1 and library.entries[0].fields
    return library.entries[0] if is_whole else None


def _parsed(source: str) -> Library:
    steps = [NormalizeFieldKeys(), SeparateCoAuthors(), SplitNameParts()]
    return parse_string(source, append_middleware=steps)


def _from_entry(entry: Entry) -> Reference:
    values = {field.key: field.value for field in entry.fields}
    people = values.get("author") or values.get("editor") or []
    names = [_unicode(" ".join([*person.von, *person.last])) for person in people]
    field = {key: _unicode(value) for key, value in values.items() if isinstance(value, str)}.get

    authors, year = listed(names, len(names)), field("year") or field("date")
    venue = next(filter(None, map(field, _VENUE_FIELDS)), "")
    if volume := field("volume"):
        venue += f" {volume}({field('number')})" if field("number") else f" {volume}"
    elif number := field("number"):
        venue += f", {number}"
    parts = [
        f"{authors} ({year})" if year else authors,
        field("title"),
        ", ".join(filter(None, [venue.strip(", "), field("pages")])),
        field("note"),
    ]
    link = f"doi:{values['doi']}" if "doi" in values else values.get("url", "")
    text = " ".join([*(sentence(part.strip()) for part in parts if part), link]).strip()

    title = field("title")
    identity = re.sub(r"\W", "", "".join([*names[:1], title]).casefold()) if title else text
    key = re.sub(r"[^A-Za-z0-9:._/+-]", "", entry.key) or f"work-{_digest(identity)}"
    fields = str(entry.raw).partition(",")[2][:-1]
    return Reference(key, entry.entry_type, fields, one_line(text), identity)


def _from_text(citation: str) -> Reference:
    text = " ".join(one_line(citation).split())
    # BibTeX counts braces even after a backslash, and those of a text need not pair up.
    braces = {"{": r"$\lbrace$", "}": r"$\rbrace$"}
    note = "".join(braces.get(piece) or escaped(piece) for piece in re.split(r"([{}])", text))
    label = "".join(re.findall(r"[A-Za-z]{2,}", text)[:1]) or "Work"  # styles sort by it
    year = "".join(re.findall(r"\b(?:19|20)\d\d\b", text)[:1]) or "n.d."  # for author-year styles
    fields = (
        f"\n  key = {{{label}}},\n  year = {{{year}}},\n  note = "
        f"{{{{{note.removesuffix('.')}}}}},\n"
    )
    return Reference(f"{label.lower()}-{_digest(text)}", "misc", fields, text, text)


def _unicode(latex: str) -> str:
    latex = re.sub(r"(?<!\\)%", r"\\%", latex)  # which starts no comment in BibTeX
    return " ".join(LatexNodes2Text().latex_to_text(latex).split())


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:6]
