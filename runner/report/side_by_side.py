"""The report of `side_by_side=`: the standings of runs that cannot be joined, in one table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from runner.analysis import contrasts
from runner.analysis.matrix import missing_from
from runner.anonymity import anonymous, with_texts
from runner.config.settings import Settings
from runner.report.exhibits import Cell, FigureExhibit, Section, TableExhibit
from runner.report.figures.charts import Key, Line, LineChart, Panel, Scale, Tag
from runner.report.naming import distinct
from runner.report.page.templating import Picture, filled
from runner.report.phrases import joined, ordinal, place, short_names
from runner.report.tables import means
from runner.report.tables.means import NumberStyle
from runner.report.view import ReportView
from runner.results.model import Results
from runner.wording import counted, listed


class SideBySide:
    """`runs` are by folder. The first of them decides the metrics and the look of the numbers.

    `chosen` are the keys that the user set, which the manifest records.
    """

    def __init__(
        self, runs: Mapping[str, Results], settings: Settings, chosen: Mapping[str, Any] = {}
    ) -> None:
        self.settings, self.chosen = settings, dict(chosen)
        views = {folder: ReportView(results) for folder, results in runs.items()}
        self.first = first = next(iter(views.values()))
        names = contrasts.run_names({folder: view.analysis for folder, view in views.items()})
        chosen = {folder: first.options.names.get(folder) or names[folder] for folder in views}
        self.run_names = chosen if len(set(chosen.values())) == len(chosen) else names
        self.run_names = with_texts(self.run_names, anonymous)
        self._views = dict(zip(self.run_names.values(), views.values(), strict=True))
        self._analyses = {run: view.analysis for run, view in self._views.items()}
        every = list(views.values())
        self.metrics = [
            metric
            for metric in first.analysis.metrics
            if all(metric in view.results.metrics for view in every)
        ] or ["roc_auc"]
        self.labels = distinct(
            {k: text for view in every[::-1] for k, text in view.names.labels.items()}
        )
        self.baseline = next(filter(None, (view.settings.baseline for view in every)), None)
        self._standings = {m: contrasts.standings(self._analyses, m) for m in self.metrics}
        self._tables = [self._main_table()]
        for metric in self.metrics:
            self._tables.append(self._standings_table(metric))
            self._tables += self._differences_tables(metric)
            self._tables.append(self._agreement_table(metric))

    def all_tables(self) -> list[TableExhibit]:
        return self._tables

    def all_figures(self) -> list[FigureExhibit]:
        return [self._places_figure(m) for m in self.metrics if len(self._standings[m])]

    def page(self, tables: Sequence[TableExhibit], pictures: Sequence[Picture]) -> bytes:
        """Return index.html, with these excerpts of the tables and images of the figures."""
        return filled(
            "side_by_side.html",
            self.labels.get(self.baseline or ""),
            title=f"{counted(len(self.labels), 'detector')} in {len(self._views)} runs side by "
            "side",
            subtitle=" · ".join(self.run_names.values()),
            titles=list(map(self.first.names.title, self.metrics)),
            report=self,
            tables=tables,
            pictures=pictures,
        )

    @cached_property
    def conclusion(self) -> str:
        """Say where the baseline stands in each run or else who leads, and who moves most."""
        metric, parts = self.metrics[0], []
        for run, own in (table := self._standings[metric]).groupby("run", sort=False):
            ranks = own.set_index("detector")["average_rank"]
            if self.baseline in ranks:
                parts.append(f"{place(-ranks, str(self.baseline))} of {len(own)} with {run}")
            elif self.baseline is None:
                first = [self._views[run].names[key] for key in own.query("place == 1")["detector"]]
                parts.append(f"{listed(first, 3)} lead{'s' * (len(first) == 1)} with {run}")
        if not parts:
            return ""
        who = f"{self.labels[self.baseline]} is " if self.baseline else ""
        text = f"In average rank by {self.first.names.title(metric)}, {who}{'; '.join(parts)}."
        places = table.groupby("detector", sort=False)["place"].agg(["first", "min", "max"])
        if not (moves := places["max"] - places["min"]).any():
            return f"The order of the detectors does not differ. {text}"
        start, best, worst = places.loc[key := moves.idxmax()]
        ends = map(ordinal, (best, worst) if start == best else (worst, best))
        return (
            f"The order differs most for {self.labels[key]}, which goes from {' to '.join(ends)}. "
            f"{text}"
        )

    def _main_table(self) -> TableExhibit:
        """Tabulate the detectors by the runs and their headline metrics."""
        names, columns, records = self.first.names, {}, {}
        for (run, view), metric in product(self._views.items(), self.metrics):
            matrix = view.analysis.matrix(metric)
            cells = NumberStyle.of_metric(names, metric).overall_cells(matrix)
            columns[_heading(run), names.title(metric)] = dict(zip(view.names, cells, strict=True))
            records[f"{run}: {metric}"] = pd.Series(matrix.overall, matrix.detectors)
        by_rank = self._standings[self.metrics[0]]["detector"]
        keys = dict.fromkeys([*names.options.detectors, *by_rank, *self.labels])
        rows = [
            [
                Cell(self.labels[key], bold=key == self.baseline),
                *(c.get(key, Cell("–")) for c in columns.values()),
            ]
            for key in keys
        ]
        return TableExhibit(
            path="side_by_side",
            title="Side by side",
            section=Section.LEADERBOARD,
            description="Detectors by runs and metrics: the main table",
            statement="Each metric's mean over the datasets of each "
            f"run{means.in_percent(names, self.metrics)}"
            f"{means.spread_phrase(self.first, rows)}.",
            marks=[means.best_sentence(names)],
            context=self._context(*self.metrics),
            missing=missing_from(
                a.matrix(m) for a in self._analyses.values() for m in self.metrics
            ),
            groups=["", *(run for run, _ in columns)],
            header=["Detector", *(title for _, title in columns)],
            rows=rows,
            records=pd.DataFrame(records).reindex(keys).reset_index(names="detector"),
        )

    def _standings_table(self, metric: str) -> TableExhibit:
        table, first = self._standings[metric], self.first
        style, header = NumberStyle.of_metric(first.names, metric), ["Detector"]
        rows = {key: [Cell(self.labels[key])] for key in table["detector"].unique()}
        for run, view in self._views.items():
            overall = style.overall_cells(view.analysis.matrix(metric))
            cells = dict(zip(view.names, overall, strict=True))
            own = table[table["run"] == run].set_index("detector")
            rank_cells = NumberStyle.of_ranks(first.names).column(own["average_rank"])
            ranks = dict(zip(own.index, rank_cells, strict=True))
            header += [_heading(run), "Rank"]
            for key, row in rows.items():
                if key in ranks:
                    text = f"{ranks[key].text} ({ordinal(own.at[key, 'place'])})"
                    row += [cells[key], ranks[key]._replace(text=text)]
                else:
                    row += [Cell("–")] * 2
        title = f"{first.names.title(metric)} side by side"
        return TableExhibit(
            path=f"side_by_side_{metric}",
            title=title,
            section=Section.LEADERBOARD,
            picked_by=metric,
            description="Detectors by runs",
            attached_columns=range(2, len(header), 2),
            statement=f"Mean {first.names.title_with_unit(metric)} in each run"
            f"{means.spread_phrase(first, rows.values())}, with the average rank over its datasets "
            f"and the place by that rank.",
            marks=[means.best_sentence(first.names)],
            notes=[
                "The runs have different detectors, and each ranks its own."
                if len(table) < len(rows) * len(self._views)
                else ""
            ],
            context=self._context(metric),
            missing=missing_from(each.matrix(metric) for each in self._analyses.values()),
            header=header,
            rows=list(rows.values()),
            records=table,
        )

    def _differences_tables(self, metric: str) -> Iterator[TableExhibit]:
        first, style = self.first, NumberStyle.of_metric(self.first.names, metric)
        parts = list(contrasts.paired_differences(self._analyses, metric, first.settings.alpha))
        if not parts:
            return
        records = pd.concat(parts, ignore_index=True)
        names = ["detector", "run_a", "run_b"][: 1 if len(parts) == 1 else 3]
        a, b = records.loc[0, ["run_a", "run_b"]] if len(parts) == 1 else "AB"
        rows = [
            [
                *map(Cell, [self.labels[row.detector], row.run_a, row.run_b][: len(names)]),
                *style.difference(row.difference, row.difference_low, row.difference_high),
                Cell(f"{row.wins}/{row.ties}/{row.losses}", order=row.wins - row.losses),
                means.p_value(row.p_holm, bold=row.p_holm < first.settings.alpha),
            ]
            for row in records.itertuples()
        ]
        yield TableExhibit(
            path=f"differences_{metric}",
            title=f"{first.names.title(metric)} with {a} minus that with {b}",
            section=Section.METRIC,
            picked_by=metric,
            description="Differences between runs that have the same splits",
            statement=f"Mean {first.names.title_with_unit(metric)} with {a} minus that with {b}, "
            "on the "
            f"datasets that both split alike, and on how many of those {a} wins/ties/loses.",
            notes=[
                "Intervals are from a jackknife over the datasets' sources. Bold: the runs differ "
                "by Wilcoxon's signed-rank test over sources, Holm-corrected for the number of "
                f"detectors, at level {first.settings.alpha:g}."
            ],
            context=self._context(metric),
            missing=missing_from(each.matrix(metric) for each in self._analyses.values()),
            header=[
                *["Detector", "A", "B"][: len(names)],
                *("Difference", f"{first.captions.confidence} interval", "Datasets", "p (Holm)"),
            ],
            rows=rows,
            records=records,
            text_columns=len(names),
            attached_columns=[len(names) + 1],
        )

    def _agreement_table(self, metric: str) -> TableExhibit:
        records = contrasts.rank_agreement(self._standings[metric])
        return TableExhibit(
            path=f"agreement_{metric}",
            title=f"Agreement of the rankings by {self.first.names.title(metric)}",
            section=Section.METRIC,
            picked_by=metric,
            description="How far the rankings agree",
            statement="Kendall's tau between the average ranks by "
            f"{self.first.names.title(metric)} of "
            "two runs, over the detectors that both have; 1 is the same order, and −1 its reverse.",
            header=["A", "B", "Detectors", "Kendall's tau"],
            rows=[
                [Cell(a), Cell(b), means.whole(count), means.number(tau, 2)]
                for a, b, count, tau in records.itertuples(index=False)
            ],
            records=records,
            text_columns=2,
        )

    def _places_figure(self, metric: str) -> FigureExhibit:
        table, runs = self._standings[metric], list(self._views)
        places = table.pivot(index="detector", columns="run", values="place").reindex(columns=runs)
        cards = {
            k: card for view in self._views.values() for k, card in view.results.detectors.items()
        }
        names, x, lines = short_names(self.labels), np.arange(len(runs), dtype=float), []
        for at, key in enumerate(key for key in cards if key in places.index):
            look = Key(names[key], at, cards[key].color)
            look = look._replace(role="emphasis") if key == self.baseline else look
            lines.append(Line(look, x, places.loc[key].to_numpy(dtype=float)))

        def names_by_place(run: str) -> pd.Series:
            tied = pd.Series(places.index.map(names), places[run]).groupby(level=0)
            return tied.agg(lambda each: listed(each, 2))

        at_left, most = names_by_place(runs[0]), int(table["place"].max())
        ticks = [(n, joined(at_left.get(n, ""), f" {n}")) for n in range(1, most + 1)]
        panel = Panel(
            Scale(  # with room on the right for the names, of which a tie has two
                "",
                (-0.05 * x[-1], (2.1 if places[runs[-1]].duplicated().any() else 1.5) * x[-1]),
                [*enumerate(_heading(r).replace(", ", "\n") for r in runs)],
            ),
            Scale("", (most + 0.6, 0.4), ticks),
            lines,
            tags=[Tag(x[-1], at, text) for at, text in names_by_place(runs[-1]).items()],
        )
        title = f"Places by average rank in {self.first.names.title(metric)}"
        return self.first.looks.figure(
            f"side_by_side_{metric}",
            None,
            title,
            title=title,
            section=Section.LEADERBOARD,
            picked_by=metric,
            description="Each detector's place in each run",
            statement=f"{title}, in each run.",
            context=self._context(metric),
            missing=missing_from(each.matrix(metric) for each in self._analyses.values()),
            is_main=metric == self.metrics[0],
            chart=LineChart([panel], [], aspect=None),
        )

    def _context(self, *metrics: str) -> str:
        """Describe what all runs share once, and the rest for each run."""
        facts = {
            run: [
                counted(view.analysis.verdict(metrics[0]).datasets, "dataset"),
                *view.captions.facts(*view.analysis.ignored_by(*metrics)),
                *(text.removesuffix(".") for text in view.captions.on_detectors.values() if text),
            ]
            for run, view in self._views.items()
        }
        shared = [
            fact for fact in facts[next(iter(facts))] if all(fact in f for f in facts.values())
        ]
        own = {f"With {run}": [f for f in each if f not in shared] for run, each in facts.items()}
        described = (
            f"{who}: {'; '.join(each)}."
            for who, each in ({"All runs": shared} | own).items()
            if each
        )
        marks = dict.fromkeys(view.names.key_to_marks for view in self._views.values())
        return joined(*described, *marks)


def _heading(run: str) -> str:
    """Shorten a run's name, by the keys whose values explain themselves."""
    return re.sub(r"(^|, )(datasets|protocol)=", r"\1", run)
