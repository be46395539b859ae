"""Rows to score are read as the training rows were, and rows without labels lose no column."""

import numpy as np
import pandas as pd
import pytest

from runner import UserError
from runner.config.cards import ReadOptions
from runner.data.files import dataset_from_frame, read_dataset, read_new_rows, read_unlabelled

PLAIN = ReadOptions()
HISTORY = pd.DataFrame(
    {
        "id": [f"{n:03}" for n in range(12)],
        "Amount": np.arange(12) ** 2 / 4,
        "channel": ["web", "shop", "app"] * 4,
        "zone": [10, 2, 2, 7] * 3,
        "abroad": [True, False] * 6,
        "label": [0, 1, 1] + [0] * 9,
    }
)
SAVERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "txt": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


@pytest.fixture
def file(tmp_path):
    def file(text, name="rows.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return file


@pytest.fixture
def history():
    return dataset_from_frame(HISTORY, "history", ReadOptions(categorical=["zone"]))


@pytest.mark.parametrize("trained_from", SAVERS)
@pytest.mark.parametrize("scored_from", SAVERS)
def test_any_format_order_and_case_gives_the_same_features(trained_from, scored_from, tmp_path):
    SAVERS[trained_from](HISTORY, old := tmp_path / f"old.{trained_from}")
    dataset = read_dataset(old, "old", options := ReadOptions(categorical=["zone"]))
    some = HISTORY.iloc[[7, 3], ::-1].drop(columns="label").assign(remark="seen")
    SAVERS[scored_from](some.rename(columns=str.upper), new := tmp_path / f"new.{scored_from}")
    rows = read_new_rows(new, dataset, options)
    np.testing.assert_array_equal(rows.X, dataset.X[[7, 3]])
    assert rows.ids["id"].tolist() == ["007", "003"]


def test_one_row_with_gaps_and_unseen_categories(history, file):
    rows = read_new_rows(file("amount,channel,zone,abroad\n,phone,7.0,\n"), history, PLAIN)
    np.testing.assert_array_equal(rows.X, [[np.nan, 3, 1, np.nan]])
    assert rows.notes == ("categories unseen in training: channel (1 row)",)


def test_no_column_is_guessed_anew(history):
    new = pd.DataFrame({"amount": range(20), "channel": " WEB", "zone": range(20), "abroad": 1})
    X = read_new_rows(new, history, PLAIN).X  # columns that count up would be ids in training
    assert X[:, 0].tolist() == list(range(20))
    assert set(X[:, 1]) == {2}
    assert X[[2, 7, 10, 11], 2].tolist() == [0, 1, 2, 3]


def test_a_table_of_words_needs_no_header_option(file):
    old = file("colour,size,label\nred,big,1\n" + "blue,small,0\nred,small,0\n" * 3, "old.csv")
    new = file("size,colour\nbig,blue\nsmall,red\n")
    assert read_new_rows(new, read_dataset(old, "", PLAIN), PLAIN).X.tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize(("earlier", "value"), [("1,234.5", 1234), ("12.5", 1234)])
def test_an_ambiguous_number_follows_the_training_file(earlier, value, file):
    old = file(f'a,b,label\n"{earlier}",1,1\n2,5,0\n3,2,0\n', "old.csv")
    new = file('a,b\n"1,234",1\n')
    assert read_new_rows(new, read_dataset(old, "", PLAIN), PLAIN).X[0, 0] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("amount,zone\n1,2\n", "lacks 2 columns that the detector was fitted on: channel, abroad"),
        ("amount,channel,zone,abroad\nhigh,web,2,1\n", "line 2 has 'high' in 'Amount'"),
        ("amount,channel,zone,abroad\n2024-01-31,web,2,1\n", "held numbers in training"),
        ("amount,channel,zone,abroad\ninf,web,2,1\n", "line 2 has an infinite value"),
        ("amount,channel,zone,abroad\n5%,web,2,1\n6%,web,2,1\n", "is in %, and was in no unit"),
        ("amount,AMOUNT,channel,zone,abroad\n1,2,web,2,1\n", "more than one column called"),
        ("1,2\n3,4\n", "has 2 columns, and the detector was fitted on 4"),
    ],
)
def test_what_cannot_be_read_alike_is_named(text, message, history, file):
    with pytest.raises(UserError, match=message):
        read_new_rows(file(text), history, PLAIN)


def test_another_unit_is_refused(file):
    old = read_dataset(file("w,b,label\n5 kg,1,1\n6 kg,3,0\n4 kg,2,0\n", "old.csv"), "", PLAIN)
    assert read_new_rows(file("w,b\n7,1\n"), old, PLAIN).X.tolist() == [[7, 1]]
    with pytest.raises(UserError, match="is in g, and was in kg"):
        read_new_rows(file("w,b\n700 g,1\n800 g,1\n"), old, PLAIN)


def test_rows_without_names_are_matched_by_position(file):
    old = read_dataset(file("1,5,8\n0,6,9\n0,4,7\n", "old.csv"), "", ReadOptions(label="1"))
    for new in (file("3,4\n5,6\n"), file("0,3,4\n0,5,6\n", "b.csv"), [[3, 4], [5, 6]]):
        assert read_new_rows(new, old, PLAIN).X.tolist() == [[3, 4], [5, 6]]


