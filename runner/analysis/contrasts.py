"""Runs that cannot be joined: what sets them apart, and how their results differ."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

from runner.analysis.effects import jackknife_interval, means_by_source, means_without_each_source
from runner.analysis.matrix import DIGITS
from runner.analysis.overview import Analysis
from runner.analysis.verdict import duels
from runner.execution.store import key_of
from runner.results.joining import deciding_settings
from runner.results.model import ROWS_CHECKSUM_LENGTH
from runner.wording import counted, parameter_text

Runs = Mapping[str, Analysis]  # by name
_MOST_LISTED = 3


def run_names(runs: Runs) -> dict[str, str]:
    """Name each run by the first traits that tell it from the others, or else as it is named."""
    traits = pd.DataFrame(map(_traits, runs.values()), list(runs), dtype=object)
    # A parameter that one run does not set is at its default there.
    traits, telling, kinds = traits.fillna("default").astype(str), list[str](), 1
    for trait in traits:
        if (more := len(traits[[*telling, trait]].drop_duplicates())) > kinds:
            telling, kinds = [*telling, trait], more
    names = [", ".join(f"{key}={traits.at[run, key]}" for key in telling) for run in runs]
    return {
        run: name if names.count(name) == 1 else run for run, name in zip(runs, names, strict=True)
    }


def _traits(analysis: Analysis) -> dict[str, object]:
    """List what a run may differ in, with what tells a reader most first."""
    results, experiment = analysis.results, analysis.results.experiment
    groups = dict.fromkeys(each.collection or name for name, each in results.datasets.items())
    settings = deciding_settings(experiment)
    traits = {
        "datasets": _briefly(list(groups), "dataset"),
        "protocol": analysis.headline.protocol,
        "tuning": experiment.tuning if results.tuned_detectors else "none",
        "study": experiment.study.name if experiment.study else "none",
        **{
            key: str(settings[key])
            for key in settings
            if key not in ("protocol", "study", "tuning")
        },
        **analysis.headline.columns,
        "embedder": analysis.headline.columns.get("embedder")
        or "+".join(results.settings.reading.embedders),
        "seeds": "+".join(map(str, experiment.seeds)),
        "tuning_metric": experiment.tuning_metric,
        "size": counted(len(results.datasets), "dataset"),
    }
    traits["detectors"] = _briefly(sorted(results.detectors), "detector")
    for name, card in results.detectors.items():
        traits |= {
            f"{name}.{key}": parameter_text(value)
            for key, value in (card.params | card.grid).items()
        }
        traits[f"{name}.code"] = key_of(card.target, results.detector_sources.get(name))[:6]
    return traits


def _briefly(names: list[str], noun: str) -> str:
    return "+".join(names) if len(names) <= _MOST_LISTED else counted(len(names), noun)


def standings(runs: Runs, metric: str) -> pd.DataFrame:
    """List each detector's mean, average rank and place in each run, among that run's detectors."""
    parts = []
    for run, analysis in runs.items():
        verdict, matrix = analysis.verdict(metric), analysis.matrix(metric)
        ranks, means = verdict.ranks, pd.Series(matrix.overall, matrix.detectors)
        parts.append(
            ranks[["detector"]].assign(
                run=run,
                mean=ranks["detector"].map(means),
                average_rank=ranks["average_rank"],
                place=ranks["average_rank"].round(DIGITS).rank(method="min").astype(int),
                datasets=verdict.datasets,
                missing_fits=verdict.missing_fits.counts(ranks["detector"]),
            )
        )
    return pd.concat(parts, ignore_index=True)


def rank_agreement(table: pd.DataFrame) -> pd.DataFrame:
    """Correlate the average ranks of each two runs in `standings`, over their shared detectors."""
    ranks = table.pivot(index="detector", columns="run", values="average_rank").round(DIGITS)
    rows = []
    for a, b in combinations(table["run"].unique(), 2):
        both = ranks[[a, b]].dropna()
        varies = (both.nunique() > 1).all()
        rows.append((a, b, len(both), kendalltau(both[a], both[b]).statistic if varies else np.nan))
    return pd.DataFrame(rows, columns=["run_a", "run_b", "detectors", "kendall_tau"])


def paired_differences(runs: Runs, metric: str, alpha: float) -> Iterator[pd.DataFrame]:
    """Subtract from each run the earliest that has the same splits, detector by detector."""
    splits = {run: splits_of(analysis) for run, analysis in runs.items()}
    for at, a in enumerate(runs):
        for b in list(runs)[:at]:
            same = [dataset for dataset, own in splits[a].items() if splits[b].get(dataset) == own]
            if len(table := _differences(runs[a], runs[b], metric, same, alpha)):
                table.insert(1, "run_a", a)
                table.insert(2, "run_b", b)
                yield table
                break


def splits_of(analysis: Analysis) -> dict[str, set[tuple[object, ...]]]:
    """Identify each dataset's values and splits, where those were recorded."""
    rows, profiles = analysis.scenarios[analysis.headline].rows, analysis.results.datasets
    rows = rows.assign(split=rows["split"].str[:ROWS_CHECKSUM_LENGTH]).query("split != ''")
    rows = rows[["dataset", "seed", "fold", "split"]].drop_duplicates()
    splits = defaultdict(set)
    for dataset, *split in rows.itertuples(index=False):
        splits[dataset].add((profiles[dataset].checksum, *split))
    return dict(splits)


def _differences(
    a: Analysis, b: Analysis, metric: str, datasets: list[str], alpha: float
) -> pd.DataFrame:
    matrices = [each.matrix(metric) for each in (a, b)]
    own, other = (
        pd.DataFrame(each.mean, each.datasets, each.detectors).loc[each.compared_datasets]
        for each in matrices
    )
    shared = [name for name in b.results.detectors if name in own]
    table = (own[shared] - other[shared]).loc[
        own.index.intersection(other.index).intersection(datasets)
    ]
    table = table.dropna(axis="columns", how="all").sort_index().round(DIGITS)
    if table.empty:
        return table
    source_of = pd.factorize(table.index.map(matrices[0].sources))[0]
    replicates, _ = means_without_each_source(table.to_numpy(), source_of)
    low, high = jackknife_interval(table.mean().to_numpy(), replicates, alpha)
    leads = matrices[0].merit(table.to_numpy())
    by_source = means_by_source(leads, source_of).round(DIGITS)
    means = pd.DataFrame({"detector": table.columns, "difference": table.mean().to_numpy()})
    return means.assign(difference_low=low, difference_high=high).join(duels(leads.T, by_source.T))
