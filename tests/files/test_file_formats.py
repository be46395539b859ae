"""Workbooks, Parquet, ARFF, KEEL, npz and MATLAB."""

import gzip
import json
import pickle
from decimal import Decimal
from zipfile import ZipFile

import h5py
import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from scipy import sparse
from scipy.io import savemat

from runner.data.files import find_files

X = np.array([[1.5, 2], [3, 4], [5, 6], [0.1, 9]])
Y = np.array([0, 0, 0, 1])


def save_sheets(path, sheets, **placement):
    with pd.ExcelWriter(path) as writer:
        for name, sheet in sheets.items():
            sheet.to_excel(writer, sheet_name=name, index=False, **placement)
    return path


def test_workbook_with_notes_and_an_offset(frame, tmp_path, read, assert_is_frame):
    frame["amount"] = frame["amount"].round(3)  # a sheet keeps 16 digits
    dated = frame.assign(when=pd.date_range("2024-01-01", periods=24, freq="12h"))
    sheets = {"Notes": pd.DataFrame({"About": ["Payments"]}), "Data": dated}
    path = save_sheets(tmp_path / "data.xlsx", sheets, startrow=2, startcol=1)
    assert_is_frame(read(path))
    assert_is_frame(read(path, decimal=","))


def test_several_sheets_need_a_choice(frame, tmp_path, read, refusal):
    path = save_sheets(tmp_path / "data.xlsx", {"All": frame, "Half": frame.head(12)})
    assert "sheet=All" in refusal(path)
    assert len(read(path, sheet="half").y) == len(read(path, sheet=2).y) == 12
    assert "Did you mean 'Half'?" in refusal(path, sheet="Halve")


def test_text_among_a_sheets_numbers(tmp_path, refusal):
    sheet = pd.DataFrame({"a": X[:, 0], "b": [1, "1,234", 2, 3], "y": Y})
    path = save_sheets(tmp_path / "data.xlsx", {"Data": sheet}, startrow=2)
    assert "row 5 has '1,234' in 'b'" in refusal(path)
    path = save_sheets(path, {"Data": sheet.assign(a="0,5", b=[1, "1.234", 2, 3])})
    assert "row 3 has '1.234' in 'b'" in refusal(path)


@pytest.mark.parametrize("index", [range(24), [at * 7 % 24 for at in range(24)], list("ab" * 12)])
@pytest.mark.parametrize("name", [None, "customer"])
def test_parquet_with_a_stored_index(index, name, frame, tmp_path, read, assert_is_frame):
    frame.set_axis(pd.Index(index, name=name)).to_parquet(tmp_path / "data.parquet")
    assert_is_frame(read(tmp_path / "data.parquet"))


def test_parquet_types(tmp_path, read):
    columns = {
        "money": [Decimal("1.234"), Decimal("2.5"), None],
        "count": pd.array([1, None, 3], dtype="Int64"),
        "flag": [True, False, True],
        "grade": pd.Categorical(["10", "2", "10"]),
        "wait": pd.to_timedelta([1, 2, 3], unit="min"),
        "when": pd.date_range("2024-01-01", periods=3, tz="UTC"),
        "label": [False, False, True],
    }
    pd.DataFrame(columns).to_parquet(tmp_path / "data.parquet")
    dataset = read(tmp_path / "data.parquet")
    expected = [[1.234, 1, 1, 1, 60], [2.5, np.nan, 0, 0, 120], [np.nan, 3, 1, 1, 180]]
    np.testing.assert_array_equal(dataset.X, expected)
    assert dataset.categorical == (3,)


ARFF = """% A comment
@RELATION 'some data'
@ATTRIBUTE 'größe cm' NUMERIC
@attribute grade {10,2}
@attribute note string
@attribute day date "yyyy-MM-dd"
@attribute outlier {'no','yes'}
@attribute id real
@DATA
1.5,10,'a, b',2024-01-01,'no',1
% Another
?,2,é,2024-01-02,'no',2
{0 3.5, 2 é, 3 2024-01-03, 4 yes, 5 3}
"""
KEEL = """@relation some data
@attribute a integer[0, 9]
@attribute Kind{positive, negative}
@attribute b real [0.0, 9.0]
@inputs a, b
@outputs Kind
@data
1.5, negative, <null>
2, negative, 4.0
3, positive, 5.0
"""


