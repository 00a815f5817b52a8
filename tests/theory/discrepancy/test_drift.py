"""Two tables with no class named, and the columns in which they differ."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shatterproof
from shatterproof.data import spill
from shatterproof.search.slices import orderings


def customers(seed, n=400):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(18, 80, n),
            "plan": rng.choice(["basic", "plus", "gold"], n),
            "spend": np.where(rng.random(n) < 0.1, np.nan, rng.random(n)),
        }
    )


def changes(result):
    return {each.column: each.change for each in result.differences}


def test_mixed_columns_need_no_class_and_each_shift_is_named():
    after = customers(1).assign(age=lambda rows: rows["age"] + 25, plan="plus")
    result = shatterproof.discrepancy(customers(0), against=after)
    assert result.hypothesis_class == "slice:2"
    assert changes(result) == {"plan": "shifted", "age": "shifted"}
    assert 'plan is "plus": 3' in str(result)
    assert result.contains(after).sum() == result.inside_against


def test_a_shift_that_no_one_column_shows_is_found():
    before, after = customers(0, 1500), customers(1, 1500)
    after["plan"] = np.sort(after["plan"])[after["age"].rank(method="first").astype(int) - 1]
    result = shatterproof.discrepancy(before, against=after)
    assert (set(result.region.uses()), changes(result)) == ({"age", "plan"}, {})
    assert result.p_value < 1e-5


def test_columns_that_have_gone_or_are_empty_are_named(cli, tmp_path):
    customers(0).to_csv(tmp_path / "a.csv", index=False)
    after = customers(1).drop(columns="spend").assign(plan=None, city="Oslo")
    after.to_csv(tmp_path / "b.csv", index=False)
    run = cli("discrepancy", tmp_path / "a.csv", "--against", tmp_path / "b.csv")
    assert "the column spend is missing from the second sample" in run.out
    assert "the column city is missing from the first sample" in run.out
    assert "plan is empty in the second sample" in run.out


def test_tables_with_no_column_in_common_are_refused():
    with pytest.raises(shatterproof.InputError, match="different columns"):
        shatterproof.discrepancy(customers(0), against={"height": [1, 2]})


def test_complete_numbers_keep_the_anchored_box():
    result = shatterproof.discrepancy([[1, 2], [3, 4]], against=[[2, 1]], permutations=0)
    assert result.hypothesis_class == "anchored-box"


def test_an_identifier_is_left_out():
    before, after = (customers(k).assign(id=[f"{k}-{i}" for i in range(400)]) for k in (0, 1))
    result = shatterproof.discrepancy(before, against=after, permutations=0)
    assert "id" not in result.features
    assert "identifier" in result.warnings[0]


def test_an_identifier_that_has_gone_empty_is_still_named():
    before = customers(0).assign(id=[f"user {i}" for i in range(400)])
    after = customers(1).assign(id=None)
    result = shatterproof.discrepancy(before, against=after, permutations=1)
    assert changes(result) == {"id": "empty"}
    assert "id" not in result.features


@pytest.mark.parametrize("name", [None, "threshold", "stump"])
@pytest.mark.parametrize("sizes", [(60, 60), (45, 83)])
def test_one_column_of_numbers_gets_the_exact_p_value(name, sizes):
    rng = np.random.default_rng(0)
    first, second = rng.normal(0, 1, sizes[0]), rng.normal(0.5, 1, sizes[1])
    result = shatterproof.discrepancy(first, name, against=second)
    assert result.p_value == pytest.approx(stats.ks_2samp(first, second, method="exact").pvalue)


@pytest.mark.thorough
def test_a_column_that_has_not_moved_is_seldom_listed():
    listed = 0
    for seed in range(40):
        after = customers(1000 + seed, 100).assign(plan="plus")
        result = shatterproof.discrepancy(
            customers(seed, 100), "slice:1", against=after, permutations=1, delta=0.2
        )
        assert "plan" in changes(result)
        listed += len(result.differences) > 1
    assert listed <= 8


def test_the_reported_files(cli, reference_data):
    def run(first, second, name):
        first, second = (reference_data / "reports" / f"{each}.csv" for each in (first, second))
        return cli("discrepancy", first, "--against", second, "--class", name, "--json").json

    batch = run("batch-before", "batch-after-empty-column", "stump")
    assert (batch["discrepancy"], batch["differences"][0]["region_text"]) == (1, "plan is missing")
    shift = run("shift-a", "shift-b", "threshold")
    assert (shift["discrepancy"], shift["p_value"]) == (0.1, pytest.approx(8.97e-5, rel=1e-3))


@pytest.mark.parametrize("new", ["d", None, 7])
def test_a_new_value_on_a_few_rows_is_listed(new):
    rng, values = np.random.default_rng(0), [1, 2, 3] if new == 7 else ["a", "b", "c"]
    before, after = (rng.choice(values, 1000).tolist() for _ in range(2))
    after[:30] = [new] * 30
    result = shatterproof.discrepancy({"plan": before}, against={"plan": after}, independent=True)
    ((shift,), text) = result.differences, str(result)
    assert (shift.share, shift.share_against, shift.p_value < 0.01) == (0, 0.03, True)
    assert text.startswith("Differs in")


def test_one_shifted_column_of_many_is_named_alone():
    before, after = np.random.default_rng(0).normal(size=(2, 500, 200))
    after[:, 17] += 0.6
    result = shatterproof.discrepancy(before, against=after)
    assert (result.region.uses(), changes(result)) == (("x17",), {"x17": "shifted"})


def test_codes_among_numbers_are_an_identifier_and_a_sorted_column_is_no_counter(cli, tmp_path):
    for name, ticket, fare in (("a", 7000, 0), ("b", 7500, 40)):
        lines = (f"{'K/' * (k % 5 == 0)}{ticket + k},{fare + k},{k}\n" for k in range(100))
        (tmp_path / f"{name}.csv").write_text("ticket,fare,n\n" + "".join(lines))
    found = cli("discrepancy", tmp_path / "a.csv", "--against", tmp_path / "b.csv", "--json").json
    assert [(x["column"], x["change"]) for x in found["differences"]] == [("fare", "shifted")]
    assert found["features"] == ["fare"]
    assert '"ticket" looks like an identifier' in found["warnings"][0]


def test_tables_that_wait_on_disk_give_the_same_answer(monkeypatch):
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 600, 6)).round(1)
    first[::7, 2], second[:, 1] = np.nan, second[:, 1] + 0.4

    def answer():
        options = {"against": second, "permutations": 20, "time_limit": None}
        return shatterproof.discrepancy(first, "slice:1", **options)

    held = answer()
    monkeypatch.setattr(spill, "LEAST_BYTES", 1000)
    monkeypatch.setattr(orderings, "_MOST_CELLS_HELD", 0)
    monkeypatch.setattr(spill, "mapped", counted := Mock(wraps=spill.mapped))
    assert answer().to_dict() == held.to_dict()
    assert counted.call_count >= 6 + 3


def test_columns_that_time_leaves_untested_are_counted_and_never_listed():
    first, second = np.random.default_rng(0).normal(size=(2, 10_000, 6))
    result = shatterproof.discrepancy(first, against=second + 1, time_limit=0)
    assert not result.differences
    assert any("6 column(s) untested" in warning for warning in result.warnings)