def test_lists_keep_their_length():
    frame = pd.DataFrame({"v": [[1, 2], [3, 5], [4, 4]], "label": [1, 0, 0]})
    old = dataset_from_frame(frame, "", PLAIN)
    assert read_new_rows(frame[1:], old, PLAIN).X.tolist() == [[3, 5], [4, 4]]
    with pytest.raises(UserError, match="lists of 2 numbers"):
        read_new_rows(pd.DataFrame({"v": [[1, 2, 3]]}), old, PLAIN)


def test_without_labels_only_a_certain_label_is_left_out(file):
    def features(text, **options):
        return read_unlabelled(file(text), "", ReadOptions(**options)).feature_names

    assert features("a,label\n1.5,0\n2.5,\n3.5,0\n") == ("a",)
    assert features("x,y\n1.5,0.25\n2.5,0.5\n3.5,0.75\n") == ("x", "y")
    assert features("1,7\n2,8\n4,3\n") == ("column 1", "column 2")
    assert features("a,class\n1,first\n2,second\n", keep="class") == ("a", "class")
    for text in ("a,class\n1,first\n2,second\n", "1.5,0\n2.5,1\n3.5,0\n"):
        with pytest.raises(UserError, match="could be a label"):
            features(text)


def test_no_column_is_shifted_by_an_id_or_a_label(history, file):
    with pytest.raises(UserError, match="matched by position"):
        read_new_rows(HISTORY.drop(columns="id").to_numpy(), history, PLAIN)
    old = read_dataset(file("5,8,1\n6,9,0\n4,7,0\n", "old.csv"), "", PLAIN)
    assert read_new_rows(file("id,a,b\n1,3,4\n"), old, PLAIN).X.tolist() == [[3, 4]]


def test_a_number_that_may_mean_something_else_than_in_training_is_refused(file):
    old = file("a\tb\tlabel\n1.292,00\t1\t1\n2,50\t5\t0\n3,75\t2\t0\n", "old.tsv")
    with pytest.raises(UserError, match="decimal="):
        read_new_rows(file("a\tb\n1.250\t1\n"), read_dataset(old, "", PLAIN), PLAIN)


def test_one_row_has_the_unit_and_date_format_of_training(file):
    text = "a,day,label\n$1,25/03/2024,1\n$2,03/04/2024,0\n$4,04/03/2024,0\n"
    old = read_dataset(file(text, "old.csv"), "", ReadOptions(keep=["day"]))
    assert read_new_rows(file("a,day\n$2,03/04/2024\n"), old, PLAIN).X.tolist() == [[*old.X[1]]]


def test_declared_categories_survive_a_change_of_format(file):
    path = file("zip,flag,kind,label\n01067,True,Web,1\n20095,False,shop,0\n01067,False,Web,0\n")
    old = read_dataset(path, "", ReadOptions(categorical=["zip", "flag", "kind"]))
    new = pd.read_csv(path).assign(kind=["WEB", "shop", "web"])
    np.testing.assert_array_equal(read_new_rows(new, old, PLAIN).X, old.X)


@pytest.mark.parametrize("footer", ["", 'Total,,"$5,195.24"', "Average,,26", "Made on Monday,,"])
def test_rows_keep_their_places_and_a_footer_is_no_row(footer, file):
    rows = "Export\nid,a,b\nP0,,\nP1,2,3\n,,\nP3,4,1\nP4,7,2\nP5,1,8\nP6,,\n"
    path = file(f"{rows}{footer}\n,,\n")
    expected = pd.read_csv(path, skiprows=1, nrows=7)[["a", "b"]]
    np.testing.assert_array_equal((own := read_unlabelled(path, "", PLAIN)).X, expected)
    np.testing.assert_array_equal((new := read_new_rows(path, own, PLAIN)).X, expected)
    assert "read 1 empty line as gaps in every column" in new.notes


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize("between", ["\n\n", "\r\r\n", "\r\r", "\n  \n", "\n# next batch\n"])
def test_blank_lines_and_comments_are_no_rows(separator, between, file):
    expected = np.arange(36).reshape(9, 4) ** 2 / 4
    path = file(between.join(separator.join(map(str, row)) for row in ["abcd", *expected]))
    np.testing.assert_array_equal((own := read_unlabelled(path, "", PLAIN)).X, expected)
    np.testing.assert_array_equal(read_new_rows(path, own, PLAIN).X, expected)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_row_of_empty_cells_is_told_from_a_blank_line_below_a_value_of_two_lines(end, file):
    path = file('a,b\n1.5,"x\ny"\n\n,\n2.5,z\n\n0.5,z\n'.replace("\n", end))
    X = read_unlabelled(path, "", ReadOptions(drop=["b"])).X
    np.testing.assert_array_equal(X.ravel(), [1.5, np.nan, 2.5, 0.5])


def test_in_a_single_column_a_blank_line_is_a_gap_and_a_comment_is_none(file):
    X = read_unlabelled(file("a\n1.5\n\n2.5\n# later, by hand\n0.5\n"), "", PLAIN).X
    np.testing.assert_array_equal(X.ravel(), [1.5, np.nan, 2.5, 0.5])