def test_arff(read):
    dataset = read(ARFF, "data.arff")
    np.testing.assert_array_equal(dataset.X, [[1.5, 1, 0], [np.nan, 0, 1], [3.5, 1, 1]])
    assert dataset.feature_names == ("größe cm", "grade", "note")
    assert (dataset.y.tolist(), dataset.categorical) == ([False, False, True], (1, 2))


WEKA = """@relation r % remark
@attribute\t"it's 5%"\tREAL % remark
@attribute kind { 'a b' ,c,'it\\'s' }  % remark
@attribute day DATE yyyyMMdd
@attribute state {0, 1}

@data % remark
1.5\t'a b'\t20240105\t0
2.5 , 'it\\'s' , ? , 0 , {3} % remark, with commas
{2 20240107, 3 1}, {0.5}
"""


def test_arff_as_weka_defines_it(read, refusal):
    dataset = read(WEKA, "data.arff")
    assert dataset.X.tolist() == [[1.5, 0], [2.5, 1], [0, 0]]
    assert (dataset.feature_names, dataset.label) == (("it's 5%", "kind"), "state = 1")
    assert dataset.notes[:2] == ("instance weights are ignored", "dropped as dates or times: day")
    assert "line 11 has 'd' in 'kind'" in refusal(WEKA + "1,d,?,0", "data.arff")
    assert "line 2 declares" in refusal(WEKA.replace("REAL", "relational"), "data.arff")


def test_only_keels_inputs_are_features(read, refusal):
    assert read(KEEL.replace("a, b", "b"), "data.dat").feature_names == ("b",)
    two_outputs = KEEL.replace("a, b", "a").replace("@outputs Kind", "@outputs b, Kind")
    assert "could be the label: Kind, b" in refusal(two_outputs, "data.dat")
    assert read(two_outputs, "data.dat", label="Kind").feature_names == ("a",)


def test_keel(read):
    dataset = read(KEEL.replace("some data", "some\ndata").replace("\n", "\r\n"), "data.dat")
    np.testing.assert_array_equal(dataset.X, [[1.5, np.nan], [2, 4], [3, 5]])
    assert dataset.label == "Kind = positive"


def test_broken_arff_names_the_line(refusal):
    assert "line 11" in refusal(KEEL + "4, negative", "data.dat")
    assert "line 11 has an infinite value" in refusal(KEEL + "4, negative, inf", "data.dat")
    assert "line 11" in refusal(KEEL + "@inputs a", "data.dat")
    assert "no rows" in refusal(KEEL[: KEEL.index("1.5")], "data.dat")


@pytest.fixture
def npz(tmp_path):
    def npz(**arrays):
        np.savez(tmp_path / "data.npz", **arrays)
        return tmp_path / "data.npz"

    return npz


def test_npz_keeps_every_column(npz, read):
    counting = np.asfortranarray(np.column_stack([range(20), [7] * 20]).astype(np.uint8))
    dataset = read(npz(X=counting, y=np.arange(20)[:, None] % 10 == 3))
    np.testing.assert_array_equal(dataset.X, counting.astype(float), strict=True)
    assert dataset.X.flags.c_contiguous
    assert (dataset.y.sum(), dataset.is_test) == (2, None)


def test_npz_with_its_own_split(npz, read):
    parts = {"train": X[:2], "train_labels": Y[:2], "test": X[2:], "test_labels": Y[2:]}
    dataset = read(npz(**parts, feature_names=["p", "q"], meta_info=np.array({"never": "read"})))
    np.testing.assert_array_equal(dataset.X, X)
    assert dataset.is_test.tolist() == [False, False, True, True]
    assert dataset.feature_names == ("p", "q")


