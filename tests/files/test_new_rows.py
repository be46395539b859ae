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
    unseen = "categories unseen in training: channel (1 row)"
    assert rows.notes == (unseen, "empty in every row: Amount, abroad")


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
    assert features("1,7\n2,8\n4,3\n", decimal=".") == ("column 1", "column 2")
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


FRACTIONS = np.random.default_rng(0).normal(50, 9, size=(30, 3)).round(4)


@pytest.mark.parametrize("names", [[2021, 2022, 2023], [0, 1, 2], [2, 0, 1], [400, 410, 430]])
def test_columns_that_are_named_by_numbers_are_matched_by_name(names, file):
    frame = pd.DataFrame(FRACTIONS, columns=names)
    own, moved = read_unlabelled(frame, "", PLAIN), frame[sorted(names)[::-1]]
    for rows in (moved, frame[sorted(names)], FRACTIONS, FRACTIONS.astype(object)):
        np.testing.assert_array_equal(read_new_rows(rows, own, PLAIN).X, FRACTIONS)
    if names != [0, 1, 2]:
        saved = file(moved.to_csv(index=False))
        np.testing.assert_array_equal(read_new_rows(saved, own, PLAIN).X, FRACTIONS)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_the_header_that_pandas_gives_an_array_is_no_row(width, file):
    path = file(pd.DataFrame(FRACTIONS[:, :width]).to_csv())
    np.testing.assert_array_equal(read_unlabelled(path, "", PLAIN).X, FRACTIONS[:, :width])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({0: FRACTIONS[:, 0]}),
        pd.DataFrame(FRACTIONS[:, :2]),
        pd.DataFrame(FRACTIONS, columns=[400, 410, 430]),
        pd.DataFrame({"region": ["n", "s"] * 15, 2022: [3, 9] * 15, 2023: [7, 1, 4] * 10}),
    ],
)
def test_numbers_that_may_be_a_header_are_asked_about(frame, file):
    with pytest.raises(UserError, match="header=true"):
        read_unlabelled(path := file(frame.to_csv(index=False)), "", PLAIN)
    assert len(read_unlabelled(path, "", ReadOptions(header=True)).X) == 30
    assert len(read_unlabelled(path, "", ReadOptions(header=False)).X) == 31


def test_one_column_with_decimal_commas_is_not_split(file):
    frame = pd.DataFrame({"Betrag": FRACTIONS[:, 0]})
    with pytest.raises(UserError, match="decimal="):
        read_unlabelled(path := file(frame.to_csv(sep=";", decimal=",", index=False)), "", PLAIN)
    np.testing.assert_array_equal(read_unlabelled(path, "", ReadOptions(decimal=",")).X, frame)
    assert read_unlabelled(path, "", ReadOptions(decimal=".")).X.shape == (30, 2)


def test_one_column_with_doubled_line_ends_has_no_gaps(file):
    frame = pd.DataFrame({"a": FRACTIONS[:, 0]})
    path = file(frame.to_csv(index=False, lineterminator="\r\r\n"))
    np.testing.assert_array_equal(read_unlabelled(path, "", PLAIN).X, frame)


def payments():
    rows = [f"P{n},{['web', 'shop'][n % 2]},{a},{b}\n" for n, (a, b, _) in enumerate(FRACTIONS)]
    return "id,channel,amount,ratio\n", "".join(rows)


@pytest.mark.parametrize("row", ["P99,web,,#DIV/0!", "P99,,pending,", "x,web,pending,"])
def test_a_faulty_first_or_last_row_is_no_remark(row, file):
    header, rows = payments()
    for text in (f"{header}{row}\n{rows}", f"{header}{rows}{row}\n"):
        with pytest.raises(UserError, match="unlike the numbers"):
            read_unlabelled(file(text), "", PLAIN)


@pytest.mark.parametrize("name", ["", "Total amount"])
def test_a_lone_sum_below_a_column_is_no_row(name, file):
    text = "".join(payments())
    for factor, rows in ((1, 30), (0.9, 31)):
        path = file(f"{text}{name},,{factor * FRACTIONS[:, 0].sum():.2f},\n")
        assert len(read_unlabelled(path, "", PLAIN).X) == rows


@pytest.mark.parametrize("above", [[], ["good,O1,3,4,", "poor,O2,5,6,", "3 stars,O3,1,2,"]])
@pytest.mark.parametrize("last", ["average,O4,4000,7,", "Total,O4,4000,7,late"])
def test_a_last_row_may_hold_a_word_such_as_average(above, last, file):
    old = read_unlabelled(file("rating,a,b\ngood,3,4\npoor,5,6\naverage,1,3\n"), "", PLAIN)
    new = read_new_rows(file("\n".join(["rating,order_id,a,b,note", *above, last])), old, PLAIN)
    assert new.X[:, 1].tolist() == [*[3, 5, 1][: len(above)], 4000]


def test_a_last_line_with_such_a_word_and_a_gap_needs_a_decision(file):
    with pytest.raises(UserError, match="line 4 starts with 'average', and lacks some values"):
        read_unlabelled(file("rating,a,b\ngood,3,4\npoor,5,6\naverage,9,\n"), "", PLAIN)


@pytest.mark.parametrize("last", ["O4,9,12,", "Dave,9,12,", "4,9,12,", "Sumner,9,12,"])
def test_a_last_row_that_happens_to_hold_the_sums_is_not_dropped(last, file):
    rows = "id,a,b,note\n1,3,4,\n2,5,6,\n1,1,2,\n"
    with pytest.raises(UserError, match="line 5 holds the sums"):
        read_unlabelled(file(rows + last), "", PLAIN)
    for total in ("Total,9,12,", ",9,12,"):
        assert len(read_unlabelled(file(rows + total), "", PLAIN).X) == 3


@pytest.mark.parametrize("width", [1, 3])
def test_a_saved_index_is_no_feature_of_a_detector_that_was_fitted_on_an_array(width, file):
    X = FRACTIONS[:, :width]
    path = file(pd.DataFrame(X, columns=[*"abc"[:width]]).to_csv())
    new = read_new_rows(path, read_unlabelled(X, "", PLAIN), PLAIN)
    np.testing.assert_array_equal(new.X, X)
    assert new.ids.iloc[:, 0].tolist() == [str(n) for n in range(30)]


def test_a_record_array_is_refused():
    with pytest.raises(UserError, match="record array"):
        read_unlabelled(HISTORY.to_records(), "", PLAIN)


def test_tabs_pad_a_blank_line_or_a_comment_between_spaces(file):
    path = file("0.1 1.2\n0.5 2.2\n\t# note\n0.7 0.2\n\t\n1.5 3.1\n")
    assert read_unlabelled(path, "", PLAIN).X[:, 0].tolist() == [0.1, 0.5, 0.7, 1.5]


def test_whole_numbers_below_a_header_are_a_row(file):
    path = file(",a,b\nx,1,2\n" + "".join(f"x{a},{a},{b}\n" for a, b, _ in FRACTIONS))
    assert read_unlabelled(path, "", ReadOptions(header=True)).X[0].tolist() == [1, 2]
