"""What a reader must know of how a run was made, for captions and the methods paragraph.

A sentence is "" where there is nothing to say.
"""

from runner.analysis.times import machines
from runner.anonymity import anonymous
from runner.config.axes import LABELLED
from runner.config.catalog import Catalog, read_yaml
from runner.report.naming import Names
from runner.report.phrases import joined
from runner.results.model import Results
from runner.wording import counted, listed, span, stated_parameters

_MOST_GRIDS_NAMED = 4


def departures(results: Results) -> list[str]:
    """Name the settings that are not the default and are no part of a scenario."""
    settings, embedders = results.experiment, results.settings.reading.embedders
    scaling = "features not scaled" if settings.scaler == "none" else f"{settings.scaler} scaling"
    models = listed(map(anonymous, embedders))
    applies = {
        scaling: settings.scaler != "standard",
        f"at most {settings.max_rows or 0:,} rows": settings.max_rows,
        "repeated rows dropped": settings.duplicates == "drop",
        f"N = {settings.top_n}": settings.top_n,
        f"validation share {settings.validation_size:g}": settings.validation_size != 0.5,
        f"embedded by {models}": embedders and "embedder" not in results.frame,
        results.study.caption_text if results.study else "": True,
    }
    return [words for words in applies if words and applies[words]]


def changed_parameters(results: Results, names: Names) -> str:
    """Name the built-in cards that ran with other parameters than their own."""
    files, changed = Catalog().files("detectors"), []
    for key, card in results.detectors.items():
        if key in files and (usual := read_yaml(files[key])[key])["target"] == card.target:
            own = usual.get("params", {}).items()
            unnamed = (*card.grid, "members")  # which are too long for a caption
            params = {
                k: v for k, v in card.params.items() if (k, v) not in own and k not in unnamed
            }
            if stated := stated_parameters(params):
                changed.append(names[key] + stated)
    return f"Not at the default: {listed(changed)}." if changed else ""


def grid_sizes(results: Results, names: Names) -> str:
    """List the tuned detectors, as in "KNN with 6 settings and GMM with 8"."""
    tuned = results.tuned_detectors
    first, *rest = (f"{names[key]} with {len(results.grid_points[key])}" for key in tuned)
    return listed([f"{first} settings", *rest], len(tuned))


def tuning(results: Results, names: Names) -> str:
    if not (tuned := results.tuned_detectors):
        return ""
    grids = grid_sizes(results, names)
    if len(tuned) > _MOST_GRIDS_NAMED:
        sizes = span((len(results.grid_points[key]) for key in tuned), ",")
        grids = f"{len(tuned)} detectors with {sizes} settings"
    how = results.experiment.tuning_mode.caption.format(
        metric=names.title(results.experiment.tuning_metric)
    )
    others = [name for key, name in names.items() if key not in tuned]
    untuned = f"At one setting: {listed(others, 15)}." if others else ""
    return joined(f"Parameter grids ({grids}): {how}.", tuning_basis(results), untuned)


def tuning_basis(results: Results) -> str:
    """Say what the grids were tuned on, where that is more than the report shows."""
    if not (results.is_settled and results.experiment.tuning_mode.fewest_sources > 1):
        return ""
    whole = "all datasets"
    if basis := results.tuning_basis:
        whole = f"all {basis.datasets:,} datasets and {counted(basis.seeds, 'seed')}"
    return f"The settings were chosen with {whole} of the saved results, of which this is a part."


def who_saw_labels(results: Results, names: Names) -> str:
    if not (informed := [names[k] for k, card in results.detectors.items() if card.needs_labels]):
        return ""
    others = "; the others saw none" if len(informed) < len(names) else ""
    return f"{listed(informed, 12)} saw the labels of the labelled training outliers{others}."


def label_counts(results: Results) -> str:
    """Say how many labels each share of `labelled` comes to, where that was recorded."""
    if "n_revealed" not in (rows := results.frame):
        return ""
    by_share = rows.dropna(subset="n_revealed").groupby("labelled")["n_revealed"]
    spans = [f"{span(counts, ',.0f')} at {LABELLED.label(share)}" for share, counts in by_share]
    return f"The number of labelled outliers in a split is {listed(spans, 12)}." if spans else ""


def machine_warning(results: Results, names: Names) -> str:
    """Say whose times come from which machine, if there are several."""
    by_machine = results.frame.groupby(
        results.frame["origin"].map(dict(enumerate(machines(results)))), sort=False
    )["detector"].agg(set)
    if len(by_machine) < 2:
        return ""
    groups = (listed(name for key, name in names.items() if key in each) for each in by_machine)
    return (
        f"Times from different machines are not comparable. One timed {'; another '.join(groups)}."
    )
