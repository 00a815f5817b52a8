"""What the check of independence stops, and what it lets pass."""

import numpy as np
import pandas as pd
import pytest

from shatterproof import InputError
from shatterproof.core.rows.dependence import check_independent, counters
from shatterproof.data.frames import as_features


def refusal(rows, *outcomes, **options):
    """The message, or None. The columns named in `outcomes` are no features."""
    rows = pd.DataFrame(rows).reset_index(drop=True)
    outcomes = outcomes or ("y",)
    table = as_features(rows).select(name for name in rows if name not in outcomes)
    try:
        check_independent(table, [rows[name].to_numpy() for name in outcomes], **options)
    except InputError as error:
        message = str(error)
    else:
        return None
    assert all(name in message for name in ("`groups=`", "`.drop(", "`independent=True`"))
    return message


def zero_inflated(rng, n):
    return rng.lognormal(size=n).round(rng.integers(6)) * (rng.random(n) < rng.random())


SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "rounded": lambda rng, n: rng.normal(size=n).round(rng.integers(4)),
    "few": lambda rng, n: rng.integers(rng.integers(2, 12), size=n),
    "whole": lambda rng, n: rng.integers(rng.integers(12, 3 * n), size=n),
    "counts": lambda rng, n: rng.poisson(rng.lognormal(1, 1), n),
    "zipf": lambda rng, n: rng.zipf(rng.uniform(1.2, 2.5), n).clip(0, 10**9),
    "zeros": zero_inflated,
    "clipped": lambda rng, n: rng.normal(0.5, rng.random(), n).clip(0, 1),
    "leaves": lambda rng, n: rng.choice(rng.random(40), n, p=rng.dirichlet(np.full(40, 0.3))),
    "text": lambda rng, n: np.char.add("k", rng.integers(rng.integers(2, 80), size=n).astype(str)),
}


def honest(rng):
    """Independent rows of some shape, whose outcome follows their first column."""
    n = int(np.exp(rng.uniform(np.log(15), np.log(5000))))
    shapes = rng.choice(list(SHAPES), rng.integers(1, 6))
    rows = pd.DataFrame({f"x{j}": SHAPES[shape](rng, n) for j, shape in enumerate(shapes)})
    if rng.random() < 0.3:
        rows = rows.iloc[np.arange(n) * (rng.random(n) < rng.random())].reset_index(drop=True)
    codes = np.unique(rows["x0"], return_inverse=True)[1]
    if shapes[0] == "text":
        chance = rng.uniform(0.05, 0.95, n)[codes]
    else:
        chance = 1 / (
            1 + np.exp(rng.choice([0, 5, 500]) * (rng.random() - codes / (codes.max() + 1)))
        )
    rows["y"] = rng.random(n) < chance
    return rows.sort_values(["x0", "y"][rng.integers(2)]) if rng.random() < 0.3 else rows


def measured(rng, n, kind="normal"):
    columns = {
        "normal": lambda: rng.normal(size=n),
        "ages": lambda: rng.integers(20, 70, n),
        "few": lambda: rng.integers(4, size=n),
    }[kind]
    return pd.DataFrame({"a": columns(), "b": columns(), "c": columns(), "y": rng.random(n) < 0.4})


def patients(rng, sizes, name, *, text=False, shares="outcome"):
    who = np.repeat(rng.permutation(len(sizes)), sizes)
    rows = measured(rng, len(who))
    own = measured(rng, len(sizes)).iloc[who].reset_index(drop=True)
    for column in ["y"] if shares == "outcome" else ["a", "b"]:
        rows[column] = own[column]
    return rows.assign(**{name: np.char.add("p", who.astype(str)) if text else who + 1000})


@pytest.mark.parametrize("kind", ["normal", "ages", "few"])
@pytest.mark.parametrize("times", [2, 3, 10])
def test_every_row_several_times_is_refused(kind, times):
    rng = np.random.default_rng(0)
    once = measured(rng, 300, kind)
    assert refusal(once) is None
    tiled = pd.concat([once] * times)
    for rows in (tiled, tiled.sort_index(), tiled.sample(frac=1, random_state=0)):
        ids = rng.permutation(len(rows))
        for extra in ({}, {"n": np.arange(len(rows))}, {"k": ids}, {"k": [f"r{i}" for i in ids]}):
            assert f"sets of {times} copies" in refusal(rows.assign(**extra))
    assert refusal(tiled, independent=True) is None


def test_copies_show_in_a_models_outputs_alone():
    rng = np.random.default_rng(1)
    y = rng.random(400) < 0.4
    once = pd.DataFrame({"y": y, "guess": y ^ (rng.random(400) < 0.2)})
    for rows in (pd.concat([once] * 3), pd.concat([once] * 2).sort_index()):
        assert refusal(rows, "y", "guess")
    for digits in (2, 9):
        rows = pd.concat([once.assign(guess=rng.random(400).round(digits))] * 2)
        assert refusal(rows.sample(frac=1, random_state=0), "y", "guess")


