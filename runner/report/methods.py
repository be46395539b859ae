"""A methods paragraph, written from the settings, and the works that it cites."""

from collections.abc import Iterator

from runner.report import caveats
from runner.report.formats.latex_text import escaped
from runner.report.phrases import listed, sentence
from runner.report.view import ReportView
from runner.wording import counted

_SCALERS = {
    "standard": "standardised",
    "minmax": "scaled to the unit range",
    "robust": "scaled by their median and interquartile range",
}
_PYOD = (
    "Y. Zhao, Z. Nasrullah and Z. Li. PyOD: A Python Toolbox for Scalable Outlier Detection. "
    "Journal of Machine Learning Research 20(96), 2019."
)
_DEMSAR = (
    "J. Demšar. Statistical Comparisons of Classifiers over Multiple Data Sets. "
    "Journal of Machine Learning Research 7, 2006."
)
_MOST_NAMED = 60


class Methods:
    def __init__(self, view: ReportView) -> None:
        self._view = view
        self.references: list[str] = []
        self.paragraph = " ".join(map(sentence, filter(None, self._sentences())))

    def _cited(self, name: str, citation: str | None) -> str:
        if not citation:
            return name
        if citation not in self.references:
            self.references.append(citation)
        return f"{name} [{self.references.index(citation) + 1}]"

    def _sentences(self) -> Iterator[str]:
        view = self._view
        results = view.results
        detectors = [self._detector(key) for key in results.detectors]
        profiles = list(results.datasets.values())
        datasets = [self._cited(p.name, p.citation) for p in profiles[:_MOST_NAMED]]
        if len(profiles) > _MOST_NAMED:
            datasets.append(f"{len(profiles) - _MOST_NAMED:,} more")
        yield (
            f"We compared {counted(len(detectors), 'detector')}, "
            f"{listed(detectors, len(detectors))}, on {counted(len(profiles), 'dataset')}: "
            f"{listed(datasets, len(datasets))}"
        )
        if any(card.target.startswith("pyod.") for card in results.detectors.values()):
            yield f"Detectors from {self._cited('PyOD', _PYOD)} keep its defaults unless stated"
        yield from (f"Protocol {name}: {text}" for name, text in results.protocols.items())
        if view.fitted:
            yield from self._preparation()
        yield view.tuning
        yield from self._thresholds()
        if view.widest_verdict.testable:
            yield (
                f"Results were averaged over {view.runs} first, and detectors were compared over "
                f"datasets {self._cited('as Demšar advises', _DEMSAR)}: by Friedman's test, "
                f"and in pairs by {caveats.posthoc_name(view)}"
            )
        if not view.failures.empty:
            yield (
                "A fit that failed or was declined counted as a guess would, or as the worst "
                "result on its split if that was worse"
            )
        yield from self._software()

    def _software(self) -> Iterator[str]:
        results = self._view.results
        users: dict[str, list[str]] = {}
        for at, detectors in results.frame.groupby("origin")["detector"].unique().items():
            versions = [f"{name} {number}" for name, number in results.origins[at].versions.items()]
            users.setdefault(listed(versions, len(versions)), []).extend(detectors)
        for software, detectors in users.items():
            names = listed(dict.fromkeys(self._view.names[key] for key in detectors), 30)
            yield (
                f"The software was {software}" if len(users) == 1 else f"{names} ran on {software}"
            )

    def _detector(self, key: str) -> str:
        card = self._view.results.detectors[key]
        stated = [f"{name}={value}" for name, value in card.params.items() if name not in card.grid]
        stated += [
            f"{name} in {{{', '.join(map(str, tried))}}}" for name, tried in card.grid.items()
        ]
        name = self._cited(self._view.names[key], card.citation)
        return f"{name} ({', '.join(stated)})" if stated else name

    def _preparation(self) -> Iterator[str]:
        view, settings = self._view, self._view.experiment
        if settings.duplicates == "drop":
            yield "Repeated rows were removed before the split"
        if settings.max_rows:
            yield f"Datasets of over {settings.max_rows:,} rows were sampled to that size, by class"
        if rates := [f"{rate:g}" for rate in settings.outlier_rate if rate != "native"]:
            yield f"Outlier rates of {listed(rates, 20)} were reached by dropping rows at random"
        for column in view.results.study_columns[:1]:
            kinds = dict.fromkeys(scenario.columns[column] for scenario in view.analysis.scenarios)
            yield f"The study varied the {column}: {listed(kinds)}".replace("_", " ")
        scaled = _SCALERS.get(settings.scaler)
        yield (
            f"Features were {scaled} on the training rows" if scaled else "Features were not scaled"
        )
        yield f"We ran {view.seeds}, and with one seed all detectors saw the same rows"
        if shares := [f"{100 * share:g}%" for share in settings.labelled]:
            yield (
                f"Of the training outliers, {listed(shares, 20)} were labelled, drawn at random; "
                "all other training rows were labelled as inliers"
            )
        yield view.who_saw_labels or "Fits saw no labels"

    def _thresholds(self) -> Iterator[str]:
        view = self._view
        scores = "training scores" if view.fitted else "scores"
        scenarios = [view.headline, *view.analysis.scenarios]
        main, *others = dict.fromkeys(view.rules[s.contamination].description for s in scenarios)
        yield (
            "A row was flagged where its score exceeded the 100 × (1 − contamination) percentile "
            f"of the {scores}; the main tables use {main}"
        )
        if others:
            yield f"Further tables use {listed(others, 20)}"
        top_n = view.experiment.top_n or "the number of outliers scored"
        yield (
            "Outliers are the positive class, PR-AUC is step-wise average precision, and "
            f"rank-power is taken over the top N, where N is {top_n}"
        )


def methods_files(view: ReportView) -> Iterator[tuple[str, bytes]]:
    """The paragraph as LaTeX, to be input into a paper."""
    yield "methods.tex", escaped(Methods(view).paragraph).encode()
