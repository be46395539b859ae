import shutil
import subprocess

import pytest

from runner.report.contents import Report
from runner.report.formats.latex_text import escaped
from tests.analysis.synthetic import AWKWARD_NAMES, drawn_results, failing

THIRTEEN = [
    *("IForest", "LOF", "KNN", "OCSVM", "HBOS", "ECOD", "COPOD"),
    *("PCA", "CBLOF", "LODA", "MCD", "INNE", "GMM"),
]


@pytest.fixture
def compiled(need, tmp_path):
    """Puts the tables of some results into a plain article, and gives pdflatex's log."""
    need(bool(shutil.which("pdflatex")), "pdflatex")

    def compile_tables(results, *only):
        inputs = []
        for path, content in Report(results).tables():
            if path.endswith(".tex") and path.endswith(only or ""):
                assert content.isascii()
                (tmp_path / f"{len(inputs)}.tex").write_bytes(content)
                inputs.append(rf"\input{{{len(inputs)}}}\clearpage")
        head = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        (tmp_path / "paper.tex").write_text("\n".join([head, *inputs, r"\end{document}"]))
        command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "-halt-on-error", "paper"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:]
        return (tmp_path / "paper.log").read_text(errors="replace")

    return compile_tables


def assert_fits(log):
    for complaint in ("Overfull", "Float too large", "Missing character", "Font Warning"):
        assert complaint not in log, log[log.index(complaint) :][:500]


def test_tables_of_13_detectors_fit_the_page(compiled):
    datasets = [f"adbench_Cardiotocography{at}" for at in range(2)] + list("abcdefghijkl")
    results = drawn_results(datasets, THIRTEEN, contamination=[0.1, "oracle"], baseline="LOF")
    assert_fits(compiled(failing(results, "detector == 'MCD' and dataset == 'a' and seed == 0")))


def test_long_tables_continue_on_further_pages(compiled, tmp_path):
    results = drawn_results([f"set{at}" for at in range(150)], ["a", "b"], seeds=[0])
    assert_fits(compiled(results, "tables/f1.tex"))
    source = (tmp_path / "0.tex").read_text()
    assert all(source.count(f"set{at} &") == 1 for at in range(150))
    assert source.count("continued") >= 2


def test_any_name_compiles(compiled):
    results = drawn_results(AWKWARD_NAMES, AWKWARD_NAMES, baseline="$x$", seeds=[0])
    results = failing(results, "fit == 1", message="a \\bad\n\nmessage: " + "x_" * 150)
    wanted = ("summary", "/f1", "pairs_f1", "ranks_f1", "baseline", "datasets", "failures")
    assert_fits(compiled(results, *(f"{name}.tex" for name in wanted)))


def test_letters_keep_their_accents_or_show_their_code():
    assert escaped("Demšar í λ 中") == r"Dem\v{s}ar \'{\i} $\lambda$ {[U+4E2D]}"
