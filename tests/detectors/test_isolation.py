"""A fit's scores depend on nothing but its key, and on inputs that the store knows of."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pyod
import pytest
from pyod.models.knn import KNN

from runner.errors import UserError
from runner.execution.processes.pool import Pool

PATCHES_KNN = """
from pyod.models.knn import KNN
KNN._get_dist_by_method = lambda self, distances: distances[:, 0]
RNG = np.random.default_rng(0)
"""


def assert_isolated(project):
    patcher = project.detector("patcher", "return RNG.random()", PATCHES_KNN)
    first = np.random.default_rng(0).random()
    assert project.values(patcher, seeds=[0, 1]) == [(first, False)] * 2
    [knn] = project.fit({"knn": "knn"})
    assert list(knn.result.test) == list(
        KNN().fit(project.X[:40]).decision_function(project.X[40:])
    )


def test_neither_a_patch_nor_a_modules_state_reaches_another_fit(project):
    assert_isolated(project)


@pytest.mark.slow
def test_nor_do_they_where_there_is_no_fork(project, monkeypatch):
    monkeypatch.setattr("runner.execution.processes.pool.CAN_FORK", False)
    with Pool(1, None) as project.pool:
        assert_isolated(project)


def test_a_module_is_imported_once_unless_a_fork_would_share_its_open_file(project):
    project.write("numbers.txt", "1\n2\n")
    counting = "with open('imports', 'a') as log: log.write('.')"
    cards = project.detector("plain", "return 1", counting)
    cards |= project.detector("holder", "return FILE.readline()", "FILE = open('numbers.txt')")
    assert project.values(cards, seeds=[0, 1, 2]) == [(1, False)] * 6
    assert sys.platform != "linux" or Path("imports").read_text() == ".."  # to check, and to fit


def test_what_a_fit_read_decides_whether_it_is_served_again(project, monkeypatch, caplog):
    readers = {
        "variable": ("return os.environ['WEIGHT']", ""),
        "early_variable": ("return WEIGHT", "WEIGHT = os.getenv('WEIGHT')"),
        "all_variables": ("return dict(os.environ)['WEIGHT']", ""),
        "file": ("return json.load(open('weight.json'))", ""),
        "early_file": ("return W", "W = np.loadtxt(pathlib.Path(__file__).parent / 'weight.json')"),
        "optional_file": ("return 2 if os.path.exists('new.json') else 1", ""),
        "listing": ("return len(os.listdir('weights'))", ""),
        "module": ("return helper.WEIGHT", "import helper"),
        "lazy": ("from package.inner import WEIGHT; return WEIGHT", ""),
        "by_name": ("return __import__('importlib').import_module('hel' + 'per').WEIGHT", ""),
        "by_path": ("return __import__('runpy').run_path('helper.py')['WEIGHT']", ""),
        "optional_module": ("try: import new_module; return 2\nexcept ImportError: return 1", ""),
    }
    cards = {}
    for name, (body, top) in readers.items():
        cards |= project.detector(f"reads_{name}", body, top)
    cards |= project.detector("bystander", "return 7")
    project.write("package/__init__.py", "")
    project.write("package/inner.py", "from helper import WEIGHT")

    def set_weight(weight):
        monkeypatch.setenv("WEIGHT", str(weight))
        project.write("weight.json", str(weight))
        project.write(f"weights/{weight}", "")
        project.write("helper.py", f"WEIGHT = {weight}")

    set_weight(1)
    assert project.values(cards) == [(1, False)] * len(readers) + [(7, False)]
    assert project.values(cards) == [(1, True)] * len(readers) + [(7, True)]
    assert project.fitter.code()["reads_lazy"].sources.keys() == {
        *["reads_lazy.py", "package/__init__.py", "package/inner.py", "helper.py"]
    }
    set_weight(2)
    project.write("new.json", "")
    project.write("new_module.py", "")
    with caplog.at_level("INFO", "runner"):
        assert project.values(cards) == [(2, False)] * len(readers) + [(7, True)]
    assert "'reads_file' is fitted again, as the file 'weight.json' has changed." in caplog.text


def test_a_helper_edited_during_a_fit_and_restored_leaves_nothing_stale(project):
    project.write("helper.py", "WEIGHT = 1")
    body = """
        if os.environ.get("TERM") == "editing":
            pathlib.Path("helper.py").write_text("WEIGHT = 2")
        from helper import WEIGHT
        pathlib.Path("helper.py").write_text("WEIGHT = 1")
        return WEIGHT
    """
    card = project.detector("mine", body)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TERM", "editing")
        assert project.values(card) == [(2, False)]
    assert project.values(card) == [(1, False)]


def test_ordinary_noise_does_not_defeat_the_store_and_no_secret_enters_it(project, monkeypatch):
    body = """
        import importlib.metadata, logging, shutil, tqdm, yaml
        importlib.metadata.entry_points(group='plugins')
        list(tqdm.tqdm(range(2), file=open(os.devnull, "w")))
        shutil.get_terminal_size(), os.environ.get("TERM"), os.getcwd()
        logging.FileHandler("fits.log").emit(logging.makeLogRecord({"msg": time.time()}))
        with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile() as file:
            for name in (folder + "/x.npy", file.name + ".npy", "checkpoint.npy"):
                np.save(name, time.time())
                np.load(name)
            os.remove(file.name + ".npy")
        os.makedirs("cache", exist_ok=True)
        if not os.path.exists("cache/value.npy"):
            np.save("cache/value.npy", 5)
        token = os.environ["TOKEN"]
        warnings.warn(f"signed in with {token}")
        os.path.exists(f"{token}.lock")
        return np.load("cache/value.npy")
    """
    card = project.detector("noisy", body)
    monkeypatch.setenv("TOKEN", secret := "hunter2-hunter2")
    assert project.values(card, seeds=[0, 1]) == [(5, False)] * 2
    for name in ("TERM", "COLUMNS", "PWD", "UNRELATED"):
        monkeypatch.setenv(name, "132")
    project.write("unrelated.py", "")
    assert project.values(card, seeds=[0, 1]) == [(5, True)] * 2
    assert "PyYAML" in project.fitter.code()["noisy"].versions
    assert not any(secret.encode() in entry.read_bytes() for entry in project.store.rglob("*.npz"))
    np.save("cache/value.npy", 6)
    assert project.values(card, seeds=[0, 1]) == [(6, False)] * 2


def test_a_fit_that_starts_a_program_is_never_served_again(project):
    card = project.detector("mine", "return subprocess.run([sys.executable, '-V']).returncode")
    assert project.values(card) + project.values(card) == [(0, False)] * 2


def test_a_copy_of_a_project_reads_its_own_files(project, tmp_path):
    card = project.detector("mine", "return pathlib.Path(__file__).with_name('w').read_text()")
    card |= project.detector("portable", "import helper; return helper.W")
    project.write("w", "1")
    project.write("helper.py", "W = 3")
    assert project.values(card) == [(1, False), (3, False)]
    copy = shutil.copytree(Path.cwd(), tmp_path / "copy")
    (copy / "w").write_text("2")
    os.chdir(copy)
    with Pool(1, None) as project.pool:
        assert project.values(card) == [(2, False), (3, True)]


@pytest.mark.slow
def test_a_checkout_of_pyod_is_followed(project, tmp_path, monkeypatch):
    checkout = shutil.copytree(Path(pyod.__file__).parent, tmp_path / "checkout/pyod")
    monkeypatch.syspath_prepend(checkout.parent)
    monkeypatch.delitem(sys.modules, "pyod")

    def is_served():
        with Pool(1, None) as project.pool:
            return [project.fit({"knn": "knn"})[0].from_store for _ in range(2)]

    assert is_served() == [False, True]
    with (checkout / "utils/utility.py").open("a") as file:
        file.write("\nEDITED = True\n")
    assert is_served() == [False, True]


def test_our_own_methods_are_recorded_by_their_versions(project):
    project.fit({"kde": "kde"})
    sources = project.fitter.code()["kde"].sources
    assert sources["runner/detectors/methods/kde.py"] == "version 2"


@pytest.mark.slow
def test_torch_is_seeded_though_it_is_imported_only_in_the_fit(project, need):
    need(find_spec("torch"), "torch")
    import torch

    body = "import torch; torch.save(torch.rand(1), 'best.pt'); return torch.load('best.pt')"
    card = project.detector("mine", body)
    expected = float(torch.rand(1, generator=torch.Generator().manual_seed(3)))
    assert project.values(card, seeds=[3]) == [(expected, False)]
    Path("best.pt").unlink()
    assert project.values(card, seeds=[3]) == [(expected, True)]


def test_a_users_compiled_function_never_keeps_an_earlier_constant(project):
    top = """
        import numba
        from helper import WEIGHT

        @numba.njit(cache=True)
        def weight():
            return WEIGHT
    """
    card = project.detector("mine", "return weight()", top)
    for weight in (1, 2):
        project.write("helper.py", f"WEIGHT = {weight}")
        assert project.values(card, seeds=[0, 1]) == [(weight, False)] * 2
    assert project.values(card, seeds=[0, 1]) == [(2, True)] * 2


def test_an_import_that_blocks_is_refused(project, monkeypatch):
    monkeypatch.setattr("runner.detectors.checking._IMPORTING_SECONDS", 0)
    with pytest.raises(UserError, match="importing it did not end within 1 seconds"):
        project.fit(project.detector("mine", "return 1", "time.sleep(600)"), timeout=1)


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize("failure", ["1 / 0", "os.kill(os.getpid(), 9)"])
def test_a_failed_fit_leaves_no_child(project, wait_until, failure):
    body = f"""
        child = subprocess.Popen(["sleep", "600"])
        pathlib.Path("pid").write_text(str(child.pid))
        {failure}
    """
    [done] = project.fit(project.detector("mine", body))
    assert done.result.status in ("error", "crashed")

    def is_gone():
        try:
            return psutil.Process(int(Path("pid").read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(is_gone)


@pytest.mark.skipif(sys.platform != "linux", reason="counts the page faults of a fork")
def test_a_subclass_is_timed_on_memory_that_its_base_has_touched_and_is_fitted_once(project):
    source = """
        import resource
        import numpy as np
        from pyod.models.knn import KNN

        FITS = []

        class Wrapper:
            def fit(self, X):
                FITS.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt)
                KNN().fit(X)
                self.faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - FITS[-1]

            def decision_function(self, X):
                return np.resize([self.faults, -len(FITS)], len(X))

        class Twin(Wrapper, KNN):
            pass
    """
    project.write("twins.py", source)
    cards = {name: {"target": f"twins.{name}"} for name in ("Twin", "Wrapper")}
    rehearsed, cold = (done.result.test for done in project.fit(cards))
    assert rehearsed.max() < cold.max() / 2
    assert rehearsed.min() == -1
