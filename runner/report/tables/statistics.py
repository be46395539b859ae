"""Average ranks, pairwise tests, and the comparison with a baseline."""

from collections.abc import Iterator
from math import isnan

import pandas as pd

from runner.analysis.elo import MEAN_RATING
from runner.analysis.matrix import missing_from
from runner.report import conclusions
from runner.report.exhibits import Cell, Section, TableExhibit
from runner.report.phrases import fixed, p_text
from runner.report.tables import means
from runner.report.tables.means import NumberStyle
from runner.report.view import ReportView

_P_HEADERS = {"p_value": "p", "p_holm": "p (Holm)", "p_nemenyi": "p (Nemenyi)"}


def rank_and_pair_tables(view: ReportView) -> Iterator[TableExhibit]:
    for metric in view.headline_metrics:
        yield _ranks_table(view, metric)
        yield _pairs_table(view, metric)


def _ranks_table(view: ReportView, metric: str) -> TableExhibit:
    verdict, matrix = view.analysis.verdict(metric), view.analysis.matrix(metric)
    overall = means.overall_with_marks(view, metric)
    win_rate = NumberStyle(decimals=0, scale=100) if view.options.percent else NumberStyle(2)
    ranks = verdict.ranks.set_index("detector").join(verdict.elo).reset_index(names="detector")
    rows = [
        [
            Cell(view.labels[row.detector]),
            overall[matrix.detectors.index(row.detector)],
            means.number(row.average_rank, 2),
            _interval(row.rank_low, row.rank_high, 2),
            win_rate.number(row.win_rate),
            means.number(row.elo, 0),
            _interval(row.elo_low, row.elo_high, 0),
        ]
        for row in ranks.itertuples()
    ]
    test = verdict.friedman
    records = ranks.assign(
        datasets=verdict.datasets,
        friedman_chi_square=test.chi_square if test else None,
        iman_davenport_f=test.f if test else None,
        friedman_p=test.p_value if test else None,
        **view.scenario_columns(),
        sources=verdict.sources,
    )
    interval = f"{view.confidence} interval"
    datasets = conclusions.counted_datasets(verdict)
    return TableExhibit(
        path=f"ranks_{metric}",
        title=f"Ranks by {view.title(metric)}",
        section=Section.METRIC,
        picked_by=metric,
        description="Average ranks, Elo ratings, and Friedman's test",
        statement=f"Average rank by {view.title(metric)} over {datasets}; 1 is best.",
        notes=[
            means.best_sentence(view, "best mean"),
            "Win rate is the share of duels won, one with each rival on each dataset, ties "
            "counting half. Elo is a Bradley–Terry fit to those duels, with a mean of "
            f"{MEAN_RATING}; a lead of 400 means odds of ten to one.",
            f"The intervals are from a bootstrap over {conclusions.unit_of(verdict)}s.",
            conclusions.friedman_sentence(view, verdict),
            conclusions.source_means(verdict),
            means.baseline_legend(view),
        ],
        context=view.context(*view.ignored_by(metric)),
        missing=matrix.missing_fits,
        header=[
            "Detector",
            f"Mean {view.title_with_unit(metric)}",
            "Average rank",
            interval,
            "Win rate (%)" if view.options.percent else "Win rate",
            "Elo",
            interval,
        ],
        rows=rows,
        records=records,
    )


def _pairs_table(view: ReportView, metric: str) -> TableExhibit:
    verdict = view.analysis.verdict(metric)
    pairs = verdict.pairs
    tests = [column for column in _P_HEADERS if column in pairs]
    rows = []
    for pair in pairs.to_dict("records"):
        names = [Cell(view.labels[pair[side]]) for side in ("detector_a", "detector_b")]
        counts = [means.whole(pair[outcome]) for outcome in ("wins", "ties", "losses")]
        *others, deciding = (Cell(p_text(pair[test]), order=pair[test]) for test in tests)
        rows.append([*names, *counts, *others, deciding._replace(bold=pair["significant"])])
    return TableExhibit(
        path=f"pairs_{metric}",
        title=f"Pairs by {view.title(metric)}",
        section=Section.METRIC,
        picked_by=metric,
        description="Significance tests for each pair of detectors",
        statement=f"Pairs of detectors by {view.title(metric)}: on how many of "
        f"{conclusions.counted_datasets(verdict)} A beats, ties with and loses to B.",
        notes=[
            f"Bold: they differ by {conclusions.posthoc_name(view)}.",
            "The columns p and p (Holm) are Wilcoxon's." if "p_nemenyi" in tests else "",
            conclusions.pair_caveats(view, verdict),
        ],
        context=view.context(*view.ignored_by(metric)),
        missing=verdict.missing_fits,
        header=["A", "B", "Wins", "Ties", "Losses", *(_P_HEADERS[test] for test in tests)],
        rows=rows,
        records=pairs.drop(columns="direction").assign(**view.scenario_columns()),
        text_columns=2,
    )


def baseline_tables(view: ReportView) -> Iterator[TableExhibit]:
    if (baseline := view.settings.baseline) not in view.names:
        return
    verdicts = {metric: view.analysis.verdict(metric) for metric in view.headline_metrics}
    others = [name for name in view.labels if name != baseline]
    columns = []
    for verdict in verdicts.values():
        marks = means.baseline_marks(view, verdict)
        columns.append(
            {
                duel.detector_a: Cell(
                    f"{duel.wins}/{duel.ties}/{duel.losses}",
                    mark=marks.get(duel.detector_a, ""),
                    order=duel.wins - duel.losses,
                )
                for duel in verdict.against(baseline).itertuples()
            }
        )
    duels = {metric: verdict.against(baseline) for metric, verdict in verdicts.items()}
    records = pd.concat(duels, names=["metric"]).reset_index("metric")
    name, widest = view.names[baseline], view.analysis.widest_verdict
    yield TableExhibit(
        path="baseline",
        title=f"Against {name}",
        section=Section.LEADERBOARD,
        description="Each detector against the baseline",
        statement=f"Each detector against {name}: the datasets on which it wins/ties/loses.",
        notes=[
            means.baseline_legend(view),
            conclusions.source_means(widest),
            conclusions.power_caveat(view, widest),
        ],
        context=view.context(),
        missing=missing_from(map(view.analysis.matrix, verdicts)),
        legend="Datasets won / tied / lost",
        header=["Detector", *map(view.title, verdicts)],
        rows=[
            [Cell(view.labels[name]), *(column.get(name, Cell("n/a")) for column in columns)]
            for name in others
        ],
        records=records.assign(**view.scenario_columns()),
    )


def _interval(low: float, high: float, decimals: int) -> Cell:
    text = "n/a" if isnan(low) else f"{fixed(low, decimals)}–{fixed(high, decimals)}"
    return Cell(text, order=low)
