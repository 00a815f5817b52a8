from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import shatterproof
from shatterproof import InputError, monitor
from shatterproof.theorems.risk.betting import STEPS, Histogram, in_steps
from shatterproof.theorems.sequential import alarm, running


def shifting(seed, rates=(0.08, 0.15), sizes=(5000, 3000)):
    return (np.random.default_rng(seed).random(sum(sizes)) < np.repeat(rates, sizes)) * 1.0


def test_a_late_change_is_found_quickly():
    delays = [monitor(shifting(seed), limit=0.1).alarm_row - 5000 for seed in range(25)]
    assert min(delays) > 0
    assert np.median(delays) <= 850


def test_the_capital_is_just_below_the_exact_sum_over_all_starts():
    losses = np.random.default_rng(0).beta(1, 4, 25)
    excess = [Fraction(x) for x in alarm.excess(in_steps(losses), 0.2).tolist()]
    waiting, bets = [Fraction(x) for x in alarm.unstaked(0, 25).tolist()], alarm.bets(0.2).tolist()
    capital = monitor(losses, limit=0.2, range=(0, 1)).claims[0].evidence.capital
    for bet, held in zip(bets, capital, strict=True):
        factors = np.array([1 + Fraction(bet) * gap for gap in excess])
        starts = enumerate(pairwise(waiting))
        exact = sum((before - after) * factors[s:].prod() for s, (before, after) in starts)
        assert 1 - 1e-11 < Fraction(held) * len(bets) / exact <= 1


