"""A table as people really save it reads exactly as the clean one does."""

import bz2
import csv
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest

from runner.config.cards import ReadOptions
from runner.data.files import read_dataset


def below_header(text, line):
    return text.replace("\n", f"\n{line}\n", 1)


SAVED = {
    "clean": {},
    "semicolons": {"sep": ";"},
    "decimal commas": {"sep": ";", "decimal": ","},
    "quoted decimal commas": {"decimal": ","},
    "tabs": {"sep": "\t"},
    "tabs and decimal commas": {"sep": "\t", "decimal": ","},
    "bars": {"sep": "|"},
    "spaces": {"sep": " "},
    "spaces and decimal commas, no header": {"sep": " ", "decimal": ",", "header": False},
    "CRLF": {"lineterminator": "\r\n"},
    "CR": {"lineterminator": "\r"},
    "all quoted": {"quoting": csv.QUOTE_ALL},
    "no header": {"header": False},
    "no header, decimal commas": {"header": False, "sep": ";", "decimal": ","},
    "numbered header": {"header": [0, 1, 2, 3]},
    "pandas index": {"index": True},
    "pandas index, no header": {"index": True, "header": False},
    "R row names": {"index": True, "index_label": False, "sep": " "},
    "exponents": {"float_format": "%.18e"},
}
EDITED = {
    "title": lambda text: f"Payments, first quarter\n\n{text}",
    "padded title": lambda text: f"Payments,,,\n,,,\n{text}",
    "padded date": lambda text: f"2024-01-01,,,\n{text}",
    "long preamble": lambda text: "".join(f"setting {at},on\n" for at in range(30)) + text,
    "export details": lambda text: f"Exported by,Ann\nRows,24\n\n{text}",
    "padded export details": lambda text: f"Rows,24,,\nFrom,2024-01-01,2024-02-01,\n{text}",
    "title and no header": lambda text: "Payments,,,\n" + text.split("\n", 1)[1],
    "group names": lambda text: f"Payment,Customer,Customer,Truth\n{text}",
    "units": lambda text: below_header(text, "EUR,,per day,"),
    "no units": lambda text: below_header(text, "-,-,-,-"),
    "blank rows": lambda text: below_header(text, "\n  \n,,,") + ",,,\n\n",
    "sep line": lambda text: "sep=:\n" + text.replace(",", ":"),
    "comment header": lambda text: f"# {text}",
    "stray spaces": lambda text: text.replace(",", " , ").replace("\n", " \n"),
    "aligned": lambda text: "  " + text.replace(",", "   ").replace("\n", "\n  "),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "trailing separators in data": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
    "capitals": lambda text: text.replace("label", " LABEL "),
    "no last line end": str.rstrip,
    "total": lambda text: f"{text}Total,,96,4\n",
    "footer": lambda text: f"{text}\nSource: our own records\n(24 rows)\n",
    "padded footer": lambda text: f"{text},,,\nConfidential,,,\n",
    "code fence": lambda text: f"```csv\n{text}```\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms(form, frame, read, assert_is_frame):
    assert_is_frame(read(frame.to_csv(**{"index": False, "lineterminator": "\n"} | SAVED[form])))


@pytest.mark.parametrize("form", EDITED)
def test_edited_forms(form, frame, read, assert_is_frame):
    assert_is_frame(read(EDITED[form](frame.to_csv(index=False, lineterminator="\n"))))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_encodings(encoding, frame, read, assert_is_frame):
    dataset = read(frame.rename(columns={"amount": "Größe"}).to_csv(index=False).encode(encoding))
    assert_is_frame(dataset)
    assert dataset.feature_names == ("Größe", "city", "visits")


@pytest.mark.parametrize("word", ["Voë Nîmä-Veçmônî", "°C µm", "東京", "Łódź", "Москва", "−€"])
def test_utf8_is_never_taken_for_a_code_page(word, read):
    dataset = read("a,label\n" + f"1.5,{word}\n2.5,ok\n3.5,ok\n" * 10, outlier=word)
    assert dataset.y.sum() == 10


@pytest.mark.parametrize(("word", "encoding"), [("Łódź", "cp1250"), ("Москва", "cp1251")])
def test_other_code_pages(word, encoding, read):
    content = (f"{word},label\n" + "1.5,0\n2.5,0\n3.5,1\n").encode(encoding)
    assert read(content, encoding=encoding).feature_names == (word,)
    guessed = read(content)
    assert guessed.X.ravel().tolist() == [1.5, 2.5, 3.5]
    assert "encoding=" in guessed.notes[0]


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(suffix, packer, frame, read, refusal, assert_is_frame):
    packed = packer.compress(frame.to_csv(index=False).encode())
    assert_is_frame(read(packed, f"data.CSV.{suffix}"))
    assert "cut off" in refusal(packed[:-20], f"data.csv.{suffix}")


def test_floats_are_exact(read):
    random = np.random.default_rng(1)
    X = random.normal(size=(500, 3)) * 10.0 ** random.integers(-300, 300, size=(500, 3))
    lines = [f"{a!r},{b!r},{c!r},{int(at % 9 == 0)}" for at, (a, b, c) in enumerate(X.tolist())]
    np.testing.assert_array_equal(read("\n".join(lines)).X, X)


def test_skipped_lines_are_noted(frame, read):
    notes = read(f"Title\n{frame.to_csv(index=False)}Total,,96,4\n").notes
    assert notes[:2] == ("skipped 1 line above the data", "skipped 1 line below the data")


@pytest.mark.parametrize("header", ["", "a,b,label\n", "a,b,outlier\n"])
@pytest.mark.parametrize("first", ["1.5,2.5,outlier", "?,?,outlier", ",,outlier", "0,1,outlier"])
def test_an_odd_first_row_is_still_data(header, first, read):
    dataset = read(f"{header}{first}\n" + "3.5,1.5,normal\n" * 5)
    assert dataset.y.tolist() == [True] + [False] * 5


def test_a_stray_word_does_not_make_the_first_row_a_header(refusal):
    content = "oops,2.5,outlier\n" + "3.5,1.5,normal\n" * 5
    assert "header=true or header=false" in refusal(content)
    assert "line 1 has 'oops'" in refusal(content, header=False)


def test_a_header_may_share_a_word_with_the_labels(read):
    dataset = read("a,b,outlier\n" + "1.5,1,inlier\n2.5,2,inlier\n9.5,1,outlier\n" * 3)
    assert (dataset.feature_names, len(dataset.y)) == (("a", "b"), 9)


@pytest.mark.parametrize("header", ["", "colour,shape,class\n"])
def test_a_table_of_words_alone(header, read):
    dataset = read(header + "red,box,no\nblue,ball,no\nred,ball,yes\n" * 3)
    assert dataset.X.tolist() == [[1, 1], [0, 0], [1, 0]] * 3


@pytest.mark.parametrize("separator", ["\t", ",", " , ", " | "])
@pytest.mark.parametrize("header", ["", "when,size,y\n"])
def test_spaces_within_values_separate_nothing(separator, header, read):
    rows = "".join(f"2024-01-0{at} 10:00,{at}.5 kg,{int(at == 1)}\n" for at in (1, 2, 3))
    assert read((header + rows).replace(",", separator)).X.tolist() == [[1.5], [2.5], [3.5]]


def test_numbers_as_column_names(read):
    rows = "1.5,2.5,0\n1.5,3.5,0\n7.5,2.5,1\n"
    assert read(f"400,410,class\n{rows}").feature_names == ("400", "410")
    assert read(f"400,410,420\n{rows}", header=True).X.shape == (3, 2)


def test_a_first_row_that_counts_may_be_a_rare_class(read, refusal):
    content = "0,1,2\n" + "5,3,0\n4,4,0\n9,9,1\n"
    assert "header=false" in refusal(content, inlier=0)
    assert read(content, inlier=0, header=False).y.tolist() == [True, False, False, True]


def test_values_may_hold_separators_and_line_breaks(read):
    dataset = read("a,kind,y\n" + '1.5, "x, y;\nz",0\n2.5,w;v,0\n3.5,w;v,1\n' * 3)
    assert dataset.X[:3].tolist() == [[1.5, 1], [2.5, 0], [3.5, 0]]


ROWS = "a,b,label\n" + "1.5,2.5,0\n" * 4 + "9.5,9.5,1\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n \n,,\n", "empty"),
        ("a,b,label\n", "no rows"),
        ("k a b y\n" + "u 1.5 2 no\nv 3.5 2 yes\n" * 3 + "w  error yes", "line 8 has 3 values"),
        (ROWS + "1.5,2.", "line 7 has 2 values"),
        ("a,b,label\n" + "New York,2.5,0\n" * 4 + "New York,2.", "line 6 has 2 values"),
        ("a,label\n75,5,0\n12,25,0\n40,5,1\n", "header has 2 names, but the rows have 3"),
        ("a,b,c,y\n" + "1,5,2,5,3,5,0\n" * 3, "header has 4 names, but the rows have 7"),
        (ROWS + "1.5,2.5,", "missing in 1 row, first in line 7"),
        (ROWS + "1,5,2.5,0\n1.5,2.5,0\n", "line 7 has 4 values"),
        (ROWS + "Part two\n1.5,2.5,0\n", "line 7 has 1 value"),
        (ROWS + '1.5,2.5,"0\n1.5,2.5,0\n', "line 7 has a quote that is never closed"),
        ("label\n0\n0\n1\n", "only one column"),
        (bytes(range(256)) * 4, "encoding="),
    ],
)
def test_broken_files(content, cause, refusal):
    assert cause in refusal(content)


