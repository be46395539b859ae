"""Numbers, gaps, categories, dates and ids."""

import numpy as np
import pytest

NAN = np.nan


def table(cells, name="v", separator=";"):
    """Put a column under test between a plain one and the label."""
    rows = [("a", name, "label")]
    rows += [(at % 3, f'"{cell}"', int(at == 0)) for at, cell in enumerate(cells)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,234"], [1234.5, 12, 1234]),
        (["1.234,5", "12", "1.234"], [1234.5, 12, 1234]),
        (["1\xa0234,5", "1 234", "0,5"], [1234.5, 1234, 0.5]),
        (["1'234.5", "1,234,567", "12,34,567"], [1234.5, 1234567, 1234567]),
        (["0.125", "1.234", "2.500"], [0.125, 1.234, 2.5]),
        (["12.5%", "3 %", "-1%"], [12.5, 3, -1]),
        (["$1,200.50", "-$3", "($4.25)"], [1200.5, -3, -4.25]),
        (["12,5 €", "3 €", "4,25 €-"], [12.5, 3, -4.25]),
        (["1.5 kg", "2kg", "3 kg"], [1.5, 2, 3]),
        (["−1.5", "+2", "\uff13"], [-1.5, 2, 3]),
        (["1,5E-3", ",5", "2"], [0.0015, 0.5, 2]),
        (["TRUE", "false", ""], [1, 0, NAN]),
        (["1.5", "", "NA", "n/a", "?", "null", "-", "#N/A", "None"], [1.5] + [NAN] * 8),
    ],
)
def test_notations(cells, values, read):
    dataset = read(table(cells))
    np.testing.assert_array_equal(dataset.X[:, 1], values)
    assert dataset.categorical == ()


@pytest.mark.parametrize(
    ("cell", "separator", "point", "comma"),
    [("1,234", ",", 1234, 1.234), ("1,234", ";", 1234, 1.234), ("1.234", ";", 1.234, 1234)],
)
def test_an_ambiguous_number_needs_the_decimal_mark(cell, separator, point, comma, read, refusal):
    content = table(["7", cell, "8"], separator=separator)
    message = refusal(content)
    assert f"line 3 has '{cell}' in 'v'" in message
    assert "decimal=" in message
    assert read(content, decimal=".").X[1, 1] == point
    assert read(content, decimal=",").X[1, 1] == comma


def test_other_columns_settle_the_decimal_mark(read, refusal):
    assert read("a;b;y\n0,5;1.234;0\n1,5;7;0\n2;8;1\n").X[0].tolist() == [0.5, 1234]
    assert read("a;b;y\n0.5;1.234;0\n1.5;7;0\n2;8;1\n").X[0].tolist() == [0.5, 1.234]
    assert read("a,y\n1.234,0\n7,0\n8,1\n").X[0, 0] == 1.234
    assert "decimal=" in refusal('a,b,y\n"1,2",1.234,0\n"2,3",7,0\n"1,3",8,1\n')


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        (["1.5", "2.5", "oops", "3.5"], "line 4 has 'oops'"),
        (["oops", "2.5", "1.5", "3.5"], "line 2 has 'oops'"),
        (["1", "0", "#DIV/0!", "1"], "line 4 has '#DIV/0!'"),
        (["1.5", "2,5", "3.5", "4.5"], "line 3 has '2,5'"),
        (["1 kg", "500 g", "2 kg", "3 kg"], "line 3 has '500 g'"),
        (["5%", "0.07", "9%", "3%"], "line 3 has '0.07'"),
        (["1.5", "2.5", "3.5"] + ["unknown"] * 9, "line 5 has 'unknown'"),
        (["1.5", "-inf", "3.5"], "line 3 has an infinite value"),
        (["1.5", "1e999", "3.5"], "line 3 has an infinite value"),
    ],
)
def test_a_stray_value_is_named(cells, stray, refusal):
    assert f"{stray} in 'v'" in refusal(table(cells))


def test_options_settle_a_stray_value(read):
    content = table(["10", "2", "oops", "-999", "inf"])
    dataset = read(content, missing=["OOPS", -999, "inf"])
    np.testing.assert_array_equal(dataset.X[:, 1], [10, 2, NAN, NAN, NAN])
    assert dataset.notes == ("3 gaps filled from training rows",)
    assert read(content, categorical=" V").X[:, 1].tolist() == [1, 2, 4, 0, 3]
    assert read(content, drop=2).feature_names == ("a",)


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        (["b", "a ", "", "None", "?", "a"], [1, 0, NAN, 2, NAN, 0]),
        (["3rd", "1st", "3rd", "2nd"], [2, 0, 2, 1]),
        (["10:00-11:00", "11:00-12:00", "10:00-11:00"], [0, 1, 0]),
        (["10-19", "20-29", "10-19"], [0, 1, 0]),
        (["é", "e\u0301", "a"], [1, 1, 0]),
        (["10.10.10.100", "10.10.10.101", "10.10.10.100"], [0, 1, 0]),
    ],
)
def test_categories_are_positions_among_the_sorted_values(cells, codes, read):
    dataset = read(table(cells))
    np.testing.assert_array_equal(dataset.X[:, 1], codes)
    assert dataset.categorical == (1,)


def test_numbers_as_categories_sort_as_numbers(read):
    assert read(table(["10", "2", "10"]), categorical="v").X[:, 1].tolist() == [1, 0, 1]


