"""`report.code=true`: a folder that a reviewer can rerun, and that names no author."""

import getpass
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from pyod.models.knn import KNN

from runner import UserError, benchmark

AUTHOR, HOST = "quillfeather", "orchard7.lab.example"
PROJECT = {
    "method/__init__.py": "",
    "method/model.py": """
import getpass, os
import numpy as np
class Mine:
    def fit(self, X):
        from method.norms import norm
        self.norm, self.power = norm, float(open("weights/power.txt").read())
        if X.shape[1] == 9:
            raise OSError(f"{getpass.getuser()}@{os.environ.get('NODE')} cannot read {__file__}")
    def decision_function(self, X):
        return self.norm(X, self.power)
""",
    "method/norms.py": "def norm(X, power): return (abs(X) ** power).sum(axis=1)",
    "method/unused.py": f"# by {AUTHOR}",
    "weights/power.txt": "1.5",
    "weights/.env": "TOKEN=secret",
    "rival.py": """
import sys
rows = open(sys.argv[1]).read().splitlines()[1:]
open(sys.argv[2], "w").write("\\n".join(row.split(",")[0] for row in rows))
""",
    "conf/spread.py": "def spread(y_true, y_score): return y_score[y_true == 1].mean()",
    "conf/metrics/spread.yaml": "spread: {target: spread.spread}",
    "conf/detectors/mine.yaml": f"# {AUTHOR}'s\nmine: "
    f"{{target: method.model.Mine, depends_on: [weights]}}",
    "conf/detectors/rival.yaml": 'rival: {command: [python, rival.py, "{test}", "{scores}"]}',
}
COMMAND = ["--config-dir", "conf", "datasets=[wine,glass]", "seeds=[0]", "metrics=[roc_auc,spread]"]


@pytest.fixture
def project(run, tmp_path, monkeypatch):
    project = tmp_path / "home" / AUTHOR / "paper"
    for name, text in PROJECT.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    monkeypatch.chdir(project)
    monkeypatch.setattr("platform.node", lambda: HOST)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for name, value in {
        "HOME": project.parent,
        "LOGNAME": AUTHOR,
        "NODE": HOST,
        "PATH": path,
    }.items():
        monkeypatch.setenv(name, str(value))
    assert getpass.getuser() == AUTHOR
    return project


def test_a_reviewer_verifies_it_elsewhere_by_the_command_in_its_readme(project, run, tmp_path):
    done = run(*COMMAND, "detectors=[mine,rival,knn]", "report.code=true")
    assert done.code == 0, done.stderr
    moved = Path(shutil.move(project / "report", tmp_path / "reviewer's downloads"))
    os.chdir(tmp_path)
    shutil.rmtree(project.parent)

    files = [path for path in moved.rglob("*") if path.is_file()]
    assert "$USER@$HOST" in (moved / "tracebacks.txt").read_text()
    for path in files:
        content = (
            pd.read_parquet(path).to_csv().encode()
            if path.suffix == ".parquet"
            else path.read_bytes()
        )
        assert not re.search(f"{AUTHOR}|orchard7|{re.escape(str(tmp_path))}".encode(), content), (
            path
        )
    code = {path.relative_to(moved).as_posix() for path in files if "code" in path.parts}
    sent = PROJECT.keys() - {"method/unused.py", "weights/.env", "conf/spread.py"}
    assert code == {
        f"code/{name}" for name in [*sent, "spread.py", "requirements.txt", "README.md"]
    }
    assert f"pandas=={pd.__version__}" in (moved / "code/requirements.txt").read_text().split()

    [command] = re.findall("^python .*", (moved / "README.md").read_text("utf-8"), re.MULTILINE)
    (home := tmp_path / "reviewer").mkdir()
    options = {
        "env": os.environ | {"HOME": str(home), "LOGNAME": "reviewer"},
        "cwd": moved / "code",
    }
    rerun = subprocess.run(
        shlex.split(command), capture_output=True, text=True, check=False, **options
    )
    assert rerun.returncode == 0, rerun.stdout + rerun.stderr
    assert "6 refitted rows agree" in rerun.stdout
    # Opening it needs none of its code.
    assert run(f"results={moved}").code == 0


@pytest.mark.slow
def test_it_is_made_from_saved_results_unless_the_code_is_other_or_names_the_author(project, run):
    run(*COMMAND, "detectors=[mine]")
    again = ["results=report", "--config-dir", "conf", "report.code=true"]
    assert run(*again, "results_only=true", out="sent").code == 0
    assert Path("sent/code/method/norms.py").read_text() == PROJECT["method/norms.py"]
    assert "report.code" in run("side_by_side=[report,sent]", "report.code=true", out="both").stderr

    Path("weights/power.txt").write_text("3")
    assert "another version of the files of 'mine'" in run(*again, out="other").stderr
    Path("weights/power.txt").write_text(PROJECT["weights/power.txt"])
    Path(data := f"{AUTHOR}_pumps.csv").write_text(
        "a,label\n" + "".join(f"{n % 7}.5,{int(n % 9 == 0)}\n" for n in range(90))
    )
    assert (
        f"'{AUTHOR}_pumps' has"
        in run(f"data={data}", "detectors=[knn]", "report.code=true", out="other").stderr
    )

    for line in (f"# {AUTHOR.title()} wrote this", f"# in {project}", "# ssh orchard7"):
        Path("method/norms.py").write_text(f"{PROJECT['method/norms.py']}\n{line}")
        assert "another version of method/norms.py" in run(*again, out="other").stderr
        refused = run(*COMMAND, "detectors=[mine]", "report.code=true", out="other")
        assert "line 2 of method/norms.py" in refused.stderr
        assert not Path("other").exists()


@pytest.mark.slow
def test_an_object_from_python_is_refused(tmp_path):
    class Local(KNN):
        pass

    with pytest.raises(UserError, match="give it a card"):
        benchmark(Local(), "wine", seeds=0, report={"code": True}, store=tmp_path, jobs=1)
