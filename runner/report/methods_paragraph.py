"""A methods paragraph, written from the settings, and the works that it cites."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import PureWindowsPath

from runner.analysis.failures import failed_rows
from runner.analysis.scenario import as_text
from runner.report.disclosures import grid_sizes, label_counts, tuning_basis
from runner.report.formats.latex_text import escaped
from runner.report.phrases import sentence, spoken
from runner.report.references import Bibliography, Reference, reference
from runner.report.view import ReportView
from runner.status import Remark
from runner.wording import counted, listed, stated_parameters

_SCALERS = {
    "standard": "standardised",
    "minmax": "scaled to the unit range",
    "robust": "scaled by their median and interquartile range",
}
_PYOD, _SCIKIT_LEARN, _OURS = "zhao2019pyod", "pedregosa2011scikit", "outlierbench"
# Whose implementation a target is, and what to cite for it.
_LIBRARIES = {
    "pyod.": ["PyOD", _PYOD],
    "sklearn.": ["scikit-learn", _SCIKIT_LEARN],
    "runner.detectors.methods.": ["outlierbench", _OURS],
}
# Any run that fits is split, filled in or scaled by scikit-learn.
_ALWAYS_CITED = {"scikit-learn": _SCIKIT_LEARN, "outlierbench": _OURS}
_ADBENCH = ("ADBench", "han2022adbench")
# What a built-in protocol or study is based on, by the name of its card.
_BASED_ON = {
    "adbench_paper": _ADBENCH,
    "dte_paper": ("the DTE paper", "livernoche2024diffusion"),
    "pyod_paper": ("PyOD's benchmark", _PYOD),
    "anomaly_types": _ADBENCH,
    "corruptions": _ADBENCH,
}
_SOFTWARE_NAMES = {
    **{"python": "Python", "numba": "Numba", "numpy": "NumPy", "scipy": "SciPy"},
    **{"pyod": "PyOD", "torch": "PyTorch", "matplotlib": "Matplotlib"},
}
_MEASURING_SOFTWARE = ("python", "numpy", "scipy", "outlierbench")
_TOP_N_METRICS = {"rank_power", "precision_at_n", "adjusted_precision_at_n"}
_MOST_NAMED = 60
_MOST_SOURCES_NAMED = 20
_PLACEHOLDER = re.compile("\0([0-9]+)\0")


class Methods:
    """The paragraph as text and as LaTeX, written once with placeholders where the two differ."""

    def __init__(self, view: ReportView) -> None:
        self._view = view
        self.bibliography = Bibliography()
        self._forms: list[tuple[str, str]] = []  # each placeholder's text, and its LaTeX
        sentences = [sentence(text) for text in self._sentences() if text]
        self.paragraph = " ".join(map(self._as_text, sentences))
        self.latex = "".join(f"{self._as_latex(text)}\n" for text in sentences)
        self.references = [work.text for work in self.bibliography.works]

    def _either(self, text: str, latex: str) -> str:
        self._forms.append((text, latex))
        return f"\0{len(self._forms) - 1}\0"

    def _as_text(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self._forms[int(found[1])][0], text)

    def _as_latex(self, text: str) -> str:
        pieces = _PLACEHOLDER.split(text)
        pieces[::2] = [escaped(piece, breakable=True) for piece in pieces[::2]]
        pieces[1::2] = [self._forms[int(at)][1] for at in pieces[1::2]]
        return "".join(pieces)

    def _cite(self, *works: str | Reference) -> str:
        """Cite, as in " [3]", those of the works that have not been cited yet."""
        found = (reference(work) if isinstance(work, str) else work for work in works)
        new = dict(filter(None, map(self.bibliography.add, found)))
        if not new:
            return ""
        numbers, keys = ", ".join(map(str, new)), ",".join(new.values())
        return self._either(f" [{numbers}]", f"~\\cite{{{keys}}}")

    def _by_source(self, things: Iterable[tuple[str, str, str | None]]) -> str:
        """List things, each a name, its details and its citation, citing each source once."""
        groups: dict[str | int, tuple[list[Reference], list[tuple[str, str]]]] = {}
        for at, (name, details, citation) in enumerate(things):
            source = [reference(citation)] if citation and citation.strip() else []
            identity = source[0].identity if source else at
            groups.setdefault(identity, (source, []))[1].append((name, details))

        items, separator = [], ", "
        for source, members in list(groups.values())[:_MOST_NAMED]:
            cited = self._cite(*source)
            if len(members) == 1:
                [(name, details)] = members
                items.append(f"{name}{cited}{details}")
                continue
            names = listed(map("".join, members), _MOST_NAMED if len(members) <= _MOST_NAMED else 4)
            each = "both" if len(members) == 2 else "all"
            items.append(f"{names}, {each} from{cited}" if cited else names)
            separator = "; "
        if rest := list(groups.values())[_MOST_NAMED:]:
            cited = self._cite(*(work for source, _ in rest for work in source))
            items.append(f"{sum(len(members) for _, members in rest):,} more{cited}")
        if separator == ", " or len(items) == 1:
            return listed(items, len(items))
        return f"{separator.join(items[:-1])}; and {items[-1]}"

    def _name(self, detector: str) -> str:
        view = self._view
        name, markup = view.names[detector], view.results.detectors[detector].latex
        return self._either(name, markup) if markup and detector not in view.options.names else name

    def _names(self, detectors: Iterable[str]) -> str:
        return listed(map(self._name, detectors), _MOST_NAMED)

    def _whom(self, detectors: Collection[str]) -> str:
        """Name these detectors or, where that is shorter, the others."""
        others = [key for key in self._view.names if key not in detectors]
        if len(detectors) <= len(others) + 2:
            return self._names(key for key in self._view.names if key in detectors)
        return f"all detectors but {self._names(others)}" if others else "all detectors"

    def _sentences(self) -> Iterator[str]:
        yield from self._subjects()
        if self._view.fitted:
            yield from self._implementations()
            yield from self._embedders()
            yield from self._splits()
            yield from self._labels()
            yield from self._tuning()
        yield from self._metrics()
        yield from self._thresholds()
        yield from self._tests()
        if failed := failed_rows(self._view.analysis.all_rows)["fit"].nunique():
            yield (
                f"{counted(failed, 'fit')} gave no result; such a fit counts as a guess would, or "
                "as the worst result on its split if that is worse"
            )
        yield from self._software()

    def _subjects(self) -> Iterator[str]:
        view = self._view
        cards, profiles = view.results.detectors, view.results.datasets
        detectors = self._by_source(
            (self._name(key), stated_parameters(card.params, card.grid), card.citation)
            for key, card in cards.items()
        )
        datasets = self._by_source(
            (view.dataset_names[key], "", profile.citation) for key, profile in profiles.items()
        )
        verb = "compared" if len(cards) > 1 else "evaluated"
        if view.fitted:
            yield f"We {verb} {counted(len(cards), 'detector')}: {detectors}"
            study = view.results.study
            what = "derived our data from" if study and study.caption_text else "used"
            yield f"We {what} {counted(len(profiles), 'dataset')}: {datasets}"
        else:
            yield f"We {verb} the given scores of {detectors} on all rows of {datasets}"

    def _implementations(self) -> Iterator[str]:
        cards = self._view.results.detectors
        uses = []
        for start, (library, *works) in _LIBRARIES.items():
            own = [key for key, card in cards.items() if card.target.startswith(start)]
            if own:
                uses.append(f"from {library}{self._cite(*works)} for {self._whom(own)}")
        if uses:
            yield (
                f"We took the implementation {', and '.join(uses)}, with default parameters unless "
                "stated"
            )

    def _embedders(self) -> Iterator[str]:
        reading = self._view.results.settings.reading
        models = []
        for card in reading.embedders.values():
            path = PureWindowsPath(card.model)  # a folder is named without those above it
            models.append(f"{path.name if path.root else card.model} (revision {card.revision})")
        kinds = {
            "images" if c.images else "texts"
            for c in reading.datasets.values()
            if c.images or c.text
        }
        if models:
            what = listed(sorted(kinds))
            yield f"The {what} were embedded before the split, by {listed(models, 20)}"

    def _basis(self, card_name: str) -> str:
        if card_name not in _BASED_ON:
            return ""
        work, key = _BASED_ON[card_name]
        return f", based on {work}{self._cite(key)},"

    def _splits(self) -> Iterator[str]:
        view, settings = self._view, self._view.experiment
        if settings.duplicates == "drop":
            yield "Repeated rows were removed before the split"
        if most := settings.max_rows:
            yield f"Any dataset of over {most:,} rows was sampled to that size, by class"
        if rates := [_percent(rate) for rate in settings.outlier_rate if rate != "native"]:
            also = "also " if "native" in settings.outlier_rate else ""
            yield (
                f"The share of outliers was {also}set to {listed(rates, 20)}, by dropping rows at "
                "random"
            )
        yield from self._study()
        for at, (name, summary) in enumerate(view.results.protocols.items()):
            which = "A further protocol" if at else "The protocol"
            yield f"{which}{self._basis(name)} was as follows: {summary}"
        if scaled := _SCALERS.get(settings.scaler):
            yield f"Features were {scaled} on the training rows"
        else:
            yield "Features were not scaled"
        alike = ", and for each seed all detectors met the same rows" if len(view.names) > 1 else ""
        yield f"We ran {view.seeds}{alike}"

    def _study(self) -> Iterator[str]:
        card, study = self._view.experiment.study, self._view.results.study
        if card is None or study is None:
            return
        varied = []
        for series in dict.fromkeys(condition.series for condition in study.conditions):
            levels = listed((spoken(as_text(level)) for level in study.levels(series)), 20)
            varied.append(f"{spoken(series)} at {levels}" if series else levels)
        yield (
            f"A study{self._basis(card.name)} varied the {spoken(study.columns[0])}: "
            f"{'; '.join(varied)}"
        )
        yield study.methods_text

    def _labels(self) -> Iterator[str]:
        cards = self._view.results.detectors
        informed = [key for key, card in cards.items() if card.needs_labels]
        shares = listed(map(_percent, self._view.experiment.labelled), 20)
        if not (informed and shares):
            yield "No detector was given labels to fit on"
            return
        others = "; the other detectors were given none" if len(informed) < len(cards) else ""
        yield (
            f"We trained {self._names(informed)} with the labels of {shares} of the training "
            "outliers, drawn at random, and with all other training rows labelled as "
            f"inliers{others}"
        )
        yield label_counts(self._view.results)

    def _tuning(self) -> Iterator[str]:
        view = self._view
        metric = view.title(view.experiment.tuning_metric)
        tuning = view.experiment.tuning_mode
        if view.tuned:
            grids = grid_sizes(view.results, view.names)
            yield f"For {grids}, we report {tuning.method.format(metric=metric)}"
            yield tuning_basis(view.results)
            if untuned := [key for key in view.names if key not in view.tuned]:
                yield f"We ran {self._names(untuned)} at one setting"
        if tuning.needs_validation_rows:
            yield (
                f"The validation rows were {_percent(view.experiment.validation_size)} of the "
                "training rows, or were taken out of the scored rows where the training rows held "
                "no outliers or had labels revealed"
            )
        elif view.experiment.labelled and view.experiment.costs:
            yield (
                f"Of the scored rows, {_percent(view.experiment.validation_size)} were set aside "
                "to choose the threshold of least cost on, and no reported metric counts them"
            )

    def _metrics(self) -> Iterator[str]:
        view = self._view
        meanings = {view.title(m): view.results.metrics[m].meaning for m in view.headline_metrics}
        named = [f"{title} ({text})" if text else title for title, text in meanings.items()]
        yield f"With outliers as the positive class, we report {listed(named, len(named))}"
        if _TOP_N_METRICS.intersection(view.headline_metrics):
            yield f"Here N is {view.experiment.top_n or 'the number of outliers scored'}"

    def _thresholds(self) -> Iterator[str]:
        view = self._view
        if not (of_flags := list(filter(view.analysis.uses_threshold, view.headline_metrics))):
            return
        scenarios = [view.headline, *view.analysis.scenarios]
        main, *others = [view.rules[at] for at in dict.fromkeys(s.contamination for s in scenarios)]
        metrics = listed(map(view.title, of_flags), 20)
        if any(rule.asked_share(0.5) for rule in (main, *others)):
            yield (
                f"For {metrics}, a row was flagged where its score exceeded the "
                f"100 × (1 − contamination) percentile of the "
                f"{'training' if view.fitted else 'given'} scores"
            )
        further = [rule.description for rule in others if not rule.is_level]
        if levels := [rule.label for rule in others if rule.is_level]:
            further.insert(0, f"contamination {listed(levels, 20)}")
        also = f"; further tables use {', and '.join(further)}" if further else ""
        yield f"The main tables use {main.description}{also}"
        frame = view.results.frame
        gave_flags = frame["remark"] == Remark.FLAGS_NOT_SCORES
        if flaggers := list(frame.loc[gave_flags, "detector"].unique()):
            yield f"For {self._names(flaggers)} we had flags and no scores, and took them as given"

    def _tests(self) -> Iterator[str]:
        view, settings = self._view, self._view.settings
        if view.has_folds or len(view.experiment.seeds) > 1:
            yield f"Each dataset's results were averaged over {view.runs}"
        if not view.analysis.widest_verdict.testable:
            return
        yield from self._shared_sources()
        units = "sources" if view.analysis.shared_sources else "datasets"
        start = f"Following Demšar{self._cite('demsar2006statistical')}, we compared"
        tests = [view.analysis.verdict(metric).friedman for metric in view.headline_metrics]
        if any(tests):
            friedman = f"Friedman's test{self._cite('friedman1937use')}"
            if any(test and "Davenport" in test.method for test in tests):
                friedman += f" with Iman and Davenport's F{self._cite('iman1980approximations')}"
            start += f" the detectors' ranks over {units} by {friedman}, and each pair by"
        else:
            start += f" detectors over {units} by"
        if settings.posthoc == "nemenyi":
            test = f"Nemenyi's test{self._cite('nemenyi1963distribution')}"
        else:
            test = (
                f"the two-sided Wilcoxon signed-rank test{self._cite('wilcoxon1945individual')} "
                f"with Holm's correction{self._cite('holm1979simple')}"
            )
        yield f"{start} {test}, at level {settings.alpha:g}"
        if settings.posthoc == "wilcoxon" and settings.baseline in view.names:
            yield (
                f"The comparisons with {self._name(settings.baseline)} were corrected for their "
                "own number, and all others for the number of all pairs"
            )

    def _shared_sources(self) -> Iterator[str]:
        view = self._view
        if not (shared := view.analysis.shared_sources):
            return
        groups = [view.listed_datasets(datasets, 5) for datasets in shared]
        if len(groups) > _MOST_SOURCES_NAMED:
            groups[_MOST_SOURCES_NAMED:] = ["and others"]
        datasets = len(view.results.datasets)
        sources = datasets - sum(len(each) - 1 for each in shared)
        yield (
            f"The {counted(datasets, 'dataset')} come from {counted(sources, 'source')}, and those "
            f"of one source ({'; '.join(groups)}) counted as one: tests took their mean, and "
            "jackknife intervals left them out together"
        )

    def _software(self) -> Iterator[str]:
        view = self._view
        users: dict[tuple[tuple[str, str], ...], set[str]] = {}
        for origin, of_origin in view.results.detectors_by_origin():
            versions = origin.versions.items()
            used = tuple(each for each in versions if view.fitted or each[0] in _MEASURING_SOFTWARE)
            users.setdefault(used, set()).update(of_origin)
        yield from self._reference_results()
        for used, detectors in users.items():
            software = listed((self._package(*each) for each in used), len(used))
            which = f"Results for {self._whom(detectors)}" if len(users) > 1 else "Results"
            yield f"{which} were computed with {software}"

    def _reference_results(self) -> Iterator[str]:
        """Credit the shipped results, as a paper must not claim fits that it did not run."""
        boards: dict[str, set[str]] = {}
        for origin, detectors in self._view.results.detectors_by_origin():
            if origin.is_shipped:
                boards.setdefault(origin.name, set()).update(detectors)
        for board, taken in boards.items():
            yield f"For {self._whom(taken)} we took outlierbench's reference results, {board}"

    def _package(self, name: str, version: str) -> str:
        cited = self._cite(_ALWAYS_CITED[name]) if name in _ALWAYS_CITED else ""
        return f"{_SOFTWARE_NAMES.get(name, name)} {version}{cited}"


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
