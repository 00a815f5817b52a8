"""Tables on which a guess, or a gap in the gate, would give a false answer."""

import numpy as np
import pandas as pd
import pytest

import shatterproof
from shatterproof import InputError, ShatterproofWarning, audit

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("pair", [("c", "C"), ("250.1", "250.10")])
def test_classes_that_look_alike_are_never_merged_unasked(pair, cli, tmp_path):
    y = RNG.choice([*pair, "x", "z"], 400)
    rows = pd.DataFrame({"y": y, "p": np.where(y == pair[1], pair[0], y), "a": RNG.random(400)})
    rows.to_csv(file := tmp_path / "t.csv", index=False)
    asked = ("audit", file, "--label", "y", "--prediction", "p")
    assert (cli(*asked).status, "--spelling" in cli(*asked).err) == (2, True)
    found = cli(*asked, "--spelling", "exact", "--json", "--save", tmp_path / "a.json").json
    assert found["overall"]["errors"] == np.sum(y == pair[1])
    assert cli("verify", tmp_path / "a.json", file).status == 0
    assert cli(*asked, "--spelling", "loose", "--json").json["overall"]["errors"] == 0


def test_versions_that_are_one_number_stay_two_groups(cli, tmp_path):
    rows = pd.DataFrame({"version": RNG.choice(["3.1", "3.10", "3.2"], 300)})
    rows["wrong"] = (rows["version"] == "3.10") * 1
    rows.to_csv(file := tmp_path / "t.csv", index=False)
    saved = tmp_path / "a.json"
    printed = cli(
        "audit", file, "--loss", "wrong", "--by", "version", "--json", "--save", saved
    ).json
    in_python = audit(rows[["version"]], loss=rows["wrong"], by="version").to_dict()
    for found in (printed, in_python):
        assert {x["value"]: x["estimate"] for x in found["by"]} == {"3.1": 0, "3.10": 1, "3.2": 0}
    assert cli("verify", saved, file).status == 0


def test_a_fractional_loss_needs_its_range_and_a_whole_one_says_that_it_is_capped():
    with pytest.raises(InputError, match="`range=`"):
        audit(None, loss=RNG.random(100) / 2)
    assert "above 1 would count as 1" in str(audit(None, loss=RNG.random(100) < 0.2))


@pytest.mark.parametrize("test", [np.equal, np.not_equal])
def test_the_gate_sees_a_slice_of_numeric_codes(test):
    codes = RNG.choice(5, (20_000, 2), p=[0.19, 0.19, 0.24, 0.19, 0.19])
    if test is np.not_equal:
        codes[:, 0] = RNG.choice(3, 20_000, p=[0.13, 0.74, 0.13]) + 1
    bad = test(codes[:, 0], 2) & (codes[:, 1] == 2)
    rows = {"region": codes[:, 0], "plan": codes[:, 1]}
    found = audit(rows, loss=RNG.random(20_000) < np.where(bad, 0.9, 0.02), max_rate=0.85)
    assert (found.passed, found.ceiling > 0.9) == (False, True)
    assert (found.slices[0].rule.contains(rows) == bad).all()


@pytest.mark.parametrize("kind", ["frame", "parquet"])
def test_a_declared_category_without_rows_holds_the_gate(kind, cli, tmp_path):
    plan = pd.Categorical(RNG.choice(["a", "b"], 900), categories=["a", "b", "c"])
    rows = pd.DataFrame({"plan": plan, "wrong": RNG.random(900) < 0.05})
    if kind == "frame":
        found = audit(rows[["plan"]], loss=rows["wrong"], by="plan", conditions=0, max_rate=0.5)
        assert shatterproof.verify(found, rows, loss=rows["wrong"])
        text = str(found)
    else:
        rows.to_parquet(file := tmp_path / "t.parquet")
        options = ("--loss", "wrong", "--by", "plan", "--conditions", 0, "--max-rate", 0.5)
        text = cli("audit", file, *options, "--save", tmp_path / "a.json").out
        assert cli("verify", tmp_path / "a.json", file).status == 0
    assert 'not certified: the group where plan is "c" may be above 50%' in text


