"""Timing whole commands, ours and the baselines', each in a process of its own."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from runner.config.cards import DatasetCard
from runner.config.catalog import Catalog
from runner.data.downloads import fetch


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_bytes: int  # resident, in the main process
    output: str


@dataclass(frozen=True)
class Bench:
    folder: Path
    data_dir: Path

    def ours(self, *arguments: str, store: str = "store") -> Timed:
        places = [f"data_dir={self.data_dir}", f"store={store}", "out=report"]
        return self.python("-m", "runner", *arguments, *places)

    def baseline(self, kind: str, members: list[str], **spec: Any) -> Timed:
        known = Catalog().members()
        cards = {member: DatasetCard(**known[member]) for member in members}
        files = list(map(str, fetch(cards, self.data_dir, offline=False).values()))
        script = str(Path(__file__).with_name("baselines.py"))
        return self.python(script, kind, json.dumps(spec | {"files": files}))

    def timings(self) -> pd.DataFrame:
        """Of our last command, with `seconds` for fitting and scoring together."""
        table = pd.read_csv(self.folder / "report" / "timings.csv")
        return table.assign(seconds=table.fit_seconds + table.score_seconds)

    def python(self, *arguments: str, exit_code: int = 0) -> Timed:
        log, peak = self.folder / "output.txt", 0
        with log.open("w") as output:
            start = time.perf_counter()
            process = psutil.Popen(
                [sys.executable, *arguments], cwd=self.folder, stdout=output, stderr=output
            )
            while process.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
            seconds = time.perf_counter() - start
        if process.returncode != exit_code:
            raise subprocess.SubprocessError(log.read_text())
        return Timed(seconds, peak, log.read_text())
