"""Counters, copies and units in disguise, and honest tables like them, through the jobs."""

import numpy as np
import pandas as pd
import pytest

import shatterproof as sp
from shatterproof.core.rows.copies import as_if_drawn
from shatterproof.core.rows.dependence import check_independent, counters
from shatterproof.data.frames import as_features
from shatterproof.data.spelling import keys_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROW = np.arange(400.0)
REPEATED = np.sort(np.r_[ROW[:380], ROW[:380:19]])
COUNTERS = [
    ("n", np.where(ROW == 7, np.nan, ROW)),
    ("n", np.where(ROW % 3 == 0, np.nan, ROW)),
    ("n", np.where(ROW == 7, -1, ROW)),
    ("n", np.r_[ROW[:100], ROW[:300]]),
    ("id", REPEATED),
    ("sample", np.sort(np.r_[ROW[:300], ROW[:300:3]])),
    ("ref", [f"ORD-{k:.0f}" for k in REPEATED]),
    ("row_count", ROW),
    ("total", ROW),
    ("date", pd.Timestamp("2020") + pd.to_timedelta(ROW // 4, "D")),
    ("date", pd.Timestamp("2020") + pd.to_timedelta(ROW // 40, "D")),
    ("d", pd.date_range("2020", periods=100).repeat(4).strftime("%Y%m%d").astype(int)),
    ("x0", (ROW - ROW.mean()) / ROW.std()),
    ("x0", (ROW / 399).astype(np.float32)),
    ("x0", np.where(ROW == 7, np.nan, REPEATED / 7)),
    ("x0", (ROW / 399).round(3)),
    ("x0", (ROW / 399).round(2)),
    ("x0", ((ROW - ROW.mean()) / ROW.std()).round(2)),
]


@pytest.mark.parametrize(("name", "cells"), COUNTERS)
def test_a_counter_in_disguise_is_left_out(name, cells):
    rows = pd.DataFrame({name: cells, "x": np.random.default_rng(0).normal(size=400)})
    result = sp.certify(rows, ROW >= 200, "stump")
    assert result.counters == (name,)
    assert result.risk_upper > 0.45


def test_a_scaled_counter_is_found_in_a_shuffled_part_and_a_grid_is_kept():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"t": ROW / 399, "x": rng.normal(size=400)})
    part = rows.sample(300, random_state=0)
    assert counters(as_features(part), [part["t"].to_numpy() > 0.5]) == ("t",)
    assert counters(as_features({"a": ROW / 7, "b": ROW / 9}), [ROW > 99]) == ()
    assert counters(as_features(rows.assign(t=(ROW + 200) / 10)), [ROW > 99]) == ()
    assert counters(as_features(rows.assign(t=(ROW - 200) / 100)), [ROW > 99]) == ("t",)
    assert counters(as_features(rows), [np.sin(ROW / 40) > 0]) == ()
    assert counters(as_features(rows), [rows["x"].to_numpy() > 0]) == ()
    assert "`independent=True` keeps it" in sp.certify(rows, ROW >= 200, "stump").warnings[0]
    assert sp.certify(rows, ROW >= 200, "stump", independent=True).risk_upper < 0.1


def cases(rng, n=300):
    x, z = rng.normal(size=(2, n)).round(3)
    return pd.DataFrame({"x": x, "z": z, "wrong": rng.integers(2, size=n)})


def in_each_job(rows):
    X, wrong = rows.drop(columns="wrong"), rows["wrong"]
    yield lambda: sp.certify(X, wrong, "stump")
    yield lambda: sp.audit(X, loss=wrong, conditions=0)
    yield lambda: sp.compare(rows, columns=["wrong"])


@pytest.mark.parametrize("kept", [["x"], ["x", "z"], ["age", "band", "kids"]])
@pytest.mark.parametrize("apart", ["part", "file", "uuid", "noise", None])
def test_copies_that_a_column_tells_apart_are_refused(kept, apart):
    rng = np.random.default_rng(0)
    once = cases(rng).assign(
        age=rng.integers(20, 70, 300), band=rng.integers(4, size=300), kids=rng.poisson(1, 300)
    )
    rows = pd.concat([once[[*kept, "wrong"]]] * 3, ignore_index=True)
    told = {
        "part": np.arange(900) // 300,
        "file": np.repeat(["a.csv", "b.csv", "c.csv"], 300),
        "uuid": [None if j % 10 == 0 else f"u{rng.integers(10**12)}" for j in range(900)],
        "noise": rng.random(900),
    }
    if apart == "noise" and "x" not in kept:
        rows["x"] = np.tile(once["x"], 3)
    rows = rows.assign(**({apart: told[apart]} if apart else {})).sample(frac=1, random_state=0)
    for job in in_each_job(rows):
        with pytest.raises(sp.InputError, match=r"sets of 3 copies|has repeats|be pooled"):
            job()


def test_runs_of_one_case_with_outcomes_of_their_own_are_refused():
    rng = np.random.default_rng(0)
    once = cases(rng)
    rows = pd.concat([once.assign(part=j, wrong=rng.integers(2, size=300)) for j in range(3)])
    for job in in_each_job(rows):
        with pytest.raises(sp.InputError, match='but for "part"'):
            job()
    for job in in_each_job(rows.assign(seconds=rng.random(900))):
        with pytest.raises(sp.InputError, match="sets of 3"):
            job()


@pytest.mark.parametrize("shape", [(30, 30), (100, 4), (8, 8)])
def test_a_grid_is_no_set_of_copies(shape):
    a, b = (x.ravel() for x in np.meshgrid(*(np.linspace(0, 1, k) for k in shape)))
    assert sp.certify({"a": a, "b": b}, a > 0.5, "stump").errors == 0


@pytest.mark.parametrize(
    ("name", "form", "shuffled"),
    [
        *((name, "{}", True) for name in ("subj", "USUBJID", "SEQN", "clinic", "video")),
        ("q", "{}", False),
        *(
            ("q", form, True)
            for form in ("subj-{}", "a{}@example.org", "fe3ab{:027x}", "clip{}.mp4")
        ),
    ],
)
def test_a_few_large_units_are_refused(name, form, shuffled):
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(25), rng.integers(50, 200, 25))
    who = rng.permutation(who) if shuffled else who
    rows = {name: [form.format(k) for k in who], "x": rng.random(len(who))}
    with pytest.raises(sp.InputError, match=f'"{name}" has 25 values'):
        sp.certify(rows, (rng.random(25) < 0.5)[who], "stump")


@pytest.mark.parametrize("ids", [np.arange(4), np.arange(40) + 0.5])
def test_an_id_of_patients_may_have_few_values_or_fractions(ids):
    who = np.repeat(np.arange(len(ids)), 100)
    rows = {"patient_id": ids[who], "x": np.random.default_rng(0).random(len(who))}
    with pytest.raises(sp.InputError, match="patient_id"):
        sp.certify(rows, who % 2, "stump")


@pytest.mark.parametrize("name", ["code", "x", "zip", "product"])
def test_a_long_list_of_categories_passes_and_one_of_patients_does_not(name):
    rng = np.random.default_rng(0)
    codes = np.arange(90_000) // 30
    y, text = (rng.random(3000) < 0.5)[codes], np.char.add("c", codes.astype(str))
    others = [{}, {"f": rng.random(90_000), "k": rng.integers(2, size=90_000)}, {"k": codes * 0}]
    for cells, other in zip([text, pd.Categorical(codes), text], others, strict=True):
        check_independent(as_features(pd.DataFrame({name: cells} | other)), [y])
    with pytest.raises(sp.InputError, match="independent"):
        check_independent(as_features({"patient_id": text}), [y])
    if name == "x":
        with pytest.raises(sp.InputError, match='share "w"'):
            check_independent(
                as_features({"x": text, "w": rng.random(3000)[codes], "f": others[1]["f"]}), [y]
            )


@pytest.mark.parametrize("n", [200, 1000, 5000])
def test_draws_with_replacement_may_keep_their_id(n):
    rng = np.random.default_rng(n)
    table = cases(rng).assign(example_id=[f"t/{k}" for k in range(300)])
    for job in in_each_job(table.sample(n, replace=True, random_state=0)):
        assert job().n == n
    uneven = table.loc[table.index.repeat(rng.geometric(0.2, 300))]
    for job in in_each_job(uneven):
        with pytest.raises(sp.InputError):
            job()


def test_counts_of_draws_are_told_from_other_counts():
    rng = np.random.default_rng(0)
    for rows, n in [(50, 200), (400, 200), (300, 5000), (12_000, 2000)] * 25:
        assert as_if_drawn(np.unique(rng.integers(rows, size=n), return_counts=True)[1])
    for counts in (np.full(30, 3), rng.integers(2, 5, 300), rng.integers(2, 51, 80)):
        assert not as_if_drawn(counts)


@pytest.mark.parametrize(("classes", "size", "rate"), [(20, 50, 0.005), (100, 10, 0.1), (30, 8, 0)])
def test_a_balanced_test_set_passes_until_it_is_copied(classes, size, rate):
    y = np.repeat(np.arange(classes), size)
    for seed in range(8):
        rng = np.random.default_rng(seed)
        said = np.where(rng.random(len(y)) < rate, rng.integers(classes, size=len(y)), y)
        assert sp.audit(None, y, said).n == len(y)
    if rate == 0.1:
        rows = rng.permutation(3 * len(y)) % len(y)
        with pytest.raises(sp.InputError, match="sets of 3"):
            sp.audit(None, y[rows], said[rows])


def test_the_values_of_by_recur(cli, tmp_path):
    rng = np.random.default_rng(0)
    store = np.arange(4000) // 200
    wrong = rng.random(4000) < rng.uniform(0, 0.6, 20)[store]
    rows = pd.DataFrame({"store_id": store, "x": rng.random(4000), "wrong": wrong * 1})
    rows.to_csv(path := tmp_path / "stores.csv", index=False)
    for more in ([], ["--features", "x"]):
        assert cli("audit", path, "--loss", "wrong", "--by", "store_id", *more).status == 0
    with pytest.raises(sp.InputError, match="store_id"):
        sp.audit(rows[["store_id", "x"]], loss=wrong)


def test_numbers_that_are_labelled_by_parity_pass():
    x = np.random.default_rng(0).integers(50, size=1000)
    assert sp.certify({"x": x}, x % 2, "stump").n == 1000


def test_three_zeros_only_look_like_one():
    for pair in (["1,000", "1.000"], ["1", "1.000"], ["1,000", "1"]):
        with pytest.raises(sp.InputError, match="look alike"):
            keys_of(pair, None, "y")
        assert len(set(keys_of(pair, "exact", "y"))) == 2
    assert keys_of(["0.000", "1.000"], None, "y") == ["0", "1"]


@pytest.mark.parametrize("name", ["ground_truth", "answer", "reference", "refAnswer", "y_true"])
def test_compare_does_not_let_the_answer_compete(name):
    a, b = np.random.default_rng(0).integers(2, size=(2, 100))
    with pytest.raises(sp.InputError, match="its name suggests"):
        sp.compare({"gpt4_answer": a, name: b})
    assert sp.compare({"gpt4_answer": a, "other": b}).n == 100


def test_compare_asks_about_two_words_that_it_does_not_know():
    a, b = np.random.default_rng(0).integers(2, size=(2, 100))
    words = np.where(b, "richtig", "falsch")
    with pytest.raises(sp.InputError, match='"birch" could be a candidate'):
        sp.compare({"alder": a, "birch": words})
    assert sp.compare({"alder": a, "birch": b, "split": words}).n == 100