def test_the_gate_names_the_worst_group():
    group = RNG.choice(["a", "b", "c"], 3000)
    wrong = RNG.random(3000) < np.select([group == "a", group == "c"], [0.6, 0.9], 0.1)
    found = audit({"g": group}, loss=wrong, by="g", conditions=0, max_rate=0.3)
    assert 'failed: the group where g is "c" is provably above 30%' in str(found)


def test_rows_that_the_table_shows_to_depend_on_each_other_are_refused(cli, tmp_path):
    patient = RNG.permutation(np.repeat(np.arange(60), 20))
    wrong = (RNG.random(60) < 0.3)[patient] * 1
    rows = pd.DataFrame({"patient_id": patient, "age": RNG.random(1200), "wrong": wrong})
    rows.to_csv(file := tmp_path / "t.csv", index=False)
    for more in ((), ("--features", "age")):
        run = cli("audit", file, "--loss", "wrong", *more)
        assert run.status == 2
        assert all(flag in run.err for flag in ("--group", "--ignore", "--independent"))
    grouped = cli("audit", file, "--loss", "wrong", "--group", "patient_id").out
    assert ("New groups" in grouped, "New rows" in grouped) == (True, False)
    assert cli("audit", file, "--loss", "wrong", "--independent").status == 0
    with pytest.raises(InputError, match="`independent="):
        audit(np.tile(RNG.random((100, 3)), (3, 1)), loss=np.tile(RNG.random(100) < 0.2, 3))


def test_a_row_number_is_no_slice_and_python_says_so():
    rows = {"row": np.arange(1000), "age": RNG.random(1000)}
    with pytest.warns(ShatterproofWarning, match='do not use "row"'):
        found = audit(rows, loss=np.arange(1000) > 800)
    assert (found.slices, found.features) == ((), ("age",))
    assert 'slices do not use "row"' in str(found)
    assert "slices do not use" in found._repr_html_()


def test_versions_that_are_one_number_cannot_slip_through_the_gate(cli, tmp_path):
    version = RNG.choice(["3.1", "3.10", "3.2"], 2000, p=[0.8, 0.08, 0.12])
    rows = pd.DataFrame({"version": version, "wrong": (version == "3.10") * 1})
    rows.to_csv(file := tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="`spelling="):
        audit(rows[["version"]], loss=rows["wrong"], max_rate=0.5)
    asked = ("audit", file, "--loss", "wrong", "--max-rate", 0.5)
    more = ((), ("--spelling", "exact"), ("--categorical", "version"), ("--spelling", "loose"))
    assert [cli(*asked, *each).status for each in more] == [2, 1, 1, 0]


def test_a_gate_or_a_name_keeps_a_column_of_times():
    rows = {"when": pd.date_range("2020", periods=2000, freq="h"), "x": RNG.random(2000)}
    wrong = RNG.random(2000) < np.where(np.arange(2000) > 1700, 0.9, 0.05)
    assert audit(rows, loss=wrong, max_rate=0.5).passed is False
    assert audit(rows, loss=wrong, features=["when"]).slices


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"by": "site"}, "a group weighs the share of its rows for that rate"),
        ({"rate": "f1"}, "is not the mean of theirs"),
        ({"rate": "balanced-accuracy"}, "just the classes that occur"),
        ({"rate": "auc", "score": RNG.random(300)}, "against a random row of another"),
    ],
)
def test_with_groups_it_says_which_quantity_it_bounds(options, said):
    y, predictions, site = RNG.integers(0, 2, (3, 300))
    found = audit(
        {"site": site}, y, predictions, groups=np.arange(300) // 3, conditions=0, **options
    )
    assert said in " ".join(found.assumptions)
