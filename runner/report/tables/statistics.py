"""Average ranks, and the differences and tests of all pairs and against the baseline."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from runner.analysis.effects import DIFFERENCE
from runner.analysis.elo import MEAN_RATING
from runner.analysis.leaderboards import versus
from runner.analysis.matrix import missing_from
from runner.report import evidence
from runner.report.exhibits import Cell, Section, TableExhibit, starred
from runner.report.tables import means
from runner.report.tables.means import NumberStyle
from runner.report.view import ReportView

_P_HEADERS = {"p_value": "p", "p_holm": "p (Holm)", "p_nemenyi": "p (Nemenyi)"}
_WITH_DIFFERENCES = 2  # metrics in the table against the baseline; its CSV has them for all


def rank_and_pair_tables(view: ReportView) -> Iterator[TableExhibit]:
    for metric in view.analysis.metrics:
        yield _ranks_table(view, metric)
        yield _pairs_table(view, metric)


def _ranks_table(view: ReportView, metric: str) -> TableExhibit:
    verdict, matrix = view.analysis.verdict(metric), view.analysis.matrix(metric)
    overall = dict(zip(matrix.detectors, means.overall_with_marks(view, metric), strict=True))
    ranks = verdict.ranks.join(verdict.elo, on="detector")
    estimates = view.analysis.effects(metric).with_intervals().loc[ranks["detector"]]
    interval, datasets = f"{view.captions.confidence} interval", evidence.counted_datasets(verdict)
    rank, elo = NumberStyle(2, lower_is_better=True), NumberStyle(0)
    columns: list[tuple[str, Iterable[Cell]]] = [
        (f"Mean {view.names.title_with_unit(metric)}", [overall[key] for key in ranks["detector"]])
    ]
    if verdict.datasets == 1:  # then a rating says no more than the order
        style = NumberStyle.of_metric(view.names, metric)
        columns += [
            (interval, map(style.interval, estimates["mean_low"], estimates["mean_high"])),
            ("Rank", map(NumberStyle(1, lower_is_better=True).number, ranks["average_rank"])),
        ]
        statement, notes = f"Rank by {view.names.title(metric)} on {datasets}; 1 is best.", []
    else:
        win_rate = NumberStyle(decimals=0, scale=100) if view.options.percent else NumberStyle(2)
        columns += [
            ("Average rank", map(rank.number, ranks["average_rank"])),
            (interval, map(rank.interval, ranks["rank_low"], ranks["rank_high"])),
            (
                "Win rate (%)" if view.options.percent else "Win rate",
                map(win_rate.number, ranks["win_rate"]),
            ),
            ("Elo", map(elo.number, ranks["elo"])),
            (interval, map(elo.interval, ranks["elo_low"], ranks["elo_high"])),
        ]
        statement = f"Average rank by {view.names.title(metric)} over {datasets}; 1 is best."
        notes = [
            "Win rate is the share of duels won, one with each rival on each dataset, ties "
            "counting half. Elo is a Bradley–Terry fit to those duels, with a mean of "
            f"{MEAN_RATING}; a lead of 400 means odds of ten to one.",
            evidence.friedman_sentence(view, verdict),
            evidence.source_means(verdict),
        ]
    test = verdict.friedman
    records = ranks.assign(
        datasets=verdict.datasets,
        friedman_chi_square=test.chi_square if test else None,
        iman_davenport_f=test.f if test else None,
        friedman_p=test.p_value if test else None,
        **view.analysis.scenario_columns(),
        sources=verdict.sources,
    ).join(estimates, on="detector")
    names = [Cell(view.names.labels[detector]) for detector in ranks["detector"]]
    return TableExhibit(
        path=f"ranks_{metric}",
        title=f"Ranks by {view.names.title(metric)}",
        section=Section.METRIC,
        picked_by=metric,
        description="Average ranks, Elo ratings, and Friedman's test",
        statement=statement,
        marks=[means.best_sentence(view.names, "best mean"), means.baseline_legend(view)],
        notes=[evidence.interval_method(view, metric), *notes],
        context=view.captions.context_of(metric),
        missing=matrix.missing_fits,
        header=["Detector", *(heading for heading, _ in columns)],
        attached_columns=[at for at, (name, _) in enumerate(columns, 1) if name == interval],
        rows=list(zip(names, *(cells for _, cells in columns), strict=True)),
        records=records,
    )


def _with_differences(view: ReportView, metric: str, pairs: pd.DataFrame) -> pd.DataFrame:
    """Add the scenario to these pairs, and the mean of `detector_a` less that of `detector_b`."""
    differences = view.analysis.effects(metric).differences(pairs.detector_a, pairs.detector_b)
    return pairs.assign(**view.analysis.scenario_columns()).join(differences)


def _pairs_table(view: ReportView, metric: str) -> TableExhibit:
    verdict, style = view.analysis.verdict(metric), NumberStyle.of_metric(view.names, metric)
    pairs = _with_differences(view, metric, verdict.pairs)
    tests = [column for column in _P_HEADERS if column in pairs]
    rows = []
    for pair in pairs.to_dict("records"):
        names = [Cell(view.names.labels[pair[side]]) for side in ("detector_a", "detector_b")]
        counts = [means.whole(pair[outcome]) for outcome in ("wins", "ties", "losses")]
        *others, deciding = (means.p_value(pair[test]) for test in tests)
        names += style.difference(*(pair[column] for column in DIFFERENCE))
        rows.append([*names, *counts, *others, deciding._replace(bold=pair["significant"])])
    return TableExhibit(
        path=f"pairs_{metric}",
        title=f"Pairs by {view.names.title(metric)}",
        section=Section.METRIC,
        picked_by=metric,
        description="Significance tests for each pair of detectors",
        statement=f"Pairs of detectors by {view.names.title_with_unit(metric)}: the difference of "
        "their "
        f"means, and on how many of {evidence.counted_datasets(verdict)} A beats, ties with and "
        "loses to B.",
        notes=[
            evidence.interval_method(view, metric),
            f"Bold: they differ by {evidence.posthoc_name(view)}.",
            "The columns p and p (Holm) are Wilcoxon's." if "p_nemenyi" in tests else "",
            evidence.pair_caveats(view, verdict),
        ],
        context=view.captions.context_of(metric),
        missing=verdict.missing_fits,
        header=[
            *("A", "B", "A − B", f"{view.captions.confidence} interval", "Wins", "Ties", "Losses"),
            *(_P_HEADERS[test] for test in tests),
        ],
        rows=rows,
        records=pairs.drop(columns="direction"),
        text_columns=2,
        attached_columns=[3],
    )


def baseline_tables(view: ReportView) -> Iterator[TableExhibit]:
    if (baseline := view.settings.baseline or "") not in view.names:
        return
    metrics, others = view.analysis.metrics, [key for key in view.names.labels if key != baseline]
    header, rows, duels = ["Detector"], {key: [Cell(view.names.labels[key])] for key in others}, {}
    difference = f"Difference ({view.captions.confidence} interval)"
    for metric in metrics:
        verdict, style = view.analysis.verdict(metric), NumberStyle.of_metric(view.names, metric)
        duels[metric] = _with_differences(view, metric, verdict.against(baseline))
        headings = [view.names.title(metric), difference]
        header += (headings := headings[: 2 if metric in metrics[:_WITH_DIFFERENCES] else 1])
        marks, cells = means.baseline_marks(view, verdict), {}
        for duel in duels[metric].itertuples():
            counts, mark = f"{duel.wins}/{duel.ties}/{duel.losses}", marks.get(duel.detector_a, "")
            value, ends = style.difference(
                duel.difference, duel.difference_low, duel.difference_high
            )
            cells[duel.detector_a] = [
                Cell(counts, mark=mark, order=duel.wins - duel.losses),
                value._replace(text=f"{value.text} ({ends.text})"),
            ]
        for key, row in rows.items():
            row += cells.get(key, [Cell("n/a")] * 2)[: len(headings)]
    name, widest = view.names[baseline], view.analysis.widest_verdict
    yield TableExhibit(
        path="baseline",
        title=f"Against {name}",
        section=Section.LEADERBOARD,
        description=f"Each detector against {name}",
        statement=f"Each detector against {name}: the datasets on which it wins/ties/loses, and "
        f"its mean minus that of {name}"
        f"{means.in_percent(view.names, metrics[:_WITH_DIFFERENCES])}.",
        marks=[means.baseline_legend(view)],
        notes=[
            evidence.interval_method(view, metrics[0]),
            evidence.source_means(widest),
            evidence.power_caveat(view, widest),
        ],
        context=view.captions.context(),
        missing=missing_from(map(view.analysis.matrix, metrics)),
        header=header,
        attached_columns=[at for at, name in enumerate(header) if name == difference],
        rows=list(rows.values()),
        records=pd.concat(duels, names=["metric"]).reset_index("metric"),
    )


def versus_tables(view: ReportView) -> Iterator[TableExhibit]:
    """Show where the baseline wins: dataset by dataset, against its rival with the best mean."""
    baseline = str(view.settings.baseline)
    for metric in view.analysis.metrics if view.settings.baseline else ():
        matrix, style = view.analysis.matrix(metric), NumberStyle.of_metric(view.names, metric)
        if (rival := matrix.best_rival(baseline)) is None:
            continue
        records = versus(matrix, baseline, rival)
        values = records[["baseline", "rival", "difference"]]
        names = map(starred, records["dataset"].map(view.names.datasets), records["missing_fits"])
        rows = [
            [
                Cell(name),
                *style.column([own, other]),
                style.number(difference, "+"),
            ]
            for name, (own, other, difference) in zip(
                [*names, "Mean"], np.vstack([values, values.mean()]), strict=True
            )
        ]
        title = f"{view.names[baseline]} against {view.names[rival]} in {view.names.title(metric)}"
        yield TableExhibit(
            path=f"versus_{metric}",
            title=title,
            section=Section.METRIC,
            picked_by=metric,
            description=f"{view.names[baseline]} against its best rival, dataset by dataset",
            statement=f"{title}{means.in_percent(view.names, [metric])}, with the largest lead of "
            f"{view.names[baseline]} first.",
            marks=[means.best_sentence(view.names, "better of each row")],
            notes=[evidence.duel(view, metric, rival)],
            has_stars=True,
            context=view.captions.context_of(metric),
            missing=matrix.missing_fits.on(set(records["dataset"])).of([baseline, rival]),
            header=["Dataset", view.names.labels[baseline], view.names.labels[rival], "Difference"],
            rows=rows[:-1],
            footer=rows[-1:] if len(records) > 1 else [],
            records=records.assign(rival_detector=rival, **view.analysis.scenario_columns()),
        )
