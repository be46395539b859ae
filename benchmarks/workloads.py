"""The workloads of docs/performance.md. Each yields its findings as lines."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count, permutations, starmap
from statistics import median
from timeit import timeit
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import yaml

import runner
from benchmarks.baselines import detector
from benchmarks.boards import FOLDER
from benchmarks.commands import Bench
from runner.config.locations import board_parts
from runner.detectors.in_worker.construction import built, offered_arguments

_WITHOUT_AND_WITH_REPORT = ("results_only=true", "results_only=false")


def listed(key: str, values: Iterable[Any]) -> str:
    return f"{key}=[{','.join(map(str, values)).lower()}]"


def of_three(seconds: Callable[[], float]) -> float:
    return median(seconds() for _ in range(3))


def cold(bench: Bench, *arguments: str) -> float:
    """Time our command from an empty store, as the median of three."""
    return of_three(lambda: bench.ours(*arguments, store=uuid4().hex).seconds)


def adbench(names: str) -> list[str]:
    return [f"adbench_{name}" for name in names.split()]


def sweep(bench: Bench) -> Iterator[str]:
    """10 detectors, 6 datasets, 3 seeds and 4 contamination levels, from an empty store"""
    names = ["IForest", "LOF", "KNN", "OCSVM", "HBOS", "ECOD", "PCA", "LODA", "INNE", "MCD"]
    members = adbench("cardio thyroid satimage-2 pendigits vowels waveform")
    seeds, levels = [0, 1, 2], [0.01, 0.05, 0.1, 0.2]
    spec = {"detectors": [(name, {}) for name in names], "seeds": seeds, "levels": levels}
    script = of_three(lambda: bench.baseline("joblib", members, **spec).seconds)
    keys = {"detectors": names, "datasets": members, "seeds": seeds, "contamination": levels}
    arguments = list(starmap(listed, keys.items()))
    alone, ours = (cold(bench, *arguments, extent) for extent in _WITHOUT_AND_WITH_REPORT)
    yield f"without the report {alone:.1f} s: {script / alone:.2f} times as fast as the script"
    yield f"ours {ours:.1f} s, with {bench.timings().seconds.sum():.1f} CPU-seconds of fits"
    yield f"joblib script {script:.1f} s: we are {script / ours:.2f} times as fast"
    loop = bench.baseline("loop", members, **spec).seconds
    yield f"serial loop {loop:.1f} s: we are {loop / ours:.1f} times as fast"


def neighbour_grid(bench: Bench) -> Iterator[str]:
    """knn and lof at k = 2, 4, ... 100 on 4 datasets"""
    members, ks = adbench("annthyroid pendigits mnist mammography"), range(2, 101, 2)
    detectors = [(name, {"n_neighbors": k}) for name in ("KNN", "LOF") for k in ks]
    grids = [listed(f"++detectors.{name}.grid.n_neighbors", ks) for name in ("knn", "lof")]
    arguments = ["detectors=[knn,lof]", listed("datasets", members), "seeds=[0]", *grids]
    spec = {"detectors": detectors, "seeds": [0], "levels": [0.1]}
    loop = of_three(lambda: bench.baseline("loop", members, **spec).seconds)
    yield f"PyOD loop {loop:.1f} s"
    for extent in _WITHOUT_AND_WITH_REPORT:
        ours = cold(bench, *arguments, extent)
        yield f"{extent}: {ours:.1f} s, {loop / ours:.1f} times as fast"


def warm_store(bench: Bench) -> Iterator[str]:
    """+experiment=all, cold and then warm"""
    first, warm = (bench.ours("+experiment=all").seconds for _ in range(2))
    yield f"cold {first:.1f} s; warm {warm:.1f} s, {warm / first:.2f} of it"
    added = bench.ours("+experiment=all", "+detectors=[sampling]").seconds
    fitted = bench.timings().query("not from_store").detector.unique()
    yield f"with one more detector {added:.1f} s, fitting only: {', '.join(fitted)}"


def many_datasets(bench: Bench) -> Iterator[str]:
    """150 and then 1,500 datasets of 200 rows, 14 cheap detectors, 5 seeds"""
    cheap = [
        ("hbos.HBOS", "n_bins"),
        ("knn.KNN", "n_neighbors"),
        ("sampling.Sampling", "subset_size"),
    ]
    cards = {
        f"{target.partition('.')[0]}{value}": {
            "target": f"pyod.models.{target}",
            "params": {key: value},
            "warm_up": "hbos" in target,
        }
        for value in (5, 10, 15, 20, 25)
        for target, key in cheap
    }
    (bench.folder / "detectors").mkdir()
    (bench.folder / "detectors/cheap.yaml").write_text(yaml.safe_dump(dict([*cards.items()][:14])))
    rng, y = np.random.default_rng(0), np.arange(200) < 20
    for size in (150, 1500):
        (folder := bench.folder / f"data{size}").mkdir()
        for number in range(size):
            X = rng.normal(size=(200, 5)) * np.where(y, rng.uniform(1.2, 3), 1)[:, None]
            np.savez(folder / f"set{number}.npz", X=X, y=y)
        arguments = ["--config-dir", ".", "detectors=[cheap]", f"data={folder}", "share_work=false"]
        ours = bench.ours(*arguments, store=f"store{size}")
        fits = bench.timings()
        overhead = (ours.seconds * (os.cpu_count() or 1) - fits.seconds.sum()) / len(fits)
        page = (bench.folder / "report/index.html").stat().st_size
        yield (
            f"{len(fits):,} fits in {ours.seconds:.1f} s; {overhead * 1e3:.1f} ms of core time "
            f"a fit outside the detector; main process {ours.peak_bytes / 1e6:.0f} MB; "
            f"page {page / 1e6:.1f} MB"
        )


def large_dataset(bench: Bench) -> Iterator[str]:
    """hbos, iforest, ecod and pca on donors (619,326 rows), 5 seeds"""
    names, members = ["HBOS", "IForest", "ECOD", "PCA"], adbench("donors")
    spec = {"detectors": [(name, {}) for name in names], "seeds": [0, 1, 2, 3, 4], "levels": []}
    bare = float(bench.baseline("bare", members, **spec).output.split()[-1])
    yield f"bare fits, one after another, {bare:.1f} s"
    for jobs in sorted({1, os.cpu_count() or 1}):
        arguments = [listed("detectors", names), listed("datasets", members), f"jobs={jobs}"]
        ours = bench.ours(*arguments, store=f"store{jobs}").seconds
        yield f"ours with jobs={jobs} {ours:.1f} s, {ours / bare:.2f} of it"


def quick_answers(bench: Bench) -> Iterator[str]:
    """Answers that need no fit; the median of five"""
    commands = {"--help": 0, "list=detectors": 0, "list=datasets": 0, "list=metrics": 0}
    for argument, code in (commands | {"timout=3": 2, "detectors=[iforrest]": 2}).items():
        runs = [bench.python("-m", "runner", argument, exit_code=code).seconds for _ in range(5)]
        yield f"{argument}: {median(runs):.2f} s"


_CHEAP_METHOD = """
import numpy as np

