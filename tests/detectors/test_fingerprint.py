import importlib

import pytest

from runner.detectors.fingerprint import fingerprint

FILES = {
    "method/__init__.py": "",
    "method/model.py": (
        "import importlib, json, numpy, yaml\n"
        "from . import sibling\n"
        "from .deep.layer import size\n"
        "importlib.import_module('by_name')\n"
        "def fit():\n"
        "    import lazily\n"
    ),
    "method/sibling.py": "import second_hand, method.model",
    "method/deep/layer.py": "from ..above import size",
    "method/above.py": "size = 1",
    "lazily.py": "",
    "by_name.py": "",
    "second_hand.py": "raise SystemExit('never run')",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, text in (FILES | {"unrelated.py": ""}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def test_follows_every_kind_of_local_import(project):
    code = fingerprint(["method.model.Model"])
    assert code.sources.keys() == FILES.keys()
    assert code.versions["PyYAML"] == importlib.metadata.version("PyYAML")


@pytest.mark.parametrize("name", [*FILES, "unrelated.py"])
def test_only_an_edit_to_imported_code_changes_it(project, name):
    before = fingerprint(["method.model.Model"]).digest
    with (project / name).open("a") as file:
        file.write("\nedited = True")
    assert (fingerprint(["method.model.Model"]).digest != before) == (name in FILES)
