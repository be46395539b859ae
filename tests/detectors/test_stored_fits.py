"""When the stored scores of a user's code are served, and when they are not."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import h5py
import pandas as pd
import pytest

from runner.errors import UserError

# Ways to read a file that no recording sees: what a fit runs, and what its module imports.
UNSEEN = {
    "h5py": ("return h5py.File(f'weights/{seed}.h5')['w'][()]", "import h5py"),
    "pyarrow": (
        "import pyarrow as pa, pyarrow.parquet as pq\n"
        "return pq.ParquetFile(pa.OSFile(f'weights/{seed}.parquet')).read()[0][0].as_py()",
        "",
    ),
    "sqlite3": (
        "return helper.connect(f'weights/{seed}.db').execute('SELECT * FROM w').fetchone()[0]",
        "import helper",
    ),
}
SEED = "seed = np.random.get_state()[1][0]\n"
ACCESS = "return 2 if os.access('second', os.F_OK) else 1"  # which only the check notices


def set_weight(seed, weight):
    Path("weights").mkdir(exist_ok=True)
    with h5py.File(f"weights/{seed}.h5", "w") as file:
        file["w"] = weight
    pd.DataFrame({"w": [weight]}).to_parquet(f"weights/{seed}.parquet")
    with closing(sqlite3.connect(f"weights/{seed}.db")) as database:
        pd.DataFrame({"w": [weight]}).to_sql("w", database, if_exists="replace", index=False)


@pytest.fixture
def said(caplog):
    caplog.set_level("INFO", "runner")
    return caplog


@pytest.mark.parametrize("library", UNSEEN)
def test_a_library_that_reads_unseen_is_stored_only_with_depends_on(project, said, library):
    body, top = UNSEEN[library]
    project.write("helper.py", "from sqlite3 import connect")
    card = project.detector("mine", SEED + body, top)
    listing = {"mine": card["mine"] | {"depends_on": ["weights/*"]}}
    for seed in (0, 1):
        set_weight(seed, 1)
    for _ in range(2):
        assert project.values(card, seeds=[0, 1]) == [(1, False)] * 2
    assert f"as it uses {library}, which may read files unseen" in said.text
    for is_served in (False, True):
        assert project.values(listing, seeds=[0, 1]) == [(1, is_served)] * 2
    set_weight(1, 2)
    assert project.values(listing, seeds=[0, 1]) == [(1, False), (2, False)]
    assert "the content of depends_on has changed" in said.text


@pytest.mark.parametrize(
    "body",
    [
        "import ctypes; return ctypes.CDLL('./own.so').w()",
        "return np.ctypeslib.load_library('own', '.').w()",
    ],
)
def test_a_compiled_library_of_the_users_is_never_served(project, need, body):
    need(shutil.which("cc"), "a C compiler")
    project.write("own.c", "int w() { return 3; }")
    subprocess.run(["cc", "-shared", "-fPIC", "own.c", "-o", "own.so"], check=True)
    card = project.detector("mine", body)
    assert project.values(card) + project.values(card) == [(3, False)] * 2


def test_an_empty_depends_on_lets_a_detector_with_workers_be_stored(project):
    body = "return sum(joblib.Parallel(2)(joblib.delayed(abs)(-n) for n in (1, 2)))"
    card = project.detector("mine", body, "import joblib")
    card["mine"] |= {"depends_on": [], "check_stored": False}
    assert project.values(card) + project.values(card) == [(3, False), (3, True)]


def test_a_pattern_that_matches_nothing_is_refused(project):
    card = project.detector("mine", "return 1")
    with pytest.raises(UserError, match=r"depends on 'wieghts/\*', which matches no file"):
        project.fit({"mine": card["mine"] | {"depends_on": "wieghts/*"}})


def test_watching_breaks_no_valid_use_of_os_stat(project):
    body = """
        import pickle, shutil
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy2(__file__, folder + "/copy", follow_symlinks=False)
        holder = type("Holder", (), {"stat": pickle.loads(pickle.dumps(os.stat)), "own": os.stat})()
        return holder.stat(".") == holder.own(path=".") and os.stat in os.supports_fd
    """
    assert project.values(project.detector("mine", body)) == [(1, False)]


def test_the_check_notices_an_input_that_no_recording_sees(project, said):
    card = project.detector("mine", ACCESS)
    for is_served in (False, True):
        assert project.values(card, seeds=[0, 1]) == [(1, is_served)] * 2
    Path("second").touch()
    assert project.values(card, seeds=[0, 1]) == [(2, False)] * 2
    assert "'mine' is fitted again, as a check of its stored scores gave other" in said.text
    assert "check_stored" not in said.text


def test_the_check_is_one_fit_and_the_cheapest(project):
    body = """
        seed = np.random.get_state()[1][0]
        print(seed, end="", file=open("fits", "a"))
        time.sleep(0 if seed == 1 else 0.3)
        return 1
    """
    card = project.detector("mine", body)
    project.fit(card, seeds=[0, 1])
    project.fit(card, seeds=[0, 1, 2])  # so the third joins the other two
    Path("fits").unlink()
    assert project.values(card, seeds=[0, 1, 2]) == [(1, True)] * 3
    assert Path("fits").read_text() == "1"


def test_fits_from_before_a_change_do_not_hide_behind_later_ones(project):
    card = project.detector("mine", ACCESS)
    assert project.values(card, seeds=[0, 1, 2]) == [(1, False)] * 3
    Path("second").touch()
    assert project.values(card, seeds=[0]) == [(2, False)]
    assert project.values(card, seeds=[3]) == [(2, False)]
    assert project.values(card, seeds=[0, 1, 2, 3]) == [(2, True), *[(2, False)] * 2, (2, True)]


def test_each_setting_of_a_grid_is_checked(project):
    top = "def init(self, reads): self.reads = reads"
    card = project.detector("mine", f"if not self.reads: return 0\n{ACCESS}", top)
    with Path("mine.py").open("a") as module:
        module.write("Mine.__init__ = init\n")
    card["mine"]["grid"] = {"reads": [False, True]}
    assert project.values(card) == [(0, False), (1, False)]
    Path("second").touch()
    assert project.values(card) == [(0, True), (2, False)]


def test_code_that_cannot_repeat_itself_is_told_so_and_may_go_unchecked(project):
    card = project.detector("mine", "return np.random.default_rng().random()")
    project.fit(card)
    [(value, from_store)] = project.values(card)
    assert not from_store
    assert "add `check_stored: false` to its card" in project.fitter.notes[0]
    assert project.values({"mine": card["mine"] | {"check_stored": False}}) == [(value, True)]


def test_a_check_that_fails_serves_nothing_and_retries_the_timeouts(project):
    body = """
        if os.access("second", os.F_OK):
            raise OSError("no weights")
        time.sleep(600 * (np.random.get_state()[1][0] == 1))  # under seed 1
        return 1
    """
    card = project.detector("mine", body)
    for from_store in (False, True):
        fine, (slow, was_stored) = project.values(card, seeds=[0, 1], timeout=1)
        assert (fine, slow.status, was_stored) == ((1, from_store), "timeout", from_store)
    Path("second").touch()
    assert [done.result.status for done in project.fit(card, seeds=[0, 1], timeout=1)] == [
        "error"
    ] * 2


def test_a_refit_names_the_module_that_was_edited(project, said):
    card = project.detector("mine", "return helper.WEIGHT", "import helper")
    project.write("helper.py", "WEIGHT = 1")
    project.fit(card)
    project.fit(card, seeds=[1])
    assert "fitted again" not in said.text
    project.write("helper.py", "WEIGHT = 2")
    project.fit(card)
    assert "'mine' is fitted again, as the module 'helper.py' has changed." in said.text
