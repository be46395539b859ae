"""Our own detectors beside untuned rivals, on the boards' splits: their leads and their times.

python -m benchmarks.own_detectors [data_dir=DIR]
"""

import sys
from tempfile import TemporaryDirectory

import pandas as pd

import runner

ON_INLIERS, WITH_OUTLIERS = ["trio", "dte_np"], ["trimmed", "iforest"]
RUNS = [  # the last detector is the rival
    ("reference_oddbench", "given", ON_INLIERS),
    ("reference", "novelty", ON_INLIERS),
    ("reference_oddbench", "holdout", WITH_OUTLIERS),
    ("reference", "holdout", WITH_OUTLIERS),
]


def compare(result: runner.Benchmark, rival: str) -> pd.DataFrame:
    cells = result.frame.groupby(["dataset", "detector"])
    means = cells[["roc_auc", "pr_auc", "fpr"]].mean()
    areas = means["roc_auc"].unstack()
    leads = 100 * areas.sub(areas[rival], axis=0)
    has_overlap = result.frame.groupby("dataset")["train_overlap"].max() > 0
    times = result.timings.groupby("detector")[["fit_seconds", "score_seconds"]].sum().sum(axis=1)
    return (
        means.groupby("detector")
        .mean()
        .assign(lead=leads.mean(), error=leads.sem(), no_overlap=leads[~has_overlap].mean())
        .assign(wins=(leads > 0).sum(), losses=(leads < 0).sum(), time=times / times[rival])
    )


def main(settings: dict[str, str]) -> None:
    for experiment, protocol, detectors in RUNS:
        with TemporaryDirectory() as store:
            result = runner.benchmark(
                detectors,
                experiment=experiment,
                protocol=protocol,
                store=store,
                verbose=False,
                **settings,
            )
        print(f"\n{experiment}, {protocol}: {result.frame['status'].value_counts().to_dict()}")
        print(compare(result, detectors[-1]).round(3).to_string(), flush=True)


if __name__ == "__main__":
    main(dict(argument.split("=", 1) for argument in sys.argv[1:]))
