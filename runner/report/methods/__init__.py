"""The methods paragraph and its appendix, each a template that gives text and LaTeX alike."""

import re
from collections.abc import Collection, Iterable
from pathlib import PureWindowsPath
from typing import Any

import jinja2

from runner.analysis.failures import failed_rows
from runner.analysis.scenario import as_text
from runner.report import disclosures
from runner.report.formats.latex_text import with_markup
from runner.report.phrases import sentence, setting_note, spoken
from runner.report.references import Bibliography, reference
from runner.report.view import ReportView
from runner.status import Remark
from runner.wording import counted, listed, stated_parameters

# In an author-year style, only these put a citation in brackets.
_CITEP = r"""\ifdefined\parencite\providecommand{\citep}{\parencite}\fi
\providecommand{\citep}{\cite}%
"""
_MEASURING_SOFTWARE = ("python", "numpy", "scipy", "outlierbench")
_MOST_NAMED = 60


class _Citation(str):
    """A citation that is in the output's own form already."""


@jinja2.pass_context
def _written(context: jinja2.runtime.Context, value: object) -> str:
    text = str(value).replace("¶", " ")
    is_ready = isinstance(value, _Citation) or not context["is_latex"]
    return text if is_ready else with_markup(text, context["names"].typesetting.markup)


class Methods:
    def __init__(self, view: ReportView) -> None:
        self._view, self.bibliography = view, Bibliography()
        loader = jinja2.PackageLoader(__name__, "")
        environment = jinja2.Environment(
            loader=loader, undefined=jinja2.StrictUndefined, finalize=_written
        )
        environment.globals |= self._facts()
        environment.filters |= {"counted": counted, "listed": listed, "sentence": sentence}
        environment.filters |= {"spoken": spoken, "as_text": as_text, "whom": self._whom}
        environment.filters |= {"parameters": stated_parameters, "by_source": _by_source}
        environment.filters["setting_note"] = setting_note
        environment.filters["percent"] = lambda share: f"{100 * share:g}%"
        environment.tests["starting"] = str.startswith
        templates = [
            environment.get_template(f"{name}.jinja") for name in ("paragraph", "appendix")
        ]
        self.paragraph, self.appendix = (self._filled(each, is_latex=False) for each in templates)
        self.latex, self.appendix_latex = (self._filled(each, is_latex=True) for each in templates)
        self.references = [work.text for work in self.bibliography.works]

    def _filled(self, template: jinja2.Template, *, is_latex: bool) -> str:
        """Fill a template, whose own text must mean the same in both forms. ¶ parts paragraphs."""

        def cite(*citations: str | None) -> _Citation:
            works = (reference(each) for each in citations if each and each.strip())
            if not (cited := dict(map(self.bibliography.add, works))):
                return _Citation()
            numbers, keys = ", ".join(map(str, cited)), ",".join(cited.values())
            return _Citation(f"~\\citep{{{keys}}}" if is_latex else f" [{numbers}]")

        filled = template.render(cite=cite, is_latex=is_latex)
        parts = (re.sub(r"\s+(?=[.,;](?:\s|$))", "", each) for each in filled.split("¶"))
        text = "\n\n".join(filter(None, (" ".join(each.split()) for each in parts)))
        return f"{_CITEP}{text}\n" if is_latex else text

    def _facts(self) -> dict[str, Any]:
        view, results, frame = self._view, self._view.results, self._view.results.frame
        boards: dict[str, set[str]] = {}  # as a paper must not claim fits that it did not run
        for origin, detectors in results.detectors_by_origin():
            if origin.is_shipped:
                boards.setdefault(origin.name, set()).update(detectors)
        return {
            **vars(view),
            "experiment": results.experiment,
            "titles": (titles := {each: view.names.title(each) for each in view.analysis.metrics}),
            "thresholded": any(map(view.analysis.uses_threshold, titles)),
            "disclosures": disclosures,
            "software": self._software(),
            "boards": boards,
            "failed": failed_rows(view.analysis.all_rows)["fit"].nunique(),
            "flaggers": list(
                frame.loc[frame["remark"] == Remark.FLAGS_NOT_SCORES, "detector"].unique()
            ),
            "last_part": lambda model: (
                path.name if (path := PureWindowsPath(model)).root else model
            ),
        }

    def _software(self) -> list[tuple[dict[str, str], set[str]]]:
        """List versions with their detectors. Runs that differ in no library share one list."""
        lists: list[tuple[dict[str, str], set[str]]] = []
        for origin, detectors in self._view.results.detectors_by_origin():
            used = {
                name: version
                for name, version in origin.stated_versions.items()
                if self._view.analysis.is_fitted or name in _MEASURING_SOFTWARE
            }
            for versions, users in lists:
                if versions | used == used | versions:
                    versions.update(used)
                    users.update(detectors)
                    break
            else:
                lists.append((used, set(detectors)))
        return lists

    def _whom(self, detectors: Collection[str]) -> str:
        """Name these detectors or, where that is shorter, the others."""
        names = self._view.names
        others = [key for key in names if key not in detectors]
        if len(detectors) <= len(others) + 2:
            return names.of((key for key in names if key in detectors), _MOST_NAMED)
        return f"all detectors but {names.of(others, _MOST_NAMED)}" if others else "all detectors"


def _by_source(things: Iterable[tuple[str, Any]]) -> list[tuple[list[str], str | None]]:
    """Group the keys of cards or profiles by the work that they cite."""
    groups: dict[str | int, tuple[list[str], str | None]] = {}
    for at, (key, thing) in enumerate(things):
        identity = reference(thing.citation).identity if (thing.citation or "").strip() else at
        groups.setdefault(identity, ([], thing.citation))[0].append(key)
    return list(groups.values())