@pytest.mark.parametrize("kind", ["normal", "ages"])
@pytest.mark.parametrize("counts", [[37] * 5, [20, 31, 45, 60], [100, 90], [6] * 40, [2] * 400])
def test_some_rows_copied_many_times_are_refused(kind, counts):
    for seed in range(5):
        rows = measured(np.random.default_rng(seed), 630 + len(counts), kind)
        rows = rows.loc[rows.index.repeat([1] * 630 + counts)].sample(frac=1, random_state=0)
        assert refusal(rows)
        if kind == "normal" and len(counts) > 2:
            assert refusal(rows[["a", "y"]], "a", "y")


def test_a_ladder_of_settings_is_no_copied_sample():
    dose = np.tile(np.arange(40.0), 5)
    check_independent(as_features({"dose": dose}), [dose > 20])
    uneven = np.tile(np.random.default_rng(0).random(40), 5)
    for values, outcome in ((dose, dose % 3 == 0), (uneven, uneven > 0.5)):
        with pytest.raises(InputError, match="sets of 5 copies"):
            check_independent(as_features({"dose": values}), [outcome])


def test_a_handful_of_copies_passes():
    rows = measured(np.random.default_rng(0), 1000)
    assert refusal(pd.concat([rows, rows[:25], rows[:5], rows[:2]])) is None


def test_a_class_that_was_oversampled_is_refused():
    rows = measured(np.random.default_rng(0), 1000)
    rare = rows[rows["y"]][:60].sample(540, replace=True, random_state=0)
    assert refusal(pd.concat([rows[~rows["y"]], rare]))


def test_one_case_judged_several_times_is_refused():
    rng = np.random.default_rng(0)
    rows = pd.concat([measured(rng, 200)] * 4).assign(y=rng.random(800))
    assert refusal(rows.sample(frac=1, random_state=0))


@pytest.mark.parametrize("name", ["patient_id", "who", "x7", "code"])
@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("shares", ["outcome", "features"])
def test_rows_of_one_patient_are_refused(name, text, shares):
    rng = np.random.default_rng(2)
    even = [[2] * 300, [5] * 60, [20] * 100, [50] * 20]
    uneven = [rng.integers(2, 51, 80), rng.integers(2, 5, 300)]
    for sizes in even + uneven * (name != "code"):
        rows = patients(rng, sizes, name, text=text, shares=shares)
        for ordered in (rows, rows.sample(frac=1, random_state=0), rows.sort_values("y")):
            assert f'"{name}" has {len(sizes)} values' in refusal(ordered), len(sizes)
        assert refusal(rows, unit=pd.factorize(rows[name])[0]) is None


@pytest.mark.parametrize("name", ["patient_id", "x7"])
def test_ids_that_were_given_out_by_class_are_refused(name):
    rows = patients(np.random.default_rng(0), [20] * 100, name)
    assert refusal(rows.assign(y=rows[name] < 1040))


