"""Certificates that were edited, and then given a checksum that matches."""

import copy
import hashlib
import json
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import shatterproof

from support.released import ROWS, SAVED


def make_table():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(0, 60, (300, 2)) * 2.0, columns=["age", "debt"])
    risky = (rows["age"] > 70) & (rows["debt"] > 20) ^ (rng.random(300) < 0.1)
    return rows, pd.Series(np.where(risky, "yes", "no"), name="late")


X, Y = make_table()
GROUPS = np.arange(300) // 2
SAID = pd.DataFrame({"a": ["yes"] * 300, "b": Y})
GRADES = np.where(X["debt"] > 90, "maybe", Y)
WEIGHTS, AMOUNTS = np.arange(300) % 3, X["age"] + X["debt"]
PASSED = pd.DataFrame({"a": X["age"] > 30, "b": X["age"] > 31, "c": X["debt"] > 90})
GUESSED = np.where((Y == "yes") ^ (X["age"] > 90), "yes", "no")
BANDED = X.assign(band=np.where(X["debt"] > 60, "high", "low"))
MAILED = np.random.default_rng(1).random(len(X)) < 0.5
TABLES = {
    "effect": {"y": None, "outcome": Y == "yes", "treatment": MAILED},
    "audit": {"X": BANDED, "predictions": GUESSED, "score": X["age"]},
    "weights": {"weights": WEIGHTS},
    "number": {"y": AMOUNTS},
    "auto-groups": {"y": GRADES, "groups": GROUPS},
    "classes": {"y": GRADES},
    "selective": {"X": X["age"], "predictions": SAID["a"]},
    "comparison": {"X": PASSED, "y": None},
    "monitor": {"X": PASSED["a"][:12], "y": None, "groups": GROUPS[:12]},
    "group-threshold": {"groups": GROUPS},
    "group-best": {"groups": GROUPS},
    "group-answers": {"X": X["age"], "predictions": SAID["a"], "groups": GROUPS},
    "cascade": {"predictions": SAID},
}
COSTLY = {
    "effect": lambda: shatterproof.effect(
        X, Y == "yes", MAILED, propensity=0.5, cost=0.1, conditions=1, min_share=0.4
    ),
    "audit": lambda: shatterproof.audit(
        BANDED, Y, GUESSED, by="band", score=X["age"], conditions=1, min_share=0.15, max_rate=0.5
    ),
    "comparison": lambda: shatterproof.compare(PASSED, baseline="c"),
    "monitor": lambda: shatterproof.monitor(PASSED["a"][:12], limit=0.1, groups=GROUPS[:12]),
    "best": lambda: shatterproof.choose_threshold(X["age"], Y, best="f1"),
    "rate": lambda: shatterproof.choose_threshold(X["age"], Y, at=71, rate="f1"),
    "group-best": lambda: shatterproof.choose_threshold(X["age"], Y, best="error", groups=GROUPS),
    "group-answers": lambda: shatterproof.choose_threshold(
        X["age"], Y, predictions=SAID["a"], max_error=0.5, groups=GROUPS
    ),
    "group-threshold": lambda: shatterproof.choose_threshold(
        X["age"], Y, recall=0.6, groups=GROUPS
    ),
    "weights": lambda: shatterproof.certify(
        X, Y, "halfspace", choose=1, miss_cost=2, weights=WEIGHTS, max_weight=2
    ),
    "number": lambda: shatterproof.certify(X, AMOUNTS, loss="absolute", range=(0, 240), max_size=2),
    "auto-groups": lambda: shatterproof.certify(X, GRADES, groups=GROUPS, max_size=2),
    "goal": lambda: shatterproof.certify(X, Y, recall=0.6, max_size=2),
    "class-goal": lambda: shatterproof.certify(X, Y, "stump", fpr=0.4),
}
MAKERS = {
    "classes": lambda: shatterproof.certify(X, GRADES, "stump"),
    "auto": lambda: shatterproof.certify(X, Y),
    "stump": lambda: shatterproof.certify(X, Y, "stump", target=0.25, attempts=2, look=2),
    "groups": lambda: shatterproof.certify(X, Y, "interval", groups=GROUPS),
    "box": lambda: shatterproof.certify(X, Y, "anchored-box", positive="no"),
    "halfspace": lambda: shatterproof.certify(X, Y, "halfspace", choose=1),
    "rademacher": lambda: shatterproof.certify(X, Y, "stump", bound="rademacher"),
    "threshold": lambda: shatterproof.choose_threshold(X["age"], Y, precision=0.5, recall=0.6),
    "at": lambda: shatterproof.choose_threshold(X["age"], Y, at=71),
    "selective": lambda: shatterproof.choose_threshold(
        X["age"], Y, predictions=SAID["a"], max_error=0.4
    ),
    "cascade": lambda: shatterproof.choose_threshold(X, Y, predictions=SAID, max_error=0.4),
    "lattice": lambda: shatterproof.choose_threshold(X["age"], Y, precision=0.5, prevalence=0.3),
    "model": lambda: shatterproof.certify_model(
        DecisionTreeClassifier(max_depth=2).fit(X, Y), X, Y
    ),
}


def saved_form(kind, path):
    shatterproof.save((MAKERS | COSTLY)[kind](), path)
    return json.loads(path.read_text())


def forge(saved, path):
    body = {key: value for key, value in saved.items() if key != "checksum"}
    checksum = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
    path.write_text(json.dumps(body | {"checksum": checksum}))
    return path


def edited(saved, place, value):
    changed = copy.deepcopy(saved)
    reduce(lambda inner, key: inner[key], place[:-1], changed)[place[-1]] = value
    return changed