class Method:
    def fit(self, X):
        self.median = np.median(X, axis=0)

    def decision_function(self, X):
        return np.linalg.norm(X - self.median, axis=1, ord={power})
"""


def edit_loop(bench: Bench) -> Iterator[str]:
    """A trivial method, edited and placed again on adbench_novelty; the median of three"""
    (bench.folder / "detectors").mkdir()
    (bench.folder / "detectors/mine.yaml").write_text("mine: {target: my_method.Method}")
    command = ["results=adbench_novelty", "baseline=mine", "--config-dir", ".", "detectors=[mine]"]
    members, edits = list(runner.load("adbench_novelty").frame["dataset"].unique()), count(2)

    def after_an_edit(*arguments: str) -> float:
        (bench.folder / "my_method.py").write_text(_CHEAP_METHOD.format(power=next(edits)))
        return bench.ours(*command, *arguments).seconds

    yield f"the first run {after_an_edit():.1f} s"
    spec = {"seeds": [0, 1, 2, 3, 4], "jobs": 1}
    script = of_three(lambda: bench.baseline("edited", members, **spec).seconds)
    yield f"a script that prints two AUCs {script:.1f} s"
    for extent in ("report.figures=main", "report.figures=false", "results_only=true"):
        ours = of_three(partial(after_an_edit, extent))
        yield f"{extent}: {ours:.1f} s, {ours / script:.1f} times its time"
    shutil.rmtree(bench.folder / "report")
    command[0] = "results=dev"
    yield f"on dev: {of_three(after_an_edit):.1f} s"


_NETWORK = """
import torch

