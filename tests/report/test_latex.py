import re
import shutil
import subprocess

import pytest

from runner.report.assembly import Report
from runner.report.formats.latex_text import IN_A_CELL, escaped, with_markup
from tests.analysis.synthetic import AWKWARD_NAMES, drawn_results, failing
from tests.report.report_files import files_before_page

THIRTEEN = [
    *("IForest", "LOF", "KNN", "OCSVM", "HBOS", "ECOD", "COPOD"),
    *("PCA", "CBLOF", "LODA", "MCD", "INNE", "GMM"),
]
FOR_A_PAPER = {
    **{"width": 7, "percent": True, "decimals": 1},
    **{"second_best": True, "rank_row": True, "chance": False},
}


@pytest.fixture
def compiled(need, tmp_path):
    """Puts the tables of some results into a paper, and gives pdflatex's log."""
    need(bool(shutil.which("pdflatex")), "pdflatex")

    def compile_tables(results, *only, paper="{article}"):
        inputs = []
        for path, content in files_before_page(Report(results)).items():
            if not path.startswith("tables/"):
                continue
            is_float = path.endswith(".tex") and not path.endswith("_tabular.tex")
            if path.endswith(only) if only else is_float:
                assert content.isascii()
                (tmp_path / f"{len(inputs)}.tex").write_bytes(content)
                inputs.append(rf"\input{{{len(inputs)}}}\clearpage")
        head = rf"\documentclass{paper}\usepackage{{booktabs}}\begin{{document}}"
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


@pytest.mark.parametrize(
    ("paper", "detectors", "deviation"),
    [("[twocolumn]{article}", 9, True), ("[conference]{IEEEtran}", 13, False)],
)
@pytest.mark.slow
def test_the_main_table_of_a_two_column_paper_is_one_block(
    compiled, need, tmp_path, paper, detectors, deviation
):
    source = re.search(r"{(\w+)}", paper)[1] + ".cls"
    need(subprocess.run(["kpsewhich", source], capture_output=True).returncode == 0, source)
    datasets = [f"Cardiotocography{at}" for at in range(20)]
    options = FOR_A_PAPER | {"deviation": deviation}
    results = drawn_results(
        datasets, THIRTEEN[:detectors], metrics=["roc_auc"], baseline="LOF", report=options
    )
    wanted = ("tables/roc_auc.tex", "tables/runtime.tex", "tables/runtime_tabular.tex")
    assert_fits(compiled(results, *wanted, paper=paper))
    main, runtime, bare = ((tmp_path / f"{at}.tex").read_text() for at in range(3))
    assert main.count(r"\begin{tabular}") == main.count(r"\begin{table*}") == 1
    assert re.findall(r"\\\\ % row (\d+)$", main, re.MULTILINE) == list(map(str, range(20)))
    assert r"\begin{table}" in runtime
    assert bare.splitlines()[1].startswith(r"\begin{tabular}") and r"\caption" not in bare


def test_tables_stay_within_a_narrow_width(compiled, tmp_path):
    results = drawn_results(detectors=THIRTEEN[:9], report={"width": 2.5})
    results = failing(results, "fit == 1", message="it broke in many words " * 9)
    wanted = ("summary", "tables/f1", "confusion", "failures", "pairs_f1", "ranks_f1")
    assert_fits(
        compiled(results, *(f"{name}.tex" for name in wanted), paper="[twocolumn]{article}")
    )
    assert "table*" not in (tmp_path / "0.tex").read_text()


def test_only_a_cards_latex_is_markup():
    cards = {
        "knn": {"name": "KNN", "latex": "$k$-NN", "scoring": "batch"},
        "other": {"name": "KNN-$2$"},
        "renamed": {"latex": r"\emph{x}"},
    }
    results = drawn_results(detectors=cards, baseline="knn", report={"names": {"renamed": "$y$"}})
    files = files_before_page(Report(results))
    table = files["tables/f1.tex"].decode()
    assert r"{$k$-NN$\dagger$} & KNN-{\char36}2{\char36} & {\char36}y{\char36}" in table
    assert "worse than {$k$-NN} (" in table
    assert b"k$" not in files["tables/f1.md"]


def test_long_tables_continue_on_further_pages(compiled, tmp_path):
    results = drawn_results(
        [f"set{at}" for at in range(150)], ["a", "b"], seeds=[0], metrics=["f1"]
    )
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


def test_a_long_word_breaks_only_with_a_hyphen():
    assert escaped("Holm-corrected,", IN_A_CELL) == "Holm-corrected,"
    assert with_markup("max_samples=min(1024, n)", {}) == r"max\_samples=\allowbreak{}min(1024, n)"
    assert "allowbreak" not in escaped("Cardiotocographies", IN_A_CELL)


@pytest.mark.parametrize("width", [None, 5.5])
@pytest.mark.slow
def test_the_summary_of_35_detectors_in_their_families_fits_one_page(width, compiled, tmp_path):
    families = ["classical", "deep", "ensemble"]
    cards = {f"Detector{at}": {"family": families[at % 3]} for at in range(34)}
    options = {"width": width, "group_by": "family"}
    results = drawn_results(detectors=cards | {"mine": {}}, baseline="mine", report=options)
    paper = "{article}" + (rf"\textwidth={width}in\textheight=9in" if width else "")
    assert_fits(compiled(results, "tables/summary.tex", paper=paper))
    source = (tmp_path / "0.tex").read_text()
    assert source.count(r"\begin{tabular}") == 1
    assert re.findall(r"itshape (\w+)", source) == ["Classical", "Deep", "Ensemble", "Other"]
    assert r"\textbf{mine}" in source
