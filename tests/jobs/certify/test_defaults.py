"""Tables on which a guess would give a false or a useless limit."""

import numpy as np
import pandas as pd
import pytest
from jobs.certify.test_auto import offered
from scipy import stats

import shatterproof
from shatterproof import InputError
from shatterproof.classes.outputs import outputs

from support.toy_sampling import Twins


def noisy(n=600, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((n, 2)).round(4), columns=["x", "z"])
    return table, (table["x"] > 0.5).to_numpy() ^ (rng.random(n) < 0.1)


@pytest.mark.parametrize("labels", [("c", "C"), ("c", "C", "d"), ("250.1", "250.10", "7")])
@pytest.mark.parametrize("name", ["auto", "tree:2"])
def test_labels_that_look_alike(labels, name, cli, tmp_path):
    table, _ = noisy(300)
    truth = np.array(labels)[(table["x"] * len(labels)).astype(int)]
    path, saved, code = tmp_path / "rows.csv", tmp_path / "rule.json", tmp_path / "rule.py"
    table.assign(y=truth).to_csv(path, index=False)
    line = ("certify", path, "--label", "y", "--class", name)
    assert "--spelling" in cli(*line).err
    assert cli(*line, "--spelling", "exact", "--save", saved, "--python", code).status == 0
    assert cli("verify", saved, path).status == 0
    said = np.array(cli("predict", saved, path).out.split()[1:])
    assert np.count_nonzero(said != truth) == shatterproof.load(saved).errors < 10
    exported = {}
    exec(code.read_text(), exported)
    assert [exported["predict"](row) for row in table.to_dict("records")] == said.tolist()
    assert all(f"'{label}'" in shatterproof.load(saved).rule.to_sql() for label in labels)
    with pytest.raises(InputError, match="spelling="):
        shatterproof.fit(table, truth, name)
    merged = shatterproof.fit(table, truth, "tree:2", spelling="loose").rule
    assert len(set(merged.predict(table))) == len(labels) - 1


def test_classes_that_look_alike_cannot_be_swapped():
    table, _ = noisy(300)
    truth = np.array(["c", "C", "d"])[(table["x"] * 3).astype(int)]
    result = shatterproof.certify(table, truth, "tree:2", spelling="exact")
    object.__setattr__(result.rule, "classes", ("c", "C", "d"))
    assert "classes" in shatterproof.verify(result, table, truth).problems[0]


def test_of_labels_1_and_2_neither_is_positive_unasked():
    table, labels = noisy()
    result = shatterproof.certify(table, labels + 1)
    assert (result.recall, result.precision, result.fpr) == (None, None, None)
    assert "Rates" not in str(result)
    assert shatterproof.verify(result, table, labels + 1)
    assert "Rates" in str(shatterproof.certify(table, labels + 1, positive=2))
    for options in ({"miss_cost": 3}, {"recall": 0.8}, {"hypothesis_class": "threshold"}):
        with pytest.raises(InputError, match="positive="):
            shatterproof.certify(table, labels + 1, **options)


FILLERS = {"NA": ["NA"], "flags": ["true", "false", "NA"], "sparse": ["NA", ""]}


@pytest.mark.parametrize("filler", FILLERS)
@pytest.mark.thorough
def test_a_stray_word_in_a_useless_column_costs_nothing(filler):
    table, labels = noisy()
    cells = np.random.default_rng(1).choice(FILLERS[filler], 600).astype(object)
    cells[0] = "3" if filler == "sparse" else cells[0]
    clean = offered(table.assign(note=cells), labels)[1]
    cells[-2:] = "called back"
    task, worded = offered(table.assign(note=cells), labels)
    assert task.mixed == ("note",)
    assert [x for x in clean if "note" not in x.regions[0].uses()] == [
        x for x in worded if "note" not in x.regions[0].uses()
    ]
    for seed in range(4):
        result = shatterproof.certify(table.assign(note=cells), labels, seed=seed)
        assert result.risk_upper < 0.2
        assert shatterproof.verify(result, table.assign(note=cells), labels)


@pytest.mark.parametrize("missing", [True, False])
def test_a_stray_word_leaves_the_same_rules_on_a_flag_at_an_eighth_of_the_weight(missing):
    table, labels = noisy()
    cells = np.where(table.pop("x") > 0.5, "True", "false").astype(object)
    cells[np.flatnonzero((cells == "True") == missing)[::3]] = "NA"
    before, clean = offered(table.assign(flag=cells), labels)
    cells[-1] = "unknown"
    after, worded = offered(table.assign(flag=cells), labels)
    for old, new in zip(clean, worded, strict=True):
        said = outputs(old.regions[0], before.offered), outputs(new.regions[0], after.offered)
        assert (said[0] == said[1])[:-1].all()
        assert old.weight / new.weight == pytest.approx(8 if "flag" in old.regions[0].uses() else 1)
    assert sum(offer.weight for offer in clean + worded if offer.regions[0].uses()) < 1
    assert shatterproof.certify(table.assign(flag=cells), labels).risk_upper < 0.19