def leaves(value, place=()):
    inner = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, item in inner:
        yield (*place, key), item
        yield from leaves(item, (*place, key))


def other_values(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, type(value)(value / 2) if value else -1]
    if isinstance(value, str):
        return [value + "s", value[1:]]
    return [1, "x"] if value is None else [[] if value else None]


def verified(path, kind, with_table):
    table = {"X": X, "y": Y, "groups": GROUPS if kind == "groups" else None} if with_table else {}
    table |= TABLES.get(kind, {}) if with_table else {}
    try:
        return shatterproof.verify(shatterproof.load(path), **table)
    except shatterproof.InputError:
        return False


@pytest.mark.parametrize("with_table", [pytest.param(False, marks=pytest.mark.slow), True])
@pytest.mark.parametrize(
    "kind", [*MAKERS, *(pytest.param(kind, marks=pytest.mark.slow) for kind in COSTLY)]
)
@pytest.mark.thorough
def test_any_one_edit_fails_or_is_listed_as_trusted(kind, with_table, tmp_path):
    path, with_table = tmp_path / "forged.json", with_table and kind != "model"
    saved = saved_form(kind, path)
    assert verified(forge(saved, path), kind, with_table)
    unlisted = []
    for place, value in leaves({key: item for key, item in saved.items() if key != "checksum"}):
        for other in (other for other in other_values(value) if other != value):
            result = verified(forge(edited(saved, place, other), path), kind, with_table)
            names = {".".join(map(str, place[:depth])) for depth in (1, 2)}
            names.add(".".join([key for key in place if isinstance(key, str)][:3]))
            if result and not names & set(
                str(result).partition("trust")[2].replace(":", ",").replace(",", " ").split()
            ):
                unlisted.append((place, other))
    # A bound on the whole class covers any cut that splits the rows alike.
    assert unlisted == [(("rule", "region", "value"), 71.0)] * (kind == "rademacher" and with_table)


@pytest.mark.parametrize(
    ("kind", "place", "value", "named"),
    [
        ("stump", ("rule", "negative"), "maybe", "where the table has"),
        ("stump", ("rule", "region", "shown_as"), "date", "as the kind"),
        ("groups", ("rule", "region", "shown_as"), "date", "as the kind"),
        ("box", ("rule", "region", "sides", 0, "kind"), "date", "as the kind"),
        ("box", ("rule", "region", "sides", 0, "upper"), 71.0, "not at the value of any row"),
        ("stump", ("assumptions",), [], "assumptions"),
        ("auto", ("class",), "Auto", "class is Auto"),
    ],
)
def test_a_careful_forgery_fails(kind, place, value, named, tmp_path):
    path = tmp_path / "forged.json"
    forge(edited(saved_form(kind, path), place, value), path)
    assert named in " ".join(verified(path, kind, True).problems)


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("v1-auto-anchored", ("class",), "Auto"),
        ("v1-auto-pilot", ("class",), " auto"),
        ("v1-stump", ("errors",), 1),
        ("v1-stump", ("approved",), True),
    ],
)
def test_a_forgery_of_the_first_format_fails(name, place, value, cli, tmp_path):
    saved = json.loads(
        (SAVED.parents[1] / "fixtures" / "certificates" / f"{name}.json").read_text()
    )
    assert cli("verify", forge(saved, tmp_path / "rule.json")).status == 0
    assert cli("verify", forge(edited(saved, place, value), tmp_path / "rule.json")).status == 1


def test_another_number_of_draws_fails_even_with_its_own_limit(tmp_path):
    path = tmp_path / "forged.json"
    saved = saved_form("rademacher", path)
    limit = shatterproof.theorems.risk.rademacher.upper_limit(saved["errors"], 300, 0.05, 0, 10**6)
    saved["risk_upper"] = saved["claims"][0]["limit"] = limit
    for evidence in (saved["evidence"], saved["claims"][0]["evidence"]):
        evidence.update(draws=10**6, draws_total=0)
    assert "draws must be" in verified(forge(saved, path), "rademacher", False).problems[0]


def test_a_key_given_twice_is_refused(cli, tmp_path):
    path = tmp_path / "rule.json"
    saved_form("stump", path)
    path.write_text(path.read_text().replace('"risk_upper"', '"risk_upper": 0.001, "risk_upper"'))
    run = cli("verify", path)
    assert run.status == 2
    assert 'the key "risk_upper" is given twice' in run.err


def test_it_prints_the_claim_and_what_it_took_on_trust(cli):
    folder = SAVED.parents[1] / "fixtures" / "certificates"
    run = cli("verify", folder / "v1-auto-pilot.json", folder / "v1-rows.csv")
    claim, _, trust = " ".join(run.out.split()).partition("trust")
    assert "the error on new rows is at most" in claim
    assert "came from the pilot rows alone" in trust
    assert "data_sha256" not in trust


@pytest.mark.parametrize("fresh", [False, True])
def test_a_model_is_saved_and_verified_from_its_counts(fresh, cli, tmp_path):
    model = DecisionTreeClassifier(max_depth=2).fit(X, Y)
    result = shatterproof.certify_model(model, X, Y, fresh=fresh)
    shatterproof.save(result, tmp_path / "model.json")
    assert shatterproof.load(tmp_path / "model.json") == result
    assert cli("verify", tmp_path / "model.json").status == 0
    assert cli("verify", tmp_path / "model.json", ROWS).status == 2
    assert cli("predict", tmp_path / "model.json", ROWS).status == 2
