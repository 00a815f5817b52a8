"""Costs, weights, goals, several classes, numbers and groups, as a user asks for them."""

import numpy as np
import pandas as pd
import pytest

import shatterproof
from shatterproof import InputError


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(900, 2)).round(2), columns=["x", "z"])
    return rows.assign(
        y=(rng.random(900) < np.where(rows["x"] > 0.8, 0.4, 0.01)) * 1,
        easy=(rows["x"] + 0.4 * rng.normal(size=900) > 0) * 1,
        kind=np.select([rows["x"] > 0.5, rows["z"] > 0], ["c", "b"], "a"),
        amount=(50 + 10 * rows["x"] + 20 * (rows["z"] > 0)).clip(0, 100).round(1),
        w=rng.integers(0, 5, 900),
        g=np.arange(900) // 6,
    )


@pytest.fixture
def run(cli, table, tmp_path):
    path, saved = tmp_path / "rows.csv", tmp_path / "rule.json"
    table.to_csv(path, index=False)

    def certified(line):
        result = cli("certify", path, "--features", "x,z", *line.split(), "--save", saved, "--json")
        if result.status == 0:
            assert cli("verify", saved, path, "--json").json["problems"] == []
        return result

    return certified


@pytest.mark.parametrize("name", ["auto", "stump", "halfspace"])
def test_a_dear_miss_moves_the_rule_off_the_constant(name, table):
    result = shatterproof.certify(table[["x", "z"]], table["y"], name, miss_cost=10)
    said = result.rule.predict(table)
    assert result.mean_loss == pytest.approx(np.mean((said != table["y"]) * (1 + 9 * table["y"])))
    assert result.recall > 0.8
    assert result.mean_loss < result.risk_upper
    assert result.mean_loss < result.constant_loss / 2
    assert result.confusion == tuple(map(tuple, pd.crosstab(table["y"], said).to_numpy()))


@pytest.mark.parametrize("name", ["auto", "stump"])
@pytest.mark.parametrize("goal", ["--recall 0.8", "--precision 0.8", "--fpr 0.2"])
def test_a_goal_is_met_with_limits_on_every_rate(goal, name, run):
    found = run(f"--label easy --class {name} {goal}").json
    key, level = goal[2:].split()
    assert found["fpr_upper"] <= 0.2 if key == "fpr" else found[f"{key}_lower"] >= float(level)
    assert 0.5 < found["recall_lower"] < found["recall"]
    assert found["fpr"] < found["fpr_upper"] < 0.5
    assert sum(claim["delta"] for claim in found["claims"]) == pytest.approx(0.05)


@pytest.mark.parametrize("name", ["auto", "stump"])
def test_a_goal_out_of_reach_gives_no_rule_and_says_what_is_in_reach(name, run, tmp_path):
    result = run(f"--label y --class {name} --precision 0.9")
    assert (result.status, result.json["rule"], result.json["claims"]) == (1, None, [])
    assert 0 < result.json["within_reach"] < 0.5
    assert not (tmp_path / "rule.json").exists()


@pytest.mark.parametrize(
    ("line", "most"),
    [
        ("--label kind", 0.05),
        ("--label kind --group g", 0.15),
        ("--label kind --class tree:2 --weight w --max-weight 4", 0.2),
        ("--label amount --loss absolute --range 0,100", 3),
        ("--label amount --loss squared --range 0,100 --class tree:2", 150),
        ("--label easy --weight w --max-weight 4 --miss-cost 2 --class stump", 0.9),
        ("--label easy --group g --class stump", 0.3),
        ("--label easy --group g --class halfspace", 0.6),
        ("--label easy --group g --recall 0.7", 0.4),
    ],
)
@pytest.mark.thorough
def test_each_question_is_answered_saved_and_verified(line, most, run):
    found = run(line).json
    assert found["n"] == 900
    assert found["mean_loss"] < found["risk_upper"] < most


def test_groups_use_every_row_and_advice_counts_groups(table):
    rows = (table[["x", "z"]], table["easy"], "stump")
    every = shatterproof.certify(*rows, groups=table["g"], target=0.18)
    named = shatterproof.certify(*rows, groups=table["g"], bound="anchored")
    assert (every.n, every.groups, named.n) == (900, 150, 900)
    assert every.risk_upper == named.risk_upper
    assert 150 < every.rows_needed < 900
    assert "groups" in str(every)


def test_a_large_group_counts_no_more_than_a_small_one():
    groups = np.concatenate([np.arange(200), np.full(2000, 200)])
    x = np.random.default_rng(1).random(2200)
    result = shatterproof.certify(x, (x > 0.5) ^ (groups == 200), "stump", groups=groups)
    assert result.errors > 1900
    assert result.risk_upper < 0.15


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("--label amount --loss absolute --range 0,60", 'column "amount", line'),
        ("--label easy --weight w --max-weight 3", 'column "w", line'),
        ("--label easy --weight w", "--max-weight"),
        ("--label amount", "--loss absolute"),
        ("--label easy --range 0,5", "--loss"),
        ("--label easy --recall 0.9 --fpr 0.1", "only one"),
        ("--label easy --recall 0.9 --miss-cost 3", "cannot be combined"),
        ("--label easy --miss-cost 0", "--miss-cost"),
        ("--label kind --miss-cost 2", "--positive"),
        ("--label kind --class box", "two labels"),
        ("--label easy --class stump --max-size 2", "--max-size"),
        ("--label easy --class stump --group g --bound hypergeometric", "--bound anchored"),
        ("--label amount --loss absolute", "--range"),
        ("--label easy --loss f1", "what each row costs"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(line, named, run):
    result = run(line)
    assert result.status == 2
    assert named in " ".join(result.err.split())


def test_a_stray_label_among_yes_and_no_is_no_third_class():
    with pytest.raises(InputError, match="yse"):
        shatterproof.certify(np.arange(41), ["yes", "no"] * 20 + ["yse"])


def test_other_weights_do_not_verify(table):
    rows = (table[["x", "z"]], table["easy"])
    result = shatterproof.certify(*rows, "stump", weights=table["w"], max_weight=4)
    assert shatterproof.verify(result, *rows, weights=table["w"])
    assert not shatterproof.verify(result, *rows, weights=4 - table["w"])


def test_no_rule_is_called_the_best_where_rounding_lost_some_costs():
    x = np.random.default_rng(0).random(400)
    said = [str(shatterproof.certify(x, x > 0.5, "stump", miss_cost=cost)) for cost in (5, 3e6)]
    assert ["does better" in " ".join(text.split()) for text in said] == [True, False]
