import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from runner.config.experiment import MetricCard
from runner.config.locations import RESOURCES
from runner.execution.store import key_of
from runner.report.assembly import Report
from runner.report.methods import Methods
from runner.report.references import built_in_entries, reference
from runner.report.view import ReportView
from runner.results.model import Origin
from runner.status import Remark
from runner.versions import version_of
from tests.analysis.synthetic import AWKWARD_NAMES, drawn_results, failing
from tests.report.report_files import files_before_page

OWN_ENTRY = r"""@InProceedings{mine2030,
  Author = {M{\"u}ller, Ada and Bo van Dam}, title = "A {N}ew \emph{Way} \& More",
  booktitle = {Workshop}, pages = {1--9}, year = 2030
}"""


def methods_of(results):
    return Methods(ReportView(results))


def whole_text(results):
    methods = methods_of(results)
    return f"{methods.paragraph} {methods.appendix}"


def with_datasets_from(results, citations):
    profiles = {
        name: replace(profile, citation=citation)
        for (name, profile), citation in zip(results.datasets.items(), citations, strict=True)
    }
    return replace(results, datasets=profiles)


@pytest.mark.parametrize("group", ["datasets", "detectors"])
def test_every_built_in_card_cites_a_key(group):
    for path in (RESOURCES / group).glob("*.yaml"):
        for card in yaml.safe_load(path.read_bytes()).values():
            is_ours = path.stem in ("ensemble", "oddbench_dev")  # which no paper describes
            assert is_ours or card["citation"] in built_in_entries(), path.name


@pytest.mark.slow
def test_a_report_with_a_withdrawn_card_and_an_earlier_citation_opens_whole(run):
    """KNN stands in for AE1SVM, and the manifest then gets the cards that 0.2.0 saved."""
    old = run(
        "datasets=[wine]",
        "seeds=[0]",
        "detectors=[kde]",
        "++detectors.ae1svm.target=pyod.models.knn.KNN",
        out="old",
    )
    manifest = json.loads((old.out / "manifest.json").read_text())
    cards = manifest["config"]["detectors"]
    cards["kde"]["citation"] = "latecki2007outlier"
    cards["ae1svm"] = {
        "target": "runner.detectors.methods.ae1svm.SeededAE1SVM",
        "name": "AE1SVM",
        "citation": "nguyen2019scalable",
    }
    manifest["config_checksum"] = key_of(manifest["config"])
    (old.out / "manifest.json").write_text(json.dumps(manifest))

    reopened = run("results=old")
    assert reopened.results.equals(old.results)
    readme = (reopened.out / "README.md").read_text("utf-8")
    assert "Latecki, Lazarevic and Pokrajac (2007). Outlier detection with kernel" in readme
    assert "Nguyen and Vien (2019). Scalable and interpretable one-class SVMs" in readme

    for trust in ("false", "true"):
        verified = run("verify=old", "jobs=1", f"trust_code={trust}")
        assert verified.code == 3
        assert "The detector 'ae1svm' was withdrawn" in verified.stdout


def test_a_key_an_entry_and_a_text_each_give_a_reference():
    assert reference("demsar2006statistical").text == (
        "Demšar (2006). Statistical comparisons of classifiers over multiple data sets. "
        "Journal of Machine Learning Research 7, 1–30."
    )
    own = reference(f"{OWN_ENTRY}\n")
    assert own.text == "Müller and van Dam (2030). A New Way & More. Workshop, 1–9."
    assert own.bibtex.lower() == f"{OWN_ENTRY}\n".lower()
    assert reference(r"Us, 50% \emph{ours}").text == r"Us, 50% \emph{ours}"


def test_a_broken_entry_is_cited_as_text_and_noted():
    results = drawn_results(detectors={"a": {"citation": "@misc{a, title = {Open}"}})
    readme = files_before_page(Report(results))["README.md"].decode()
    assert "1. @misc{a, title = {Open}" in readme
    assert "The citation of a is not one whole BibTeX entry" in readme


def test_each_source_is_one_entry():
    again = OWN_ENTRY.replace("mine2030", "other-key")
    cards = {"a": {"citation": OWN_ENTRY}, "b": {}, "c": {"citation": again}}
    protocol = {"name": "adbench_paper"}
    results = drawn_results(list("vwxyz"), cards, protocol=protocol)
    methods = methods_of(with_datasets_from(results, ["han2022adbench"] * 4 + ["Ours."]))
    assert methods.paragraph.startswith(
        "We compared 3 detectors: a and c [1] and b. We used 5 datasets: v, w, x and y [2] and z "
        "[3]."
    )
    assert "It is based on ADBench [2]." in methods.appendix
    cited = re.findall(r"\\citep\{(\w.*?)\}", methods.latex + methods.appendix_latex)
    keys = list(dict.fromkeys(",".join(cited).split(",")))
    assert keys == [work.key for work in methods.bibliography.works]
    assert {"elo1978rating", "tukey1958bias", "outlierbench"} < set(keys)


def test_our_own_entry_has_this_version_and_a_year():
    assert re.search(
        rf"\(20\d\d\).*version {version_of('outlierbench')}", reference("outlierbench").text
    )


def test_the_paragraph_of_35_detectors_is_short_and_has_no_formula_or_version():
    cards = {f"d{at}": {"target": "pyod.models.knn.KNN", "grid": {"k": [1, 2]}} for at in range(35)}
    results = drawn_results([f"set{at}" for at in range(30)], cards, seeds=[0], metrics=["f1"])
    paragraph = methods_of(results).paragraph
    assert len(paragraph.split()) < 200
    assert not re.search("=|×|Python", paragraph)