@pytest.mark.parametrize("name", ["auto", "stump", "interval", "halfspace"])
@pytest.mark.thorough
def test_a_row_number_in_a_sorted_table_is_left_out(name):
    """The labels are coins, so every limit under a half is false."""
    rng, false = np.random.default_rng(2), 0
    for _ in range(8):
        table = pd.DataFrame({"n": np.arange(200), "x": rng.random(200)})
        labels = np.sort(rng.integers(0, 2, 200))
        result = shatterproof.certify(table, labels, name)
        assert "n" not in result.rule.uses
        assert "row number" in result.warnings[0]
        assert shatterproof.verify(result, table, labels)
        false += result.risk_upper < 0.5
    assert false <= 1
    assert "n" not in shatterproof.fit(table, labels, name).rule.uses


def test_rows_that_share_a_patient_are_refused_even_if_the_column_is_not_offered(cli, tmp_path):
    rng, patient = np.random.default_rng(3), np.arange(1000) // 20
    table = pd.DataFrame(
        {
            "patient_id": [f"P{number}" for number in patient],
            "x": rng.random(50)[patient] + rng.random(1000) / 1e4,
            "y": rng.integers(0, 2, 50)[patient],
        }
    )
    table.to_csv(tmp_path / "visits.csv", index=False)
    line = ("certify", tmp_path / "visits.csv", "--label", "y")
    for more in ((), ("--features", "x")):
        refusal = cli(*line, *more)
        assert refusal.status == 2
        assert all(flag in refusal.err for flag in ("--group", "--ignore", "--independent"))
    assert cli(*line, "--group", "patient_id", "--json").json["risk_upper"] > 0.5
    assert "your word" in cli(*line, "--independent").out


def test_copies_are_refused():
    table, labels = noisy(200)
    with pytest.raises(InputError, match="independent=True"):
        shatterproof.certify(pd.concat([table] * 3), np.tile(labels, 3))


@pytest.mark.parametrize("options", [{}, {"recall": 0.6}, {"miss_cost": 2}])
def test_a_mean_over_groups_is_not_said_to_be_about_new_rows(options):
    table, labels = noisy()
    result = shatterproof.certify(table, labels, groups=np.arange(600) // 3, **options)
    assert "New groups" in str(result)
    for text in (str(result), result._repr_html_(), str(shatterproof.verify(result))):
        assert "new row" not in text.lower()


def test_groups_that_look_like_one_number_are_two():
    table, labels = noisy(60)
    groups = [f"{row // 2}.1{'0' * (row % 2)}" for row in range(60)]
    assert shatterproof.certify(table, labels, groups=groups).groups == 60


@pytest.mark.parametrize("name", ["auto", "stump", "halfspace"])
def test_a_sampling_of_ones_own_is_as_good_as_its_groups(name, tmp_path):
    table, labels = noisy(200)
    result = shatterproof.certify(table, labels, name, sampling=Twins())
    grouped = shatterproof.certify(table, labels, name, groups=np.arange(200) // 2)
    assert result.risk_upper == grouped.risk_upper
    shatterproof.save(result, tmp_path / "rule.json")
    assert shatterproof.verify(shatterproof.load(tmp_path / "rule.json"), table, labels)


def test_a_number_needs_its_range_unless_it_shows_only_0_and_1():
    table, labels = noisy()
    with pytest.raises(InputError, match="range="):
        shatterproof.certify(table, table["x"], loss="absolute")
    assert "above 1 would count as 1" in str(shatterproof.certify(table, labels, loss="absolute"))


@pytest.mark.parametrize("name", ["auto", "stump"])
def test_a_rare_third_label_leaves_the_limit_true(name):
    """Summed exactly over how many rows have each label, where the feature says nothing."""
    n, flat = 14, np.zeros(14)
    counts = [(a, b, n - a - b) for a in range(n + 1) for b in range(n + 1 - a)]
    found = [shatterproof.certify(flat, np.repeat(list("abc"), each), name) for each in counts]
    limits = np.array([result.risk_upper for result in found])
    said = [str(result.rule.predict(flat[:1])[0]) for result in found]
    for third in (0.01, 0.05, 0.1, 0.3):
        for first in np.linspace(0.05, 0.95, 19) * (1 - third):
            law = dict(zip("abc", (first, 1 - first - third, third), strict=True))
            false = limits < [1 - law.get(label, 0) for label in said]
            assert stats.multinomial.pmf(counts, n, list(law.values())) @ false <= 0.05