@pytest.mark.parametrize(("size", "name"), [(2, "who"), (50, "who"), (5000, "user")])
def test_patients_are_found_in_a_long_table(size, name):
    rng = np.random.default_rng(0)
    rows = patients(rng, [size] * (100_000 // size), name)
    assert refusal(rows.sample(frac=1, random_state=0))
    assert refusal(rows.assign(y=rng.random(len(rows)))) is None


def test_groups_that_are_copies_or_lie_within_a_patient_are_refused():
    rng = np.random.default_rng(0)
    rows = pd.concat([measured(rng, 400)] * 2).assign(g=np.arange(800) // 4)
    rows = rows.sample(frac=1, random_state=0)
    assert "groups come in sets of 2" in refusal(rows, unit=rows["g"].to_numpy())
    rows = patients(rng, [20] * 100, "patient_id")
    assert "patient_id" in refusal(rows, unit=np.arange(2000) // 2)


def test_an_id_whose_rows_have_nothing_in_common_passes():
    rows = measured(np.random.default_rng(0), 2000)
    assert refusal(rows.assign(patient_id=np.arange(2000) // 20)) is None


@pytest.mark.parametrize(
    ("name", "values"), [("region", 8), ("x1", 20), ("product", 200), ("age", 60)]
)
def test_a_category_that_fixes_the_outcome_passes(name, values):
    rng = np.random.default_rng(0)
    codes = rng.integers(values, size=3000)
    rows = measured(rng, 3000).assign(**{name: codes, "y": (rng.random(values) < 0.5)[codes]})
    assert refusal(rows) is None


def test_a_long_list_of_codes_passes_by_its_name_or_by_the_users_word():
    rng = np.random.default_rng(0)
    for codes in (rng.integers(3000, size=90_000), np.arange(90_000) // 30):
        y = (rng.random(3000) < 0.5)[codes]
        assert refusal({"code": codes, "y": y}) is None
        assert refusal({"patient_code": codes, "y": y})
        assert refusal({"c": codes, "y": y})
        assert refusal({"c": codes, "y": y}, independent=True) is None


@pytest.mark.parametrize("tables", [250, pytest.param(6000, marks=pytest.mark.slow)])
@pytest.mark.thorough
def test_independent_tables_of_any_shape_pass(tables):
    refused = [seed for seed in range(tables) if refusal(honest(np.random.default_rng(seed)))]
    assert len(refused) <= tables // 2000


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("models/compas.csv.gz", "two_year_recid"),
        ("tables/haberman.csv", "status"),
        ("tables/banknote.csv", "class"),
        ("tables/transfusion.csv", "donated"),
        ("tables/segment.csv.gz", "class"),
        ("tables/adult.csv.gz", "income"),
        ("tables/skin.csv.gz", "class"),
    ],
)
def test_real_tables_of_few_values_pass_until_they_are_doubled(reference_data, name, label):
    rows = pd.read_csv(reference_data / name)
    assert refusal(rows, label) is None
    assert refusal(pd.concat([rows] * 2).sample(frac=1, random_state=0), label)


def test_counters_are_told_from_measurements_that_the_table_is_sorted_by():
    rng, n = np.random.default_rng(0), 200
    seconds = 1.7e9 + np.cumsum(rng.exponential(60, n))
    counting = {
        "a": np.arange(n),
        "b": np.arange(n)[::-1] * 10 + 5000,
        "c": np.cumsum(rng.integers(1, 10, n)),
        "d": [f"ORD-{k}" for k in np.cumsum(rng.integers(1, 900, n))],
        "e": seconds,
        "f": pd.to_datetime(seconds, unit="s"),
        "g": np.cumsum(rng.random(n) < 0.97),
        "order_id": rng.choice(10**9, n),
        "shuffled": rng.permutation(n),
    }
    usable = {
        "age": np.arange(n),
        "h": np.sort(rng.integers(20, 70, n)),
        "i": np.sort(rng.normal(size=n)),
        "j": np.sort(rng.integers(10**6, size=n)),
        "k": np.linspace(0, 1, n),
        "l": rng.integers(10**5, size=n),
        "m": np.ones(n),
    }
    assert counters(as_features(pd.DataFrame(counting | usable))) == tuple(counting)
    assert counters(as_features(pd.DataFrame({"x": np.arange(n)}))) == ()
    assert counters(as_features(pd.DataFrame({"row": np.arange(n)}))) == ("row",)


def test_a_column_that_may_be_either_is_refused_only_where_the_outcome_is_sorted_too():
    rng = np.random.default_rng(0)
    rows = measured(rng, 200).assign(k=np.sort(rng.choice(10**7, 200, replace=False)))
    assert refusal(rows) is None
    rows["y"] = np.arange(200) > 80
    assert "running id" in refusal(rows)
    assert refusal(rows.rename(columns={"k": "income"})) is None


@pytest.mark.parametrize("ones", [[20, 45, 10, 50], [50] * 4, [15, 25, 35, 5, 30] * 2])
def test_a_table_written_out_from_round_counts_passes(ones):
    place, topic = np.tile(np.arange(100), len(ones)), np.repeat(range(len(ones)), 100)
    rows = pd.DataFrame({"topic": [f"t{k}" for k in topic], "y": place < np.array(ones)[topic]})
    assert refusal(rows) is None
    assert refusal(rows.iloc[np.argsort(place, kind="stable")]) is None
    assert refusal(rows.assign(y=place % 20 < np.array(ones)[topic] / 5)) is None
    assert refusal(rows.assign(old=place < 60), "y", "old") is None


@pytest.mark.parametrize("times", [5, 10])
def test_copies_of_a_coarse_sample_are_no_worked_example(times):
    rng = np.random.default_rng(0)
    once = pd.DataFrame({"topic": rng.choice([*"abcdef"], 120), "y": rng.random(120) < 0.4})
    tiled = pd.concat([once] * times)
    mixed = tiled.sample(frac=1, random_state=0)
    for rows in (tiled, tiled.sort_index(), mixed, mixed.sort_values("topic", kind="stable")):
        assert f"sets of {times} copies" in refusal(rows)


def test_a_scaled_row_number_is_found_among_rare_labels_and_a_few_shared_values():
    row, y = np.arange(1890.0), np.repeat(np.arange(7), [940, 940, 2, 2, 2, 2, 2])
    for i in (150, 300, 450, 600):
        row[i], y[i] = row[i + 1], 1
    noise = np.random.default_rng(0).normal(size=len(row))
    table = as_features(np.column_stack([(row - row.mean()) / row.std(), noise]))
    assert counters(table, [y]) == ("x0",)