class Method:
    def fit(self, X):
        rows, width = torch.tensor(X).float(), X.shape[1]
        layers = torch.nn.Linear(width, 32), torch.nn.ReLU(), torch.nn.Linear(32, width)
        self.network = torch.nn.Sequential(*layers)
        optimiser = torch.optim.Adam(self.network.parameters())
        for batch in torch.randint(len(rows), (300, 128)):
            optimiser.zero_grad()
            self.errors(rows[batch]).mean().backward()
            optimiser.step()

    def errors(self, rows):
        return (self.network(rows) - rows).square().sum(dim=1)

    def decision_function(self, X):
        return self.errors(torch.tensor(X).float()).detach().numpy()
"""
_PROGRAM = """
import sys
import numpy as np

train, test = (np.loadtxt(file, delimiter=",", skiprows=1) for file in sys.argv[1:3])
np.savetxt(sys.argv[3], np.abs(test - np.median(train, axis=0)).sum(axis=1))
"""
_PROGRAMS_WRAPPER = """
import os, subprocess, sys
import numpy as np

class Method:
    files = [f"{os.getpid()}.{part}" for part in ("train", "test", "scores")]

    def fit(self, X):
        np.savetxt(self.files[0], X, delimiter=",", header="x")

    def decision_function(self, X):
        np.savetxt(self.files[1], X, delimiter=",", header="x")
        subprocess.run([sys.executable, "program.py", *self.files], check=True)
        return np.loadtxt(self.files[2])
"""


def own_methods(bench: Bench) -> Iterator[str]:
    """A small torch network, and then a program, placed on adbench_novelty; needs torch"""
    (bench.folder / "detectors").mkdir()
    (bench.folder / "program.py").write_text(_PROGRAM)
    program = [sys.executable, "program.py", "{train}", "{test}", "{scores}"]
    kinds = {
        "network": (_NETWORK, {"target": "my_method.Method"}),
        "program": (_PROGRAMS_WRAPPER, {"command": program}),
    }
    members = list(runner.load("adbench_novelty").frame["dataset"].unique())
    for name, (source, card) in kinds.items():
        (bench.folder / "my_method.py").write_text(source)
        (bench.folder / f"detectors/{name}.yaml").write_text(yaml.safe_dump({name: card}))
        script = bench.baseline("edited", members, seeds=[0, 1, 2, 3, 4], jobs=-1).seconds
        command = ["results=adbench_novelty", "--config-dir", ".", f"detectors=[{name}]"]
        ours = bench.ours(*command).seconds
        shutil.rmtree(bench.folder / "report")
        yield f"{name}: ours {ours:.1f} s; joblib script {script:.1f} s: {ours / script:.2f} of it"


def many_detectors(bench: Bench) -> Iterator[str]:
    """The report of 30 and then 300 detectors on 8 small datasets, with every fit stored"""
    (bench.folder / "detectors").mkdir()
    datasets, seconds = "datasets=[breastw,digits,glass,ionosphere,vehicle,vowel,wdbc,wine]", []
    for number in (30, 300):
        settings = ({"subset_size": 2 + at % 60, "random_state": at} for at in range(number))
        target = "pyod.models.sampling.Sampling"
        cards = {f"s{at}": {"target": target, "params": each} for at, each in enumerate(settings)}
        (bench.folder / "detectors/many.yaml").write_text(yaml.safe_dump(cards))
        command = ["--config-dir", ".", "detectors=[many]", datasets, "seeds=[0]"]
        bench.ours(*command, "results_only=true")
        seconds.append(bench.ours(*command).seconds)
    yield f"{seconds[0]:.1f} s and {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.1f} times as long"


_READ_CSV = """
from timeit import timeit
import pandas as pd