def test_wrong_encodings(refusal):
    assert "encoding=klingon is unknown" in refusal(ROWS, encoding="klingon")
    assert "not utf-8 text" in refusal(f"é{ROWS}".encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("last", ["", "13.5,27,2\n", "13.5,27,\n", "Total,27,2\n", "Mean,5,0.4\n"])
def test_a_repeated_header_and_totals_are_no_data(read, last):
    dataset = read(f"a,b,label\n1,8,0\n4.5,5,0\na,b,label\n3,7,1\n2,6,0\n3,1,1\n{last}")
    assert dataset.X.tolist() == [[1, 8], [4.5, 5], [3, 7], [2, 6], [3, 1]]


def test_a_total_with_a_label_needs_a_decision(refusal):
    assert "line 7 holds the sums" in refusal(ROWS + "15.5,19.5,1\n")


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
def test_comments(separator, read):
    rows = "1.5 2.5 0\n#\n## two more words\n3.5 4.5 0\n#next\n5.5 6.5 1\n".replace(" ", separator)
    comments = "".join(f"# setting {at} of many\n" for at in range(300))
    header = "# a b label\n".replace(" ", separator).replace(f"#{separator}", "# ")
    dataset = read(f"{comments}{header}{rows}  # more\n# the end\n")
    assert not dataset.notes
    assert (dataset.feature_names, dataset.X[:, 0].tolist()) == (("a", "b"), [1.5, 3.5, 5.5])
    assert read(comments + rows).X.shape == (3, 2)


def test_a_row_may_start_with_a_hash(read, refusal):
    content = "colour,a,y\n" + "#f00,1.5,0\n# 2,2.5,0\n#f00,3.5,1\n"
    assert len(read(content).y) == 3
    assert "line 5 has 2 values" in refusal(content + "#f00,4.")


def test_a_very_long_cell(read):
    assert len(read(f'a,note,y\n1,"{"x, " * 700_000}",0\n2,b,0\n3,b,1\n', drop="note").y) == 3


def test_lines_are_counted_through_line_breaks_in_values(refusal):
    content = 'a,note,y\n1,"x\n# y\nz",0\n\n2,b,0\n3,b,1\noops,b,0\n4,b,0\n'
    assert "line 8 has 'oops'" in refusal(content)


PROSE = [
    'She said "no", twice;  then\tleft',
    "# Title\r\n\r\n1, 2, 3\n# a,b\n" + "one, two\n" * 40 + "end",
    "# 1 fan",
    "#tag 1 2 3 | x",
    '"Quoted" at the start',
    "None of it is NA",
    "Total",
]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "columns", [["body", "label"], ["label", "body"], ["tag", "body", "label"]]
)
def test_prose_comes_back_as_written(separator, columns, write):
    table = pd.DataFrame({"body": PROSE * 2, "tag": "# x", "label": [0] * 13 + [1]})
    path = write(table[columns].to_csv(index=False, sep=separator))
    dataset = read_dataset(path, "data", ReadOptions(), set_aside=["body"])
    assert dataset.set_aside["body"].tolist() == PROSE * 2


def test_numbers_in_prose_do_not_choose_the_separator(read):
    assert len(read("class\tnote\n" + "no\tcall 1, 2, 3\nno\tto 4, 5, 6\nyes\tto 4, 5, 6\n").y) == 3


def test_a_stray_quote_swallows_no_rows(write, refusal):
    bodies = ['"Come home', "soon", 'a "fine" day', '"Yes" she said']
    content = "label\tbody\n" + "".join(f"{at // 3}\t{body}\n" for at, body in enumerate(bodies))
    dataset = read_dataset(write(content), "data", ReadOptions(), set_aside=["body"])
    assert dataset.set_aside["body"].tolist() == bodies
    assert "line 2 has a quote that is never closed" in refusal(content.replace("\t", ","))


def test_prose_that_ends_in_a_number_is_not_space_separated(write):
    rows = "".join(f"meeting at noon {at},{at // 9}\n" for at in range(10))
    dataset = read_dataset(write("body,label\n" + rows), "data", ReadOptions(), set_aside=["body"])
    assert (dataset.set_aside["body"][3], dataset.y.sum()) == ("meeting at noon 3", 1)
