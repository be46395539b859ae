"""reports/example is a stored report of this release, and the README quotes it."""

from pathlib import Path

import pandas as pd

from runner.results.manifest import file_checksum, read_manifest
from runner.results.saving import load_results

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "reports" / "example"


def test_it_is_whole_and_opens():
    manifest = read_manifest(EXAMPLE)
    found = {name: file_checksum((EXAMPLE / name).read_bytes()) for name in manifest.files}
    assert found == manifest.files
    results = load_results(EXAMPLE)
    assert (len(results.detectors), len(results.datasets)) == (13, 14)


def test_the_readme_shows_its_numbers():
    readme = (ROOT / "README.md").read_text("utf-8").replace("*", "")
    for row in pd.read_csv(EXAMPLE / "tables/summary.csv").head(4).itertuples():
        assert f"{row.detector} | {row.roc_auc:.3f} ± {row.roc_auc_std:.3f}" in readme.lower()