def test_npz_beside_tables(npz, read):
    dataset = read(npz(X=X, y=Y), label="status", outlier="fraud", drop=["note", 1], sheet="Data")
    assert (dataset.X.tolist(), dataset.y.tolist()) == (X[:, 1:].tolist(), Y.tolist())
    assert dataset.notes == ("dropped: column 1", "not in this file: note, fraud")


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": X.astype(object), "y": Y}, "pickled"),
        ({"a": X, "b": Y}, "needs X and y"),
        ({"X": X}, "needs labels"),
        ({"X": X, "truth": Y}, "label="),
        ({"X": X.T, "y": Y}, "X has 2 rows"),
        ({"X": X[:0], "y": Y[:0]}, "no rows"),
        ({"X": X[:, :0], "y": Y}, "no features"),
        ({"X": X[:, :, None], "y": Y}, "rows by features"),
        ({"X": X + 1j, "y": Y}, "real numbers"),
        ({"X": np.where(X == 4, np.inf, X), "y": Y}, "row 2 has an infinite value in 'column 2'"),
        ({"X": X, "y": [0, np.nan, 0, 1]}, "missing in 1 row, first in row 2"),
        ({"X": X, "y": 1 - 2 * Y}, "outlier=-1"),
        ({"X": X, "y": 1 - Y}, "more than the inliers"),
    ],
)
def test_unusable_npz(arrays, cause, npz, refusal):
    assert cause in refusal(npz(**arrays))


@pytest.mark.parametrize("features", [X, X[:, :1], sparse.csc_array(X)])
def test_matlab_5(features, tmp_path, read):
    savemat(tmp_path / "data.mat", {"X": features, "y": Y[:, None]})
    dataset = read(tmp_path / "data.mat")
    np.testing.assert_array_equal(dataset.X, X[:, : features.shape[1]])
    assert dataset.y.tolist() == Y.tolist()


def test_matlab_7_3_is_stored_transposed(tmp_path, read):
    path, square = tmp_path / "data.mat", np.hstack([X, X + 10])
    with h5py.File(path, "w", userblock_size=512) as file:
        for key, values in {"X": square.T, "y": Y[None, :].astype(float)}.items():
            file.create_dataset(key, data=values).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    np.testing.assert_array_equal(read(path).X, square)


@pytest.mark.parametrize("suffix", ["npz", "mat", "parquet", "xlsx"])
def test_cut_off_binary_files(suffix, frame, tmp_path, refusal):
    savers = {
        "npz": lambda path: np.savez(path, X=X, y=Y),
        "mat": lambda path: savemat(path, {"y": Y, "X": X}),
        "parquet": frame.to_parquet,
        "xlsx": frame.to_excel,
    }
    path = tmp_path / f"whole.{suffix}"
    savers[suffix](path)
    assert "cut off" in refusal(path.read_bytes()[:-30], f"data.{suffix}")
    assert "empty" in refusal(b"", f"data.{suffix}")


def test_an_unknown_ending_is_tried_as_text(frame, read, refusal, assert_is_frame):
    assert_is_frame(read(frame.to_csv(index=False), "data.ascii"))
    assert "no reader" in refusal(pickle.dumps(frame), "data.pkl")


@pytest.mark.parametrize("name", ["data.feather", "data.jsonl", "data.jsonl.gz", "data.csv.zip"])
def test_further_formats(name, frame, tmp_path, read, assert_is_frame):
    path = tmp_path / name
    if "jsonl" in name:
        lines = "\n".join(map(json.dumps, frame.to_dict("records"))).encode()
        path.write_bytes(gzip.compress(lines) if "gz" in name else lines)
    elif "zip" in name:
        frame.to_csv(path, index=False)
    else:
        frame.to_feather(path)
    assert_is_frame(read(path))
    assert find_files([str(path)]) == {"data": path}


def test_a_zip_must_hold_one_table(frame, tmp_path, read, refusal, assert_is_frame):
    with ZipFile(tmp_path / "data.zip", "w") as archive:
        for name in ("README.txt", "__MACOSX/._a.parquet", "data/a.parquet"):
            archive.writestr(name, frame.to_parquet())
    assert_is_frame(read(tmp_path / "data.zip"))
    with ZipFile(tmp_path / "data.zip", "a") as archive:
        archive.writestr("b.csv", "")
    assert "holds data/a.parquet, b.csv" in refusal(tmp_path / "data.zip")


