import pytest


def table(*values, labels="0001"):
    rows = [f"{value},{labels[at % len(labels)]}" for at, value in enumerate(values * 4)]
    return "\n".join(["kind,label", *rows])


@pytest.mark.parametrize(
    "spelling", ["BERN", "bern", "Bern.", "\uff22\uff45\uff52\uff4e"], ids=ascii
)
def test_a_stray_spelling_is_no_category_of_its_own(read, frame, assert_is_frame, spelling):
    frame.loc[1, "city"] = spelling
    dataset = read(frame.to_csv(index=False))
    assert_is_frame(dataset)
    [note] = [note for note in dataset.notes if "count as one in 'city'" in note]
    assert f"'{spelling}'" in note


def test_letter_case_does_not_change_the_order_of_categories(read):
    assert read(table("Web", "app", "shop")).X[:3, 0].tolist() == [2, 0, 1]


def test_yes_and_no_are_words_however_short(read):
    assert read(table("Y", "y", "N", "n")).X[:4, 0].tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("codes", [("MA", "mA"), ("B", "b"), ("AABB", "AaBb")])
def test_codes_that_differ_in_letter_case_need_a_decision(read, refusal, codes):
    message = refusal(table(*codes))
    assert f"'{codes[0]}' and '{codes[1]}'" in message
    assert "categorical=kind" in message
    assert read(table(*codes), categorical=["kind"]).X[:2, 0].tolist() == [0, 1]


def test_a_label_with_a_full_stop_is_the_same_label(read):
    labels = ["low", "low.", "high", "low", "low", "high."]
    dataset = read(table("shop", "web", "app", "app", labels=labels), outlier=["high"])
    assert dataset.y[:6].tolist() == [False, False, True, False, False, True]
