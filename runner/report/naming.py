"""What a report calls its detectors, datasets and metrics, and how it writes their numbers."""

from collections import Counter
from collections.abc import Iterable

from runner.analysis.overview import Analysis
from runner.config.cards import DetectorCard
from runner.file_names import file_names
from runner.report.formats.latex import Typesetting
from runner.report.formats.latex_text import escaped
from runner.report.phrases import fixed, short_names, shortened
from runner.wording import listed

_SCORING_MARKS = {
    "inductive": {},
    "batch": {"†": "a row's score also depends on the other scored rows"},
    "ignores_training": {"‡": "scores ignore the training rows"},
}
_OWN_THRESHOLD = {"§": "the threshold comes from the scored rows, and not the training rows"}


class Names(dict[str, str]):
    """The detectors' names by their keys, and the other names beside them."""

    def __init__(self, analysis: Analysis) -> None:
        cards, profiles = analysis.results.detectors, analysis.results.datasets
        self.cards = analysis.results.metrics  # of the metrics
        self.options = options = analysis.results.settings.report.options
        chosen = options.names
        super().__init__(distinct({k: chosen.get(k) or c.name or k for k, c in cards.items()}))
        prefixes = {key: f"{p.collection}_" if p.collection else "" for key, p in profiles.items()}
        self.datasets = distinct(
            {k: chosen.get(k) or k.removeprefix(prefixes[k]) for k in profiles}
        )
        marks = {k: _marks_of(card) if analysis.has_test_part else {} for k, card in cards.items()}
        meanings = sorted({pair for each in marks.values() for pair in each.items()})
        self.key_to_marks = " ".join(f"{mark}: {why}." for mark, why in meanings)
        # The names, with a mark where a held-out score or its threshold is not inductive.
        self.labels = {key: name + "".join(marks[key]) for key, name in self.items()}
        self.short_labels, self.short_datasets = map(short_names, (self.labels, self.datasets))
        self.detector_files, self.dataset_files = file_names(cards), file_names(profiles)

        markup = {
            text: card.latex + escaped(text.removeprefix(self[key]))
            for key, card in cards.items()
            if card.latex and key not in chosen
            for text in (self[key], self.labels[key])
        }
        self.typesetting = Typesetting(options.width, markup, options.label_prefix)

    def of(self, detectors: Iterable[str], most: int = 8) -> str:
        return listed((self[key] for key in detectors), most)

    def of_datasets(self, keys: Iterable[str], most: int) -> str:
        return listed((self.datasets[key] for key in keys), most)

    def title(self, metric: str) -> str:
        return self.options.names.get(metric) or self.cards[metric].name or metric

    def title_with_unit(self, metric: str) -> str:
        return f"{self.title(metric)} (%)" if self.scale(metric) == 100 else self.title(metric)

    def axis_label(self, metric: str) -> str:
        """Label an axis whose values are multiplied by `scale`."""
        return shortened(self.title_with_unit(metric), 44)

    def decimals(self, metric: str) -> int:
        usual = 1 if self.options.percent else 3
        return self.cards[metric].decimals or self.options.decimals or usual

    def scale(self, metric: str) -> int:
        """Return the factor to show values by. A metric with its own decimals is no share."""
        return 100 if self.options.percent and not self.cards[metric].decimals else 1

    def number(self, metric: str, value: float, sign: str = "") -> str:
        """Format a value as the tables show it."""
        return fixed(value * self.scale(metric), self.decimals(metric), sign)


def _marks_of(card: DetectorCard) -> dict[str, str]:
    return _SCORING_MARKS[card.scoring] | (_OWN_THRESHOLD if card.lacks_training_scores else {})


def distinct(names: dict[str, str]) -> dict[str, str]:
    """Replace duplicate display names with their keys."""
    while len(set(names.values())) < len(names):
        uses = Counter(names.values())
        names = {key: name if uses[name] == 1 else key for key, name in names.items()}
    return names
