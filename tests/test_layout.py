import ast
import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
[DRAWN] = re.findall(
    "^config -> .*", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE
)
SHARED = ["anonymity", "errors", "wording", "arrays", "versions", "progress", "interrupts"]
SHARED += ["randomness", "status", "source_files", "fingerprints", "file_names"]
FLOW = [*SHARED, *DRAWN.split(" -> "), "__main__"]


def imports_by_module():
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "runner").rglob("*.py")
    }
    del paths["runner"]

    def imports(path):
        for node in ast.walk(ast.parse(path.read_bytes())):
            for alias in node.names if isinstance(node, ast.ImportFrom) else []:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in paths else node.module

    return {name: set(imports(path)) & paths.keys() for name, path in paths.items()}


def test_imports_follow_the_flow_without_cycles():
    graph = imports_by_module()
    TopologicalSorter(graph).prepare()
    for module, imported in graph.items():
        stage = FLOW.index(module.split(".")[1])
        assert [each for each in imported if FLOW.index(each.split(".")[1]) > stage] == [], module


def test_no_module_name_occurs_twice():
    names = Counter(path.name for path in (ROOT / "runner").rglob("*.py"))
    assert [name for name, count in names.items() if count > 1] == ["__init__.py"]


def test_a_wheel_holds_only_runner_and_runs_anywhere(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name.split("/")[0] for name in archive.namelist() if "dist-info" not in name} == {
            "runner"
        }
    shutil.unpack_archive(wheel, site := tmp_path / "site", "zip")

    arguments = ["detectors=[knn]", "datasets=[wine]", "jobs=1", "store=s", "report.figures=false"]
    script = (
        "import runner.cli, runner.config.locations as where;"
        f"runner.cli.main({arguments}); print(where.RESOURCES);"
        "print(len(runner.load('adbench_holdout').table('roc_auc')), 'datasets are shipped')"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=site, capture_output=True, text=True)
    assert str(Path("site/runner/resources")) in done.stdout, done.stderr
    assert "43 datasets are shipped" in done.stdout, done.stderr
    assert (site / "reports/run/index.html").exists()
