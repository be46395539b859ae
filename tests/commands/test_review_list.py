"""The list of rows to review: which rows lead it, its reasons, and what is said of it."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from runner import UserError, benchmark, fit

RANDOM = np.random.default_rng(0)


def readings(rows, seed=0):
    values = np.random.default_rng(seed).normal([80, 5, -20], [10, 1, 2], (rows, 3)).round(2)
    return pd.DataFrame(values, columns=["amount", "weight", "temperature"])


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listed(rows, history=None, detector=None, **keys):
    history = rows if history is None else history
    return fit(detector, history, verbose=False, **{"contamination": 0.02} | keys).predictions(rows)


@pytest.mark.parametrize("name", ["knn", "lof", "trio", "ecod"])
def test_a_cumulative_export_keeps_the_flags_of_its_earlier_rows(name):
    history = readings(500)
    export = pd.concat([history, readings(3, seed=1)])[::-1].reset_index(drop=True)
    before, after = (listed(rows, history, name) for rows in (history, export))
    after = after.assign(row=502 - after["row"]).query("row < 500")
    columns = ["row", "score", "flagged"]
    assert before["flagged"].sum() == 10
    assert sorted(before[columns].values.tolist()) == sorted(after[columns].values.tolist())


@pytest.mark.parametrize("max_rows", [None, 5000])
def test_rows_that_are_alike_fare_alike_whichever_were_drawn(max_rows):
    rows = readings(11_000).assign(office=RANDOM.choice(["north", "south"], 11_000))
    rows.loc[:29, "office"], rows.loc[:29, "weight"] = [f"new {n}" for n in range(30)], 9.5
    assert set(listed(rows, max_rows=max_rows)["row"][:30]) == set(range(30))


def test_huge_values_lead_small_categories_and_a_tight_group_is_found():
    rows = readings(2000).assign(
        clerk=RANDOM.choice([*"abcdefgh"], 2000, p=[0.44] * 2 + [0.02] * 6)
    )
    rows.loc[:4, "amount"] = [9e4, 7e4, 5e4, 3e4, 2e4]
    assert set(listed(rows)["row"][:5]) == set(range(5))
    rows = readings(2000)
    rows[:50] = RANDOM.normal([130, 10, -10], 0.05, (50, 3))
    assert set(listed(rows)["row"][:50]) == set(range(50))


@pytest.mark.parametrize("leak", [0.05, 50])
def test_a_value_in_a_column_that_was_constant_is_flagged_in_any_unit(leak):
    rows = listed(readings(2, seed=1).assign(leak=[0, leak]), readings(200).assign(leak=0))
    assert rows[["row", "flagged"]].values.tolist() == [[1, 1], [0, 0]]


def test_each_reason_has_its_value_and_the_usual_one_on_the_page_and_in_the_file(run):
    history, rows = readings(500).assign(shop="North"), readings(400, seed=1).assign(shop="North")
    rows.loc[:149, "amount"], rows.loc[150, "temperature"], rows.loc[151, "shop"] = 170, -45, "=Pop"
    history.to_csv("history.csv", index=False)
    rows.to_csv("new.csv", index=False)
    done = run("data=history.csv", "predict=new.csv", "contamination=0.01")
    found = (
        pd.read_csv(done.out / "predictions.csv", dtype=str).set_index("row").loc[:, "reason_1":]
    )
    amount, cold = (f"{history[name].median():g}" for name in ("amount", "temperature"))
    firsts = found.loc[[str(row) for row in range(152)]].iloc[:, :3].values.tolist()
    assert firsts == [
        *[["amount", "170", amount]] * 150,
        ["temperature", "-45", cold],
        ["shop", "'=Pop", "North"],
    ]
    assert found.loc[[str(row) for row in range(150)], "reason_2"].notna().mean() < 0.1
    page = (done.out / "index.html").read_text()
    assert page.count(f"amount is 170 (usually {amount})") == 150
    told = " ".join(done.stdout.split())
    assert "where 1.0% were expected" in told
    assert "most often amount (9" in told


def test_a_row_whose_values_are_all_extreme_has_reasons():
    rows = readings(1000)
    rows.loc[0] = [900, 90, 200]
    assert listed(rows, detector="max_z").loc[0, ["reason_1", "reason_2"]].notna().all()


def test_top_rows_that_tie_with_the_threshold_are_counted(caplog):
    fees = pd.DataFrame({"fee": [2.5] * 190 + [250] * 10, "items": 1})
    with caplog.at_level(logging.WARNING, "runner"):
        assert listed(fees)["flagged"].sum() == 0
    assert "The top 10 rows tie" in caplog.text


@pytest.mark.parametrize("protocol", ["holdout", "novelty"])
@pytest.mark.slow
def test_the_real_outliers_among_the_flagged_rows_are_as_many_as_said(protocol):
    def labelled(rows, seed):
        frame = readings(rows, seed).assign(label=(np.arange(rows) % 50 == 0) * 1)
        return frame.assign(weight=frame["weight"] + 3.5 * frame["label"])

    new = labelled(5000, seed=1)
    new.drop(columns="label").to_csv("new.csv", index=False)
    keys = {"protocol": protocol, "contamination": 0.005, "store": "store", "jobs": 1}
    result = benchmark("knn", labelled(5000, seed=0), predict="new.csv", verbose=False, **keys)
    real = new["label"][result.predictions.query("flagged == 1")["row"]].sum()
    fewest, most = map(
        int, " ".join(repr(result).split()).split("(likely ")[1].split(")")[0].split(" to ")
    )
    assert 0 < fewest <= real <= most < result.predictions["flagged"].sum() + 1
    assert most - fewest < 0.6 * result.predictions["flagged"].sum()


def test_a_column_that_has_come_empty_is_refused_unless_it_mostly_was():
    history, rows = readings(200), readings(10, seed=1).assign(amount=np.nan)
    with pytest.raises(
        UserError, match="no value in 1 column that the detector was fitted on: amo"
    ):
        listed(rows, history)
    history.loc[20:, "amount"] = np.nan
    assert len(listed(rows, history)) == 10


@pytest.mark.parametrize(
    ("name", "unit"), [("ts", 1), ("created_at", 1000), ("event_time_ns", 1e9)]
)
@pytest.mark.slow
def test_unix_times_are_no_feature(name, unit):
    times = np.round(unit * (1.76e9 + RANDOM.uniform(0, 9e4, 100)))
    assert name not in fit("knn", readings(100).assign(**{name: times})).feature_names_in_
    assert "x" in fit("knn", readings(100).assign(x=times)).feature_names_in_
    with pytest.raises(UserError, match="could hold Unix times"):
        fit("knn", readings(100).assign(x=np.sort(times)))


def test_json_lines_are_read_under_any_name():
    readings(30).to_json("events.log", orient="records", lines=True)
    assert list(fit("knn", "events.log").feature_names_in_) == list(readings(1))


def test_a_single_column_is_no_label(run):
    Path("visitors.csv").write_text("visitors\n41\n58\n52\n47\n63\n55\n44\n390\n")
    done = run("data=visitors.csv", "predict=visitors.csv")
    assert pd.read_csv(done.out / "predictions.csv")["row"][0] == 7


@pytest.mark.parametrize("label", [{}, {"label": [0] * 55 + [1] * 5}])
def test_a_refusal_offers_only_what_works(label):
    memos = readings(60).assign(memo=[f"paid for thing {n}" for n in range(60)], **label)
    with pytest.raises(UserError, match="Give drop=memo, or categorical=memo"):
        fit("knn", memos)


def test_a_refusal_names_its_own_cause():
    with pytest.raises(UserError, match=r"every column was dropped.*keep="):
        fit("knn", pd.DataFrame({"step": range(40), "total": range(10, 50)}))
    np.savetxt("wafers.txt", readings(60))
    Path("labels.txt").write_text("".join(f'{n % 2} "2025-02-01 00:{n:02}"\n' for n in range(60)))
    with pytest.raises(UserError, match="name it with label="):
        benchmark("knn", "wafers.txt", label_file="labels.txt", outlier=1)
