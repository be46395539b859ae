"""The datasets of a run, its failures and warnings, and where its rows came from."""

from collections.abc import Iterator
from math import isnan

import pandas as pd

from runner.analysis.failures import failed_rows, failures, warnings_given
from runner.analysis.scenario import split_by_scenario
from runner.data.profile import DatasetProfile
from runner.report.exhibits import Cell, Section, TableExhibit
from runner.report.phrases import sentence
from runner.report.references import reference
from runner.report.tables.means import whole
from runner.report.view import ReportView
from runner.status import Status
from runner.wording import listed

_LONGEST_MESSAGE = 400
_OVERLAP = "Overlap is the share of scored rows that also occur in training."


def dataset_tables(view: ReportView) -> Iterator[TableExhibit]:
    overlaps = view.analysis.train_overlaps
    profiles = list(view.results.datasets.values())
    records = pd.DataFrame(
        {
            "dataset": profile.name,
            "rows": profile.rows,
            "features": profile.features,
            "outliers": profile.outliers,
            "outlier_share": profile.outlier_share,
            "train_overlap": overlaps.get(profile.name, float("nan")),
            "label": profile.label,
            "separating_features": "; ".join(profile.separating_features),
            "notes": " ".join(map(sentence, profile.notes)),
            "source": profile.source,
            "recipe": profile.recipe,
            "citation": reference(profile.citation).text if profile.citation else None,
            "checksum": profile.checksum,
        }
        for profile in profiles
    )
    remarks = [_remarks(profile) for profile in profiles]
    columns = {
        "Dataset": [Cell(view.names.datasets[profile.name]) for profile in profiles],
        "Rows": [whole(profile.rows) for profile in profiles],
        "Features": [whole(profile.features) for profile in profiles],
        "Outliers": [whole(profile.outliers) for profile in profiles],
        "Share": list(map(_percent, records["outlier_share"])),
    }
    if overlaps:
        columns["Overlap"] = list(map(_percent, records["train_overlap"]))
    if any(remarks):
        columns["Notes"] = list(map(Cell, remarks))
    yield TableExhibit(
        path="datasets",
        title="Sizes and notes on reading",
        section=Section.DATASET,
        description="Sizes, notes on reading, and the leakage audit",
        statement="The datasets as read, before any change of outlier rate.",
        notes=[_OVERLAP] if overlaps else [],
        context=view.captions.context("contamination", names_detectors=False),
        header=list(columns),
        rows=list(zip(*columns.values(), strict=True)),
        records=records,
        prose_columns=int(any(remarks)),
    )


def failure_tables(view: ReportView) -> Iterator[TableExhibit]:
    """Count the failures, and then the warnings, by detector and cause."""
    failed = "Fits that failed, or that a detector declined"
    warned = "Warnings that detectors gave, and in how many fits"
    for path, what, counts in (
        ("failures", failed, failures(view.analysis.all_rows)),
        ("warnings", warned, warnings_given(view.results)),
    ):
        if counts.empty:
            continue
        names = counts.columns[:-3]  # the detector, and a failure's status
        yield TableExhibit(
            path=path,
            title=path.capitalize(),
            section=Section.FAILURES,
            description=what,
            statement=f"{what}, in all scenarios of this run.",
            context=view.captions.context(*view.analysis.headline.columns),
            header=[*map(str.capitalize, names), "Fits", "Datasets and message"],
            rows=[
                [
                    *map(Cell, (view.names.labels[detector], *status)),
                    whole(fits),
                    Cell(f"{view.names.of_datasets(datasets, 4)}: {text[:_LONGEST_MESSAGE]}"),
                ]
                for detector, *status, text, fits, datasets in counts.itertuples(index=False)
            ],
            records=counts.assign(datasets=counts["datasets"].map("; ".join)),
            text_columns=len(names),
            prose_columns=1,
        )


def failed_fit_tables(view: ReportView) -> Iterator[TableExhibit]:
    """List each failure with its dataset, scenario and seeds."""
    rows = view.analysis.all_rows
    # Where a fit has a result at another threshold, it was only this threshold that failed.
    gave_scores = rows["fit"].isin(rows.loc[rows["status"] == Status.OK, "fit"])
    failed = failed_rows(rows.assign(gave_scores=gave_scores))
    failed = failed[failed["gave_scores"] | ~failed["fit"].duplicated()]

    runs: dict[tuple[str, ...], list[str]] = {}
    for scenario, part in split_by_scenario(view.results, failed).items():
        for fit in part.itertuples():
            levels = view.captions.levels(scenario, *([] if fit.gave_scores else ["contamination"]))
            if fit.detector in view.results.tuned_detectors:
                levels.append(fit.params)
            names = (view.names.labels[fit.detector], view.names.datasets[fit.dataset])
            cause = f"{fit.status}: {fit.message[:_LONGEST_MESSAGE]}"
            run = f"{fit.seed} (fold {fit.fold})" if view.analysis.has_folds else str(fit.seed)
            runs.setdefault((*names, ", ".join(levels), cause), []).append(run)
    if runs:
        yield TableExhibit(
            path="failed_fits",
            title="Failures by scenario and seed",
            section=Section.FAILURES,
            description="Each failure's scenario and seeds",
            statement="Every fit that failed, or that a detector declined.",
            header=["Detector", "Dataset", "Scenario", "Seeds", "Reason"],
            rows=[
                [Cell(text) for text in (*where, ", ".join(seeds), cause)]
                for (*where, cause), seeds in sorted(runs.items())
            ],
            records=pd.DataFrame(),
            has_files=False,
            text_columns=4,
            prose_columns=1,
        )


def origin_tables(view: ReportView) -> Iterator[TableExhibit]:
    if not view.results.settings.reading.results:
        return
    fits = view.results.frame.drop_duplicates("fit").groupby(["origin", "detector"]).size()
    records = pd.DataFrame(
        {
            "detector": detector,
            "origin": origin.name or "this run",
            "fits": fits[at, detector],
            "processor": origin.processor,
            "machine": origin.machine,
            "versions": ", ".join(f"{name} {number}" for name, number in origin.versions.items()),
        }
        for detector in view.names
        for at, origin in enumerate(view.results.origins)
        if (at, detector) in fits
    )
    yield TableExhibit(
        path="origins",
        title="Origins",
        section=Section.ORIGINS,
        description="Which run each detector's rows came from",
        statement="The run that each detector's fits came from, with its library versions.",
        context=view.captions.context(*view.analysis.headline.columns),
        header=["Detector", "From", "Fits", "Versions"],
        rows=[
            [
                Cell(view.names.labels[row.detector]),
                Cell(row.origin),
                whole(row.fits),
                Cell(row.versions),
            ]
            for row in records.itertuples()
        ],
        records=records,
        text_columns=2,
        prose_columns=1,
    )


def _remarks(profile: DatasetProfile) -> str:
    remarks = list(profile.notes)
    if profile.separating_features:
        remarks.append(f"Separated perfectly by {listed(profile.separating_features, 4)} alone")
    return " ".join(map(sentence, remarks))


def _percent(share: float) -> Cell:
    return Cell("n/a" if isnan(share) else f"{share:.1%}", order=share)