def at_the_limit(kind, seed, n):
    rng = np.random.default_rng(seed)
    if kind == "groups":
        return {"losses": np.repeat(rng.random(n // 10) < 0.1, 10), "groups": np.arange(n) // 10}
    return {"losses": rng.random(n) < 0.1 if kind == "binary" else rng.beta(0.1, 0.9, n)}


@pytest.mark.parametrize("kind", ["binary", "skewed", "groups"])
@pytest.mark.parametrize(
    ("trials", "n"), [(12, 4000), pytest.param(100, 50_000, marks=pytest.mark.slow)]
)
def test_false_alarms_and_limits_stay_within_delta(kind, trials, n):
    wrong = 0
    for seed in range(trials):
        watch = monitor(**at_the_limit(kind, seed, n), limit=0.1, range=(0, 1), delta=0.4)
        wrong += watch.alarm or any(not x.lower <= 0.1 <= x.upper for x in (*watch.trace, watch))
    assert wrong <= 0.4 * trials


def test_clustered_rows_raise_false_alarms_unless_they_are_grouped():
    rows = (at_the_limit("groups", seed, 4000)["losses"] for seed in range(10))
    assert sum(monitor(losses, limit=0.1).alarm for losses in rows) >= 5


def test_the_exact_chance_that_a_running_limit_ever_fails():
    def chance(stretch, rate=0.5, delta=0.3):
        alive = np.ones(1)
        for n in range(1, 120):
            alive = np.convolve(alive, [1 - rate, rate])
            for k in range(n // 2, n + 1):
                lower = running.rough_lower_limit(Histogram([0, STEPS], [n - k, k]), delta)
                if k / n - stretch * (k / n - lower) > rate:
                    alive[k:] = 0
                    break
        return 1 - alive.sum()

    assert chance(1) <= 0.3 < chance(0.5)


def test_the_limits_follow_a_drifting_mean():
    watch = monitor(shifting(1, (0.02, 0.4), (3000, 1000)), limit=0.5)
    assert watch.lower < 0.115 < watch.upper < watch.lower + 0.05
    assert watch.trace[-1].lower == pytest.approx(watch.lower, abs=1e-5)


@pytest.mark.parametrize("grouped", [False, True])
def test_batches_and_saving_do_not_change_a_digit(grouped, tmp_path):
    rng = np.random.default_rng(2)
    losses = 5 * rng.beta(np.repeat([0.2, 0.6], 1500), 2)
    groups = np.sort(rng.integers(0, 900, 3000)) if grouped else None
    whole = monitor(losses, limit=0.6, range=(0, 5), groups=groups)
    watch = monitor(limit=0.6, range=(0, 5))
    for start, stop in pairwise([0, 1, 1, 2, *sorted(rng.integers(3, 3000, 8)), 3000]):
        watch = watch.update(losses[start:stop], groups=groups[start:stop] if grouped else None)
        shatterproof.save(watch, tmp_path / "state.json")
        watch = shatterproof.load(tmp_path / "state.json")
    assert whole.alarm_row > 1500
    assert watch == whole
    assert shatterproof.verify(watch, losses, groups=groups)
    assert not shatterproof.verify(watch, losses[::-1], groups=groups)


def test_the_state_stays_small(tmp_path):
    losses = np.random.default_rng(3).random(65_000) ** 4
    shatterproof.save(
        monitor(losses, limit=0.5, range=(0, 1), groups=range(65_000)), tmp_path / "state.json"
    )
    assert (tmp_path / "state.json").stat().st_size < 100_000


def test_a_group_that_comes_back_is_refused():
    with pytest.raises(InputError, match='row 2: the group "a" comes back'):
        monitor([0, 0, 0], limit=0.1, groups=["a", "b", "a"])
    with pytest.raises(InputError, match="comes back"):
        monitor([0, 0], limit=0.1, groups=[1, 2]).update([0], groups=[1.0])


def test_labels_with_predictions_in_any_spelling():
    assert monitor(y=["Yes", "no", "no"], predictions=[1, 1, 0], limit=0.1).estimate == 0.333333333
    assert monitor(y=["a", "b"], predictions=["a", "c"], limit=0.1).estimate == 0.5
    with pytest.raises(InputError, match="scores or amounts"):
        monitor(y=[0, 1], predictions=[0.2, 0.9], limit=0.1)


def loans(n, seed, noise):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"income": rng.integers(0, 100, n)})
    late = (rows["income"] < 40) ^ (rng.random(n) < noise)
    return rows, pd.Series(np.where(late, "yes", "no"), name="late")


def test_a_certificate_is_watched_against_its_own_limit():
    certificate = shatterproof.certify(*loans(1000, 0, 0.05), "stump")
    watch = monitor(*loans(500, 1, 0.05), certificate=certificate)
    assert (watch.limit, watch.alarm) == (certificate.risk_upper, False)
    assert "with 90% confidence" in " ".join(str(watch).split())
    watch = watch.update(X={"income": [99]}, y=["no"])
    assert 500 < watch.update(*loans(500, 2, 0.3)).alarm_row < 800
    with pytest.raises(InputError, match='"maybe" is not among the labels'):
        watch.update(X={"income": [99]}, y=["maybe"])


@pytest.mark.parametrize("models", [1, 2])
def test_a_selective_threshold_is_watched_on_the_answers_it_accepts(models, cli, tmp_path):
    rng, path, saved = np.random.default_rng(0), tmp_path / "rows.csv", tmp_path / "gate.json"
    sure = rng.random((2, 1500))
    said = np.where(rng.random((2, 1500)) < sure**0.3, "cat", "dog")
    rows = pd.DataFrame({"a": sure[0], "b": sure[1], "p": said[0], "q": said[1], "truth": "cat"})
    rows.to_csv(path, index=False)
    asked = ["--score", "a,b"[: 2 * models - 1], "--prediction", "p,q"[: 2 * models - 1]]
    cli("threshold", path, *asked, "--label", "truth", "--max-error", 0.12, "--save", saved)
    certificate, run = (
        shatterproof.load(saved),
        cli("monitor", path, "--certificate", saved, "--json"),
    )
    assert (run.status, run.json["limit"], run.json["n"]) == (0, 0.12, certificate.accepted)
    assert run.json["estimate"] == pytest.approx(certificate.wrong / certificate.accepted)
    assert monitor(rows, ["dog"] * 1500, certificate=certificate).alarm


def test_a_rate_counts_only_its_own_rows():
    X, y = loans(2000, 0, 0.05)
    certificate = shatterproof.choose_threshold(X["income"], y, at=39, direction="lower")
    with pytest.raises(InputError, match="rate="):
        monitor(X, y, certificate=certificate)
    watch = monitor(X, y, certificate=certificate, rate="recall")
    assert (watch.rows, watch.n) == (2000, certificate.positives)
    assert watch.estimate == pytest.approx(1 - certificate.true_positives / watch.n)
    assert watch.limit == pytest.approx(1 - certificate.recall_lower)


def test_a_floor_is_not_taken_for_a_ceiling_on_misses():
    X, y = loans(2000, 0, 0.05)
    certificate = shatterproof.choose_threshold(X["income"], y, at=39, direction="lower")
    with pytest.raises(InputError, match=r"For that floor, give 0\.2\."):
        monitor(X, y, certificate=certificate, rate="recall", limit=0.8)
    assert monitor(X, y, certificate=certificate, rate="recall", limit=0.2).limit == 0.2
    lax = monitor(X, y, certificate=certificate, rate="fnr", limit=0.8)
    assert monitor(X, y, certificate=certificate, rate="recall", limit=0.8, resume=lax).rows == 4000


def test_verify_says_what_a_quiet_monitor_claims_and_needs():
    watch = monitor([0] * 95 + [1] * 5, limit=0.1)
    assert "no alarm has been raised" in str(shatterproof.verify(watch))
    assert "Give them all" in shatterproof.verify(watch, [0] * 50).problems[0]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"losses": [0, 2], "limit": 0.1, "range": (0, 1)}, "row 1: 2 lies outside"),
        ({"losses": [0, np.nan], "limit": 0.1}, "row 1: the value is missing"),
        ({"losses": [0]}, "limit="),
        ({"losses": [0], "limit": 10}, "strictly inside"),
        ({"losses": [0], "limit": np.nan}, "strictly inside"),
        ({"y": [0], "limit": 0.1}, "labels with predictions"),
        ({"losses": [0], "certificate": "rule.json"}, "takes a certificate"),
    ],
)
def test_bad_input(arguments, named):
    with pytest.raises(InputError, match=named):
        monitor(**arguments)