print(timeit(lambda: pd.read_csv("rows.csv", float_precision="round_trip"), number=1))
"""


def million_rows(bench: Bench) -> Iterator[str]:
    """A million rows of 10 numbers, read and scored; the median of three"""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(10**6, 10)).round(6), (rng.random(10**6) < 0.02).astype(int)
    np.savez(bench.folder / "rows.npz", X=X, y=y)
    table = pd.DataFrame(X).add_prefix("x").assign(label=y)
    table.to_csv(bench.folder / "rows.csv", index=False)

    def run_on(name: str) -> float:
        keys = ["detectors=[pca]", "seeds=[0]", "max_rows=1000", "results_only=true"]
        return bench.ours(f"data={name}", *keys).seconds

    def read_csv() -> float:
        return float(bench.python("-W", "ignore", "-c", _READ_CSV).output)

    run_on("rows.npz")
    # The difference is small beside a run's own noise, and a virtual machine gets memory sooner
    # after a large process than after a small one. So the three take turns, in every order.
    steps = (partial(run_on, "rows.csv"), partial(run_on, "rows.npz"), read_csv)
    rounds = [{step: step() for step in order} for order in 3 * [*permutations(steps)]]
    on_csv, on_npz, plain = (median(seconds[step] for seconds in rounds) for step in steps)
    yield (
        f"a run on CSV takes {on_csv - on_npz:.2f} s more than on npz; read_csv {plain:.2f} s: "
        f"{(on_csv - on_npz) / plain:.1f} times that, by the medians of {len(rounds)}"
    )
    for name in ("PCA", "HBOS", "IForest", "ECOD"):
        fitted = runner.fit(name.lower(), table[:10_000], verbose=False)
        bare = detector(name, {}, 0).fit(X[:10_000])
        calls = ((bare.decision_function, X), (fitted.decision_function, table))
        own, ours, listing = (
            of_three(partial(timeit, partial(score, rows), number=1))
            for score, rows in (*calls, (fitted.predictions, table))
        )
        yield (
            f"{name} alone {own:.2f} s; ours on a DataFrame {ours:.2f} s, {ours / own:.1f} times "
            f"that; sorted and with reasons {listing:.2f} s"
        )


_TWO_CALLS = """
import time
import runner

for store in ("first", "second"):
    start = time.perf_counter()
    runner.benchmark(["knn", "lof"], ["wine"], seeds=[0], store=store, verbose=False)
    print(time.perf_counter() - start)
"""


def second_call(bench: Bench) -> Iterator[str]:
    """knn and lof on wine by benchmark(), twice in one process, each from an empty store"""
    first, second = map(float, bench.python("-c", _TWO_CALLS).output.split()[-2:])
    yield f"first {first:.2f} s, with imports; second {second:.2f} s, {second / first:.2f} of it"


def boards(bench: Bench) -> Iterator[str]:
    """Reports on the 200 datasets of OddBench's boards, with no fit; the median of three"""
    (bench.folder / "first_21").mkdir()
    for part in list(board_parts(FOLDER / "oddbench_tuned").values())[:21]:
        shutil.copy(part, bench.folder / "first_21")
    for command in (
        "results=oddbench_tuned",
        "results=oddbench_tuned report.figures=all",
        "results=first_21",
        "side_by_side=[oddbench,oddbench_tuned]",
    ):
        seconds, page = cold(bench, *command.split()), bench.folder / "report/index.html"
        yield f"{command}: {seconds:.1f} s; page {page.stat().st_size / 1e6:.1f} MB"
        shutil.rmtree(bench.folder / "report")


def searches(bench: Bench) -> Iterator[str]:
    """search=true for knn, lof and iforest on 6 datasets, 3 seeds; the median of three"""
    names, seeds = ["KNN", "LOF", "IForest"], [0, 1, 2]
    members = adbench("annthyroid cardiotocography letter optdigits pageblocks wilt")
    keys = {"detectors": names, "datasets": members, "seeds": seeds}
    ours = cold(bench, *starmap(listed, keys.items()), "search=true")
    spelling = {name.lower(): name for name in names}
    points = bench.timings()[["detector", "params"]].drop_duplicates().to_numpy()
    sizes = offered_arguments(shape=(1024, 1))  # all have more rows than any formula asks for
    detectors = [(spelling[name], built(json.loads(params), sizes, {})) for name, params in points]
    spec = {"detectors": detectors, "seeds": seeds, "levels": [0.1]}
    script = of_three(lambda: bench.baseline("joblib", members, **spec).seconds)
    yield f"ours {ours:.1f} s; joblib script {script:.1f} s: {script / ours:.2f} times as fast"


WORKLOADS: dict[str, Callable[[Bench], Iterator[str]]] = {
    "A": sweep,
    "B": neighbour_grid,
    "C": warm_store,
    "D": many_datasets,
    "E": large_dataset,
    "F": quick_answers,
    "G": edit_loop,
    "H": second_call,
    "I": many_detectors,
    "J": million_rows,
    "K": boards,
    "L": searches,
    "M": own_methods,
}
