"""reports/example is a stored report of this release."""

from pathlib import Path

from runner.results.manifest import checksum_of, read_manifest
from runner.results.saving import load_results
from runner.versions import version_of

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "reports" / "example"


def test_it_is_whole_and_opens():
    manifest = read_manifest(EXAMPLE)
    found = {name: checksum_of(EXAMPLE / name) for name in manifest.files}
    assert found == manifest.files
    assert manifest.versions["outlierbench"] == version_of("outlierbench"), "make example"
    results = load_results(EXAMPLE)
    assert (len(results.detectors), len(results.datasets)) == (13, 14)