def test_parquet_shards_are_one_dataset(frame, tmp_path, read, refusal, assert_is_frame):
    folder = tmp_path / "data.parquet"
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    for at in range(12):
        frame[2 * at : 2 * at + 2].to_parquet(folder / f"part-{at}.parquet")
    assert find_files([str(folder)]) == find_files([str(tmp_path)]) == {"data": folder}
    assert_is_frame(read(folder))
    frame.assign(more=1).to_parquet(folder / "part-12.parquet")
    assert "differ in their columns" in refusal(folder)


def test_a_label_in_the_names_of_shards(frame, tmp_path, read):
    frame.to_parquet(tmp_path / "data.parquet", partition_cols=["label"], index=False)
    dataset = read(tmp_path / "data.parquet")
    assert dataset.X[dataset.y, 0].tolist() == frame["amount"][5::6].tolist()


def test_a_list_column_is_features(tmp_path, read, refusal):
    path = tmp_path / "data.parquet"
    pd.DataFrame({"emb": [*X[:3], None], "b": X[:, 0], "y": Y}).to_parquet(path)
    dataset = read(path)
    assert dataset.feature_names == ("emb[0]", "emb[1]", "b")
    np.testing.assert_array_equal(dataset.X[2:], [[5, 6, 5], [np.nan, np.nan, 0.1]])
    pd.DataFrame({"emb": [[1], [2, 3], [], [4]], "b": X[:, 0], "y": Y}).to_parquet(path)
    assert "from 0 to 2 numbers" in refusal(path)
    assert read(path, drop="emb").feature_names == ("b",)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "feather"])
def test_values_mean_the_same_in_every_format(suffix, tmp_path, read):
    codes = pd.array([2**60 + 1, None, 2**60, 2**60 + 2], dtype="Int64")
    waits = pd.to_timedelta([90, 45_000, 129_600, 0], unit="s")
    table = pd.DataFrame({"code": codes, "wait": waits, "size": [1e-300, 1e300, 0, 1], "y": Y})
    path = tmp_path / f"data.{suffix}"
    if suffix == "xlsx":  # a sheet can hold such codes only as text
        book = Workbook()
        for row in [list(table), *table.astype({"code": "str"}).fillna({"code": ""}).values]:
            book.active.append(list(row))
        book.save(path)
    else:
        getattr(table, f"to_{suffix}")(path)
    expected = [[1, 90, 1e-300], [np.nan, 45_000, 1e300], [0, 129_600, 0], [2, 0, 1]]
    np.testing.assert_array_equal(read(path, categorical="code").X, expected)


def test_large_codes_in_an_array_stay_apart(npz, read):
    dataset = read(npz(X=2**60 + np.array([[1], [0], [1], [2]]), y=Y), categorical=1)
    assert dataset.X.ravel().tolist() == [1, 0, 1, 2]


def test_a_sheets_error_is_no_gap(tmp_path, read, refusal):
    sheet = pd.DataFrame({"a": [1, "#DIV/0!", "#N/A", 3], "y": Y})
    path = save_sheets(tmp_path / "data.xlsx", {"Data": sheet})
    assert "row 3 has '#DIV/0!' in 'a'" in refusal(path)
    np.testing.assert_array_equal(read(path, missing="#DIV/0!").X.T, [[1, np.nan, np.nan, 3]])


def test_in_arff_only_a_bare_question_mark_is_missing(read):
    head = "@relation r\n@attribute a {'?',NA,null}\n@attribute class {NA,bad}\n@data\n"
    dataset = read(head + "'?',NA\nNA,NA\nnull,NA\n?,bad\n", outlier="bad")
    np.testing.assert_array_equal(dataset.X.ravel(), [0, 1, 2, np.nan])
    assert dataset.y.tolist() == [0, 0, 0, 1]


def test_json_lines_as_python_writes_them(read, refusal):
    rows = [{"a": np.nan, "b": 'a "NaN"', "y": 0}, {"a": 2, "b": 'a "null"', "y": 1}]
    lines = "\n".join(map(json.dumps, rows))
    np.testing.assert_array_equal(read(lines, "data.jsonl").X, [[np.nan, 0], [2, 1]])
    assert "line 2 has an infinite" in refusal(lines.replace("2", "-Infinity"), "data.jsonl")