def test_a_daily_job_gives_the_answer_of_one_run(cli, tmp_path):
    rows, state = pd.DataFrame({"wrong": shifting(5, (0.05, 0.3), (600, 300))}), tmp_path / "s.json"
    asked = ["--loss", "wrong", "--limit", 0.1, "--json"]
    for name, part in {"all": rows, "monday": rows[:500], "tuesday": rows[500:]}.items():
        part.to_csv(tmp_path / f"{name}.csv", index=False)
    assert cli("monitor", tmp_path / "monday.csv", *asked, "--state", state).status == 0
    kept = state.read_bytes()
    for name, more, named in [
        ("monday", ["--limit", 0.2], "count only once"),
        ("all", [], "count only once"),
        ("tuesday", ["--limit", 0.2], "another limit"),
        ("tuesday", ["--save", state], "cannot write"),
    ]:
        run = cli("monitor", tmp_path / f"{name}.csv", *asked, *more, "--state", state)
        assert (run.status, state.read_bytes()) == (2, kept)
        assert named in run.err
    resumed = cli("monitor", tmp_path / "tuesday.csv", *asked, "--state", state)
    assert resumed.status == 1
    assert resumed.json == cli("monitor", tmp_path / "all.csv", *asked).json
    assert cli("verify", state, tmp_path / "all.csv").status == 0
    assert cli("verify", state, tmp_path / "monday.csv").status == 1
    assert shatterproof.load(state).plot().axes


def test_the_command_takes_a_certificate_or_predictions(cli, tmp_path):
    shatterproof.save(shatterproof.certify(*loans(500, 0, 0.05), "stump"), tmp_path / "rule.json")
    X, y = loans(400, 1, 0.3)
    path, saved = tmp_path / "new.csv", tmp_path / "watch.json"
    X.assign(late=y, said=X["income"] < 40).to_csv(path, index=False)
    by_rule = cli("monitor", path, "--certificate", tmp_path / "rule.json", "--json")
    asked = ["--label", "late", "--prediction", "said", "--limit", by_rule.json["limit"]]
    by_columns = cli("monitor", path, *asked, "--json", "--save", saved)
    assert by_rule.status == by_columns.status == 1
    assert by_rule.json["alarm_row"] == by_columns.json["alarm_row"]
    assert cli("verify", saved, path).status == 0


def test_a_folder_counts_only_once(cli, tmp_path):
    (folder := tmp_path / "days").mkdir()
    asked = ["monitor", folder, "--loss", "wrong", "--limit", 0.5, "--state", tmp_path / "s.json"]
    for day, status in ((1, 0), (2, 2)):
        pd.DataFrame({"wrong": [0, 1, 0]}).to_parquet(folder / f"{day}.parquet")
        assert cli(*asked).status == status
    assert cli(*asked, "--new-rows", "--json").json["rows"] == 9


def test_a_file_from_an_earlier_day_counts_only_once(cli, tmp_path):
    asked = ["--loss", "wrong", "--limit", 0.5, "--state", tmp_path / "s.json"]
    for day, status in ((0, 0), (1, 0), (2, 0), (0, 2), (1, 2), (3, 0)):
        path = tmp_path / f"{day}.csv"
        pd.DataFrame({"wrong": shifting(day, (0.1,), (400,))}).to_csv(path, index=False)
        assert cli("monitor", path, *asked).status == status
    assert cli("monitor", tmp_path / "0.csv", *asked, "--new-rows", "--json").json["rows"] == 2000


def test_a_limit_for_rows_promises_nothing_about_groups():
    certificate, rows = shatterproof.certify(*loans(1000, 0, 0.05), "stump"), loans(100, 1, 0.05)
    groups = np.arange(100) // 5
    at_once = monitor(*rows, certificate=certificate, groups=groups)
    later = monitor(certificate=certificate).update(*rows, groups=groups)
    assert at_once.source == later.source
    assert "90% confidence" not in " ".join(str(at_once).split())


def test_a_certificate_keeps_its_positive_label_and_an_audit_is_none():
    from sklearn.tree import DecisionTreeClassifier

    X = np.random.default_rng(0).random((400, 1))
    y = np.where(X[:, 0] > 0.5, "ham", "spam")
    model = DecisionTreeClassifier().fit(X[:50], y[:50])
    proved = shatterproof.certify_model(model, X, y, fresh=True, rate="recall", positive="ham")
    assert not monitor(y=y, predictions=y, certificate=proved, positive="ham").alarm
    with pytest.raises(InputError, match='positive label is "ham"'):
        monitor(y=y, predictions=y, certificate=proved, positive="spam")
    with pytest.raises(InputError, match="no limit that can be watched"):
        monitor(y=y, predictions=y, certificate=shatterproof.audit(None, y, y))
