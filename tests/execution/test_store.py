import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from runner.errors import UserError
from runner.execution.store import Scores, Store, Timing, key_of

KEY = key_of("a fit")
SCORES = Scores(np.arange(5.0), np.arange(3.0), Timing(1.5, 0.25), ("UserWarning: careful",))
INPUTS = {"file:weights.json": ["absent"]}


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    store.put_scores(KEY, SCORES, INPUTS)
    return store


def is_whole(entry):
    def plain(scores, inputs):
        return scores.train.tolist(), scores.test.tolist(), scores.timing, scores.warnings, inputs

    return plain(*entry) == plain(SCORES, INPUTS)


def test_an_entry_of_format_1_is_neither_served_nor_touched(tmp_path, monkeypatch):
    store = Store(tmp_path)
    with monkeypatch.context() as earlier:
        earlier.setattr("runner.execution.store.FORMAT_VERSION", 1)
        store.put(KEY, {"train": np.ones(5), "timing": np.frombuffer(b"{}", dtype=np.uint8)})
        old = store.path(KEY)
    content = old.read_bytes()
    assert store.get_scores(KEY) is None
    store.put_scores(KEY, SCORES, INPUTS)
    assert is_whole(store.get_scores(KEY))
    assert old.read_bytes() == content


def test_no_damage_gives_other_scores(store):
    assert is_whole(store.get_scores(KEY))
    whole = store.path(KEY).read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            store.path(KEY).write_bytes(damaged)
            assert (scores := store.get_scores(KEY)) is None or is_whole(scores)


def test_an_entry_under_another_key_is_not_served(store):
    other = store.path(key_of("another"))
    other.parent.mkdir(exist_ok=True)
    store.path(KEY).rename(other)
    assert store.get_scores(key_of("another")) is None


def test_nothing_is_unpickled(store, tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "unpickled"), "w")

    store.path(KEY).write_bytes(pickle.dumps(Marker()))
    assert store.get_scores(KEY) is None
    np.savez(store.path(KEY), train=np.array([Marker()]))
    assert store.get_scores(KEY) is None
    assert not (tmp_path / "unpickled").exists()


def test_readers_never_see_half_an_entry(store):
    def write_and_read(_):
        store.put_scores(KEY, SCORES, INPUTS)
        return is_whole(store.get_scores(KEY))

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(write_and_read, range(100)))


def test_a_full_disk_leaves_the_store_whole(store, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(UserError, match=r"score store .* No space left"):
        store.put_scores(KEY, SCORES, INPUTS)
    assert list(store.path(KEY).parent.iterdir()) == [store.path(KEY)]
    assert is_whole(store.get_scores(KEY))


def test_only_old_drafts_are_cleared_and_only_once_a_day(store):
    folder = store.path("ab" * 32).parent
    folder.mkdir(exist_ok=True)
    old, recent, foreign = (folder / f"{'ab' * 32}.{end}.tmp" for end in ("0" * 32, "1" * 32, "my"))
    for is_cleared in (True, False):
        for path in (old, recent, foreign):
            path.touch()
        for path in (old, foreign, *store.folder.rglob("*.npz")):
            os.utime(path, (0, 0))
        before = set(store.folder.rglob("*"))
        store.clear_abandoned_drafts()
        assert before - set(store.folder.rglob("*")) == ({old} if is_cleared else set())