def test_free_text_is_refused(read, refusal):
    content = table([f"called back about order {at}" for at in range(30)], "note")
    assert "Give text=[note] to embed it, drop=note, or categorical=note" in refusal(content)
    assert read(content, categorical="note").categorical == (1,)


@pytest.mark.parametrize(
    "form",
    ["2024-01-{}", "{}/01/2024", "{}.01.2024", "{} Jan 2024", "2024-01-{}T10:00:00Z", "{}:30 pm"],
)
def test_dates_and_times_are_dropped(form, read):
    dataset = read(table([form.format(day) for day in (11, 12, 13)]))
    assert (dataset.feature_names, dataset.notes) == (("a",), ("dropped as dates or times: v",))


def test_serial_dates_are_known_by_name(read):
    assert read(table([45292, 45299, 45292], "Order Date")).feature_names == ("a",)
    assert len(read(table([45292, 45299, 45292], "sales_to_date")).feature_names) == 2


SCATTERED = [at * 37 % 101 for at in range(20)]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, SCATTERED) for name in ("id", "ID", "row_id", "Unnamed: 0", "UserId")),
        ("Unnamed: 0", [0, 1] * 10),
        ("order_id", [f"A-{at}" for at in range(20)]),
        ("index", [at * 7 % 20 for at in range(20)]),
        ("sample", range(1001, 1021)),
    ],
)
def test_ids_are_dropped(name, cells, read):
    dataset = read(table(cells, name))
    assert (dataset.feature_names, dataset.notes) == (("a",), (f"dropped as row ids: {name}",))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("index", [at / 8 for at in SCATTERED]),
        ("shop_id", [1, 2] * 10),
        ("acid", SCATTERED),
        ("NO", [*SCATTERED[1:], 37]),
        ("id_02", SCATTERED),
        ("column_1", SCATTERED),
        ("constant", [5] * 20),
    ],
)
def test_features_are_not_taken_for_ids(name, cells, read):
    assert read(table(cells, name)).X[:, 1].tolist() == cells


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("index", SCATTERED, SCATTERED),
        ("ID", [2.5, 3.25, 2.5], [2.5, 3.25, 2.5]),
        ("lap", ["1:30", "2:05", "0:59"], [90, 125, 59]),
        ("card", [2**60, 2**60 + 1, 2**60], [2.0**60] * 3),
    ],
)
def test_a_doubtful_column_needs_a_decision(name, cells, values, read, refusal):
    message = refusal(table(cells, name))
    assert f"drop={name}" in message
    assert f"keep={name}" in message
    assert read(table(cells, name), keep=name).X[:, 1].tolist() == values


def test_a_first_column_without_a_name_that_grows_may_be_an_id(read, refusal):
    content = "".join(f"{3 * at},{at % 4}.5,{int(at % 9 == 2)}\n" for at in range(20))
    assert "could be an id" in refusal(content)
    assert read(content, drop=1).feature_names == ("column 2",)


def test_keep_overrules_the_rules(read, refusal):
    assert read(table(range(20), "id"), keep="id").X[:, 1].tolist() == list(range(20))
    days = table(["1970-01-02", "1970-01-01", "1970-01-03"])
    assert read(days, keep="v").X[:, 1].tolist() == [86400, 0, 172800]
    assert "ambiguous" in refusal(table(["01/02/2024", "03/04/2024", "05/06/2024"]), keep="v")


@pytest.mark.parametrize(
    ("name", "cells", "seconds"),
    [
        ("v", ["36:08", "1:30", "", "120:00,5"], [2168, 90, NAN, 7200.5]),
        ("call_duration", ["0:10:00", "1:00:00.25", "2:00:00"], [600, 3600.25, 7200]),
        ("v", ["1 day, 0:00:05", "-1 days +23:59:00", "-0:00:30"], [86405, -60, -30]),
    ],
)
def test_durations_are_seconds(name, cells, seconds, read):
    np.testing.assert_array_equal(read(table(cells, name)).X[:, 1], seconds)


def test_a_column_is_dropped_as_dates_only_if_all_are(read, refusal):
    assert "line 4 has 'pending'" in refusal(table(["2024-01-01", "2024-01-02", "pending"]))
    assert read(table(["1.2.10", "1.2.11", "1.2.10"])).categorical == (1,)


def test_empty_and_repeated_columns(read, refusal):
    content = "a,blank,a,kind,y\n1,,4,u,0\n2,,5,v,0\n3,,6,u,1\n"
    dataset = read(content)
    assert (dataset.feature_names, dataset.categorical) == (("a", "a (2)", "kind"), (2,))
    assert "dropped as empty: blank" in dataset.notes
    assert "more than one column" in refusal(content, drop="a")


def test_a_long_column_is_read_and_checked_to_its_end(read, refusal):
    values = np.random.default_rng(0).normal(size=120_001)
    cells = [*map(repr, values[:-1].tolist()), ""]
    np.testing.assert_array_equal(read(table(cells)).X[:, 1], [*values[:-1], NAN])
    assert "line 120002 has 'oops'" in refusal(table([*cells[:-1], "oops"]))


def test_ids_that_count_up_beyond_exact_floats_are_dropped(read):
    assert read(table(range(10**17, 10**17 + 30), "order_no")).feature_names == ("a",)
