"""`certify`, `predict` and `verify` as a user meets them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs

import shatterproof

from support.released import figures_of


@pytest.fixture
def loans(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "income": rng.integers(20, 100, 400) * 1000,
            "region": rng.choice(["north", "south", "east"], 400),
            "customer": rng.integers(0, 150, 400),
        }
    )
    risky = (table["income"] < 50_000) ^ (rng.random(400) < 0.05)
    table.assign(default=np.where(risky, "yes", "no")).to_csv(tmp_path / "loans.csv", index=False)
    return tmp_path / "loans.csv"


@pytest.fixture
def certify(cli, loans):
    return lambda *options: cli("certify", loans, "--label", "default", *options)


@pytest.fixture
def saved(certify, tmp_path):
    certify("--class", "stump", "--save", tmp_path / "rule.json")
    return tmp_path / "rule.json"


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def test_the_text_has_the_rule_the_limit_and_the_assumptions(certify):
    run = certify("--class", "stump")
    assert run.status == 0
    for phrase in (
        "yes if income <= 49000, otherwise no",
        "no stump does better",
        "95% confidence",
        "always saying no",
        "independent rows",
    ):
        assert phrase in run.out


def test_the_example_needs_no_file(cli):
    result = cli("certify", "--example", "breast-cancer", "--class", "stump", "--json").json
    assert (result["n"], result["errors"], result["optimal"]) == (569, 44, True)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--class", "tree:2", "--group", "customer", "--seed", "3"],
        ["--class", "stump", "--bound", "hypergeometric", "--attempts", "3"],
        ["--class", "stump", "--bound", "rademacher"],
        ["--class", "intervals:2", "--ignore", "region"],
        ["--class", "halfspace", "--ignore", "region"],
        ["--class", "ball", "--ignore", "region", "--choose", "1"],
        ["--class", "box", "--ignore", "region", "--target", "0.3"],
    ],
    ids=" ".join,
)
def test_save_predict_and_verify(options, cli, certify, loans, tmp_path):
    path = tmp_path / "rule.json"
    printed = certify(*options, "--save", path, "--json").json
    assert figures_of(json.loads(path.read_text())) == figures_of(printed)
    assert json.loads(json.dumps(shatterproof.load(path).to_dict())) == printed
    assert cli("verify", path, "--json").json["valid"]
    assert cli("verify", path, loans, "--json").json["recounted"]
    assert cli("verify", path, loans).status == 0
    if "--group" not in options:
        predicted = cli("predict", path, loans).out.split()
        assert predicted[0] == "prediction"
        assert sum(pd.read_csv(loans)["default"] != predicted[1:]) == printed["errors"]


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("risk_upper", 0.05, "risk_upper"),
        ("risk_upper", 0.9, "risk_upper"),
        ("errors", 30, "do not fit"),
        ("errors", 9000, "errors"),
        ("n", 4000, "do not fit"),
        ("delta", 0.001, "risk_upper"),
        ("dim", 1, "paid for"),
        ("class", "interval", "no member"),
        ("bound", "pilot", "bound"),
        ("label", "other", "checksum"),
    ],
)
def test_an_edited_certificate_fails(key, value, named, cli, saved):
    edit(saved, lambda content: content.update({key: value}))
    run = cli("verify", saved, "--json")
    assert (run.status, run.json["valid"]) == (1, False)
    assert named in " ".join(run.json["problems"])


def test_an_edited_rule_fails_and_predict_warns(cli, saved, loans):
    edit(saved, lambda content: content["rule"]["region"].update(value=50_000))
    assert cli("verify", saved).status == 1
    assert "proves nothing" in cli("predict", saved, loans).err


def test_reformatting_is_no_edit(cli, saved):
    saved.write_text(json.dumps(json.loads(saved.read_text()), sort_keys=True), "utf-8-sig")
    assert cli("verify", saved).status == 0


def test_another_table_fails(cli, saved, loans):
    table = pd.read_csv(loans)
    table.assign(customer=table["customer"] + 1).to_csv(loans, index=False)
    assert "hash" in cli("verify", saved, loans).out
    table.assign(income=table["income"] + 9000).to_csv(loans, index=False)
    run = cli("verify", saved, loans)
    assert run.status == 1
    assert "the table gives" in run.out


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "{}", "not a shatterproof certificate"),
        (lambda text: text.replace('"format_version": 3', '"format_version": 99'), "Upgrade"),
        (lambda text: text.replace('"split"', '"spline"'), "damaged"),
        (lambda text: text.replace('"n":', '"m":'), "n is missing"),
    ],
)
def test_a_damaged_certificate_gets_one_line(damage, named, cli, saved):
    saved.write_text(damage(saved.read_text()))
    run = cli("verify", saved)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert named in run.err


def test_a_failed_save_leaves_the_old_certificate(certify, saved, monkeypatch):
    before = saved.read_bytes()

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    assert certify("--save", saved).status == 2
    assert saved.read_bytes() == before
    assert sorted(path.name for path in saved.parent.iterdir()) == ["loans.csv", "rule.json"]


def test_predict_keeps_columns_and_warns_of_new_gaps(cli, saved, tmp_path):
    (tmp_path / "new.csv").write_text("id,Income\n007,30000\n=x,\n")
    run = cli("predict", saved, tmp_path / "new.csv", "--keep", "id")
    assert run.out == "id,prediction\n007,yes\n'=x,no\n"
    assert "line 3" in run.err


def test_attempts_divide_delta(certify):
    shared = certify("--class", "stump", "--attempts", "5", "--json").json
    assert (
        shared["risk_upper"]
        == certify("--class", "stump", "--delta", "0.01", "--json").json["risk_upper"]
    )


def test_a_missed_target_estimates_the_rows_needed(certify):
    run = certify("--class", "stump", "--target", "0.08", "--json")
    assert (run.status, run.json["target_met"]) == (1, False)
    rate, needed = run.json["errors"] / 400, run.json["rows_needed"]
    for n, met in ((needed, True), (needed * 8 // 10, False)):
        rows = np.arange(n)[:, None] + np.random.default_rng(0).random((n, 3))
        labels = rows[:, 0] < n // 2
        labels[np.linspace(n // 2 + 9, n - 9, int(rate * n)).astype(int)] = True
        assert shatterproof.certify(rows, labels, "stump", target=0.08).target_met is met
    assert "More rows alone" in certify("--class", "stump", "--target", "0.01").out


@pytest.mark.thorough
def test_a_useless_certificate_says_so(certify):
    assert "not useful yet" in certify("--features", "customer", "--class", "stump").out
    assert "not useful" not in certify("--class", "stump").out


def test_an_identifier_is_left_out_and_still_paid_for(certify, loans):
    without = certify("--class", "stump", "--json").json
    pd.read_csv(loans).assign(id=[f"L-{row}x" for row in range(400)]).to_csv(loans, index=False)
    run = certify("--class", "stump", "--json")
    assert "identifier" in run.err
    assert run.json["risk_upper"] > without["risk_upper"]
    assert run.json["best_risk_lower"] is None


def test_repeated_rows_are_warned_of(certify, loans):
    assert "repeat" not in certify("--class", "stump").err
    pd.concat([pd.read_csv(loans)] * 3).to_csv(loans, index=False)
    assert "--group" in certify("--class", "stump").err


def test_one_label_against_the_rest(cli, loans):
    run = cli(
        "certify", loans, "--label", "region", "--positive", "east", "--class", "stump", "--json"
    )
    assert (run.json["rule"]["positive"], run.json["rule"]["negative"]) == ("east", "not east")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--class", "stmp"], 'Did you mean "stump"'),
        (["--class", "tree:99"], "from 1 to 8"),
        (["--class", "vc:3"], "no search"),
        (["--class", "interval"], 'column "region", line 2'),
        (["--delta", "nan"], "between 0 and 1"),
        (["--features", "income,default"], "cannot be in --features"),
        (["--bound", "anchored"], "auto"),
        (["--choose", "2"], "auto"),
        (["--attempts", "0"], "attempts"),
        (["--seed", "-1"], "seed"),
        (["--time-limit", "-1"], "time limit"),
    ],
)
def test_bad_options_get_one_line(options, named, certify):
    run = certify(*options)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert named in run.err


@pytest.mark.parametrize(
    "options",
    [["--class", "stump"], ["--class", "tree:3"], ["--class", "ball", "--ignore", "region"]],
)
def test_pictures_and_exports_are_written(options, certify, tmp_path):
    files = {"--plot": "a.svg", "--sql": "a.sql", "--python": "a.py"}
    certify(*options, *(f"{flag}={tmp_path / name}" for flag, name in files.items()))
    assert "<svg" in (tmp_path / "a.svg").read_text()
    assert "income" in (tmp_path / "a.sql").read_text()
    assert "def predict(row)" in (tmp_path / "a.py").read_text()


def test_a_class_without_a_name_verifies_but_is_not_saved(tmp_path):
    system = shatterproof.SetSystem([{"a"}, {"a", "b"}, {"c"}])
    rows, labels = ["a", "b", "c"] * 9, [1, 1, 0] * 9
    certificate = shatterproof.certify(rows, labels, system)
    assert certificate.errors == 0
    assert shatterproof.verify(certificate, rows, labels)
    with pytest.raises(shatterproof.InputError, match="cannot be saved"):
        shatterproof.save(certificate, tmp_path / "rule.json")


def test_a_cut_moved_off_its_row_fails_even_with_the_same_errors():
    rows, labels = np.arange(50.0), np.arange(50) > 20
    certificate = shatterproof.certify(rows, labels, "stump")
    moved = replace(certificate.rule, region=structs.replace(certificate.rule.region, value=20.5))
    (problem,) = shatterproof.verify(replace(certificate, rule=moved), rows, labels).problems
    assert "not at the value of any row" in problem


def test_nothing_is_saved_that_would_not_open(tmp_path):
    certificate = shatterproof.certify([1.0, 2.0], [0.0, np.inf], "stump")
    with pytest.raises(shatterproof.InputError, match="JSON"):
        shatterproof.save(certificate, tmp_path / "rule.json")
    assert not list(tmp_path.iterdir())
