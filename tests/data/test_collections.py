"""The collections' cards, against copies of the files that they pin."""

import re
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.io import loadmat

from runner.config.cards import DatasetCard
from runner.data.downloads import fetch

CARDS = Path(__file__).parents[2] / "datasets"


def collection(name):
    return yaml.safe_load((CARDS / f"{name}.yaml").read_text(encoding="utf-8"))[name]


@pytest.mark.parametrize(("name", "size", "unhashed"), [("adbench", 47, 4), ("odds", 17, 0)])
def test_every_member_is_pinned_by_commit_and_counts(name, size, unhashed):
    members = collection(name)["members"]
    assert re.fullmatch(r"https://.+/[0-9a-f]{40}/.+/", collection(name)["url"])
    assert len(members) == size
    assert sum("sha256" not in fields for fields in members.values()) == unhashed
    for member, fields in members.items():
        card = DatasetCard(**fields)
        assert member == re.sub(r"^\d+_", "", Path(card.file).stem).lower().replace(".", "_")
        assert card.features and card.outliers < card.rows / 2


@pytest.mark.parametrize(("name", "read"), [("adbench", np.load), ("odds", loadmat)])
def test_hashes_and_counts_are_those_of_the_files(shared, name, read):
    cards = [DatasetCard(**fields) for fields in collection(name)["members"].values()]
    pinned = {card.file: card for card in cards if card.sha256}
    paths = fetch(pinned, shared / "data" / name, offline=True)
    for file, card in pinned.items():
        arrays = read(paths[file])
        counts = (*arrays["X"].shape, arrays["y"].sum())
        assert counts == (card.rows, card.features, card.outliers), card.file


@pytest.mark.parametrize("member", ["satellite", "satimage-2"])
def test_variants_of_one_original_share_their_source(member):
    sources = {collection(name)["members"][member]["source"] for name in ("adbench", "odds")}
    assert sources == {collection("satellite")["source"]}


def test_oddbench_has_the_listed_facts_and_its_board_is_chosen_by_name_alone(shared):
    listed = pd.read_csv(shared / "data/oddbench.csv", index_col="name")
    facts = {name: row.dropna().to_dict() for name, row in listed.drop(columns="role").iterrows()}
    members = collection("oddbench")["members"]
    shared_rows = {name: card["source"] for name, card in members.items() if "source" in card}
    assert sorted(pd.Series(shared_rows).value_counts()) == [2, 3]
    assert shared_rows["BarExamPrediction"] == shared_rows["LegalEducation"]
    assert members == facts | {name: facts[name] | {"source": s} for name, s in shared_rows.items()}
    assert len(facts) == 690

    pinned = sorted(listed["sha256"].dropna().index, key=lambda n: sha256(n.encode()).digest())
    experiment = (CARDS.parent / "conf/experiment/reference_oddbench.yaml").read_text()
    board = yaml.safe_load(experiment)["defaults"][2]["override /datasets"]
    assert set(board) == {f"oddbench_{name}" for name in pinned[:200]}
    assert set(pinned[:200]) == set(listed.index[listed["role"] == "board"])
