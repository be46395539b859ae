from io import BytesIO

import pandas as pd

from runner import Benchmark
from runner.report.assembly import Report


class Files(dict):
    """A report's tables, without a folder."""

    def __init__(self, results):
        self.report, self.figure = Report(results), Benchmark(results).figure
        texts = (file for file in self.report.tables() if not file[0].endswith(".parquet"))
        super().__init__((path, content.decode()) for path, content in texts)

    def csv(self, name):
        return pd.read_csv(BytesIO(self[f"tables/{name}.csv"].encode()), index_col=0)

    def row(self, name, first_cell):
        lines = self[f"tables/{name}.md"].splitlines()
        rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
        return next(row[1:] for row in rows if row[0] == first_cell)
