from io import BytesIO

import pandas as pd

from runner import Benchmark
from runner.report.assembly import Report


def files_before_page(report):
    """Every file but the figures and the page."""
    files = {}
    for path, content in report.files([]):
        files[path] = content
        if path == "README.md":
            return files


def page_of(report, images=()):
    return dict(report.files(images))["index.html"]


class Files(dict):
    """A report's tables, without a folder."""

    def __init__(self, results):
        self.report, self.figure = Report(results), Benchmark(results).figure
        texts = (
            file
            for file in files_before_page(self.report).items()
            if not file[0].endswith(".parquet")
        )
        super().__init__((path, content.decode()) for path, content in texts)

    def csv(self, name):
        return pd.read_csv(BytesIO(self[f"tables/{name}.csv"].encode()), index_col=0)

    def row(self, name, first_cell):
        lines = self[f"tables/{name}.md"].splitlines()
        rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
        return next(row[1:] for row in rows if row[0].strip("*") == first_cell)