@pytest.mark.slow
def test_the_users_own_parameters_are_stated_even_at_their_defaults(run):
    Path("own.py").write_text(
        "class Own:\n"
        "    def __init__(self, power=2, norm='l1', scale=1.5, api_key='abc', random_state=None): "
        "pass\n"
        "    def fit(self, X): pass\n"
        "    def decision_function(self, X): return abs(X).sum(axis=1)\n"
    )
    own = ["+detectors.own.target=own.Own", "+detectors.own.params.scale=3"]
    run("detectors=[knn]", *own, "datasets=[wine]", "seeds=[0]", out="first")
    for file in ("methods.tex", "methods_appendix.tex"):
        assert (
            "own ran with power=2, norm=l1, scale=3."
            in (run("results=first").out / file).read_text()
        )


def test_the_text_names_only_what_the_run_used():
    cards = {"a": {"target": "pyod.models.knn.KNN", "params": {"method": "mean", "n_jobs": 1}}}
    text = whole_text(
        drawn_results(detectors=cards | {"b": {}}, metrics=["pr_auc"], posthoc="nemenyi")
    )
    for said in ("a ran with method=mean.", "of a is that of PyOD", "report PR-AUC.", "Nemenyi"):
        assert said in text
    for unsaid in ("ROC", "flagged", "Here N", "Friedman", "Wilcoxon", "gave no result"):
        assert unsaid not in text
    assert "No detector was given labels" in text


def test_the_text_says_who_saw_which_labels():
    cards = {"a": {"needs_labels": True}, "b": {"grid": {"k": [1, 2]}}}
    results = drawn_results(detectors=cards, labelled=[0.01, 0.1], tuning="oracle")
    text = whole_text(failing(results, "fit == 0"))
    assert "We trained a with the labels of 1% and 10% of the training outliers" in text
    assert "the others saw none" in text
    assert "For b we ran a grid, and report oracle tuning, the best ROC-AUC on the test" in text
    assert "1 fit gave no result" in text and "No detector was given" not in text


def test_a_users_metric_and_validation_rows_are_described():
    results = drawn_results(detectors={"a": {"grid": {"k": [1, 2]}}}, tuning="validation")
    mine = {"mine": MetricCard(name="My 5% gain")}
    results.frame["mine"] = results.frame["roc_auc"]
    settings = results.settings.changed(metrics=mine)
    methods = methods_of(replace(results, settings=settings, metrics=results.metrics | mine))
    assert "We report My 5\\% gain." in methods.latex
    assert "a ran with k in {1, 2}." in methods.paragraph
    assert "The validation rows were" in methods.appendix


def test_joined_results_name_the_software_of_each_detector():
    results = drawn_results()
    results.frame["origin"] = (results.frame["detector"] == "c").astype(int)
    later = Origin("later", {"python": "4", "scikit-learn": "2"}, "", "")
    text = methods_of(replace(results, origins=[*results.origins, later])).appendix
    assert "for a and b were computed with Python 3. " in text
    assert "for c were computed with Python 4 and scikit-learn 2 [" in text


def test_given_scores_are_not_said_to_be_fitted():
    results = drawn_results(["x"], seeds=[0])
    results.frame.loc[results.frame["detector"] == "c", "remark"] = Remark.FLAGS_NOT_SCORES.value
    text = whole_text(replace(results, settings=results.settings.changed(scores="x.csv")))
    assert text.startswith("We compared the given scores of a, b and c on all rows of x.")
    assert "For c we had flags" in text
    assert not re.search("train|seed|labels|Wilcoxon|Features", text)


@pytest.mark.parametrize(
    ("package", "style", "cited"),
    [
        ("", "unsrt", r"over datasets \[\d+\] by"),
        (r"\usepackage[numbers]{natbib}", "plainnat", r"over datasets \[\d+\] by"),
        (r"\usepackage[round]{natbib}", "plainnat", r"over datasets \(Dem.{1,3}ar, 2006\) by"),
    ],
)
@pytest.mark.slow
def test_the_paragraph_compiles_with_every_kind_of_citation(package, style, cited, need, tmp_path):
    need(all(map(shutil.which, ("pdflatex", "bibtex", "pdftotext"))), "pdflatex, bibtex, pdftotext")
    keys = list(built_in_entries())
    same_key = "@misc{Mine2030, author = {Else, Some}, title = {Another work}, year = 2030}"
    citations = [OWN_ENTRY, same_key, "} \\input{secret} @book{x, 100% {", *AWKWARD_NAMES[:6]]
    cards = {name: {"citation": text} for name, text in zip(AWKWARD_NAMES, citations, strict=True)}
    cards["$x$"]["latex"] = r"\textit{Marked up}"
    results = drawn_results([f"d{at}" for at in range(len(keys))], cards, seeds=[0])
    methods = methods_of(with_datasets_from(results, keys))
    (tmp_path / "methods.tex").write_text(methods.latex + methods.appendix_latex, "ascii")
    (tmp_path / "references.bib").write_text(methods.bibliography.bibtex, "ascii")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}{package}\begin{{document}}\input{{methods}}"
        rf"\bibliographystyle{{{style}}}\bibliography{{references}}\end{{document}}"
    )

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
        return done.stdout

    pdflatex = ("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper")
    run(*pdflatex)
    assert "Warning" not in run("bibtex", "paper")
    run(*pdflatex)
    assert "undefined" not in run(*pdflatex)
    text = " ".join(run("pdftotext", "paper.pdf", "-").split())
    assert re.search(cited, text)
    for printed in ("Marked up", "Another work", "input{secret} @book{x, 100% {"):
        assert printed in text
