import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, multinomial

import shatterproof
from shatterproof import InputError, compare
from shatterproof.core.losses.rates import RATES


def paired(fixes, breaks, same, **about):
    rows = np.repeat([[0, 1], [1, 0], [1, 1]], [fixes, breaks, same], axis=0)
    return pd.DataFrame(rows, columns=["old", "new"]).assign(**about)


def topics(*tables):
    named = (table.assign(topic=f"t{place}") for place, table in enumerate(tables))
    return pd.concat(named, ignore_index=True).sample(frac=1, random_state=0)


def gate(table, margin=0, **options):
    return compare(table, baseline="old", margin=margin, **options)


def fewest(against, level):
    """The wins with which McNemar's exact test outweighs so many losses."""
    return next(wins for wins in range(999) if binom.sf(wins - 1, wins + against, 0.5) <= level)


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("lower", [False, True])
def test_the_levels_of_a_pass_and_of_a_failure(copies, lower):
    def verdict(fixes, breaks):
        table = paired(fixes, breaks, 99)
        table = table.assign(**{f"copy {k}": table["new"] for k in range(1, copies)})
        return gate(1 - table if lower else table, lower_is_better=lower).verdict

    fixes, breaks = fewest(200, 0.028 / copies), fewest(200, 0.02 / copies)
    assert [verdict(fixes, 200), verdict(fixes - 1, 200)] == ["pass", "undecided"]
    assert [verdict(200, breaks), verdict(200, breaks - 1)] == ["fail", "undecided"]


def test_a_pass_does_not_pay_for_the_parts_and_a_failure_does():
    fine, fixes, breaks = paired(90, 0, 10), fewest(60, 0.0225), fewest(60, 0.015 / 8)
    for counts, verdict in {
        (fixes, 60): "pass",
        (fixes - 1, 60): "undecided",
        (60, breaks - 1): "undecided",
        (60, breaks): "fail",
    }.items():
        result = gate(topics(*[fine] * 7, paired(*counts, 10)), by="topic")
        assert (result.verdict, result.by[0].value, result.by[0].verdict) == (
            verdict,
            "t7",
            verdict,
        )
        assert (result.by[0].lower >= 0) == (verdict == "pass")
    assert 'where topic is "t7"' in " ".join(str(result).split("Worst")[0].split())


def test_a_candidate_at_the_margin_passes_and_fails_within_its_shares():
    n, law, chance = 12, [0.15, 0.35, 0.5], dict.fromkeys(["pass", "fail", "undecided"], 0)
    for fixes in range(n + 1):
        for breaks in range(n + 1 - fixes):
            counts = (fixes, breaks, n - fixes - breaks)
            verdict = gate(paired(*counts), 0.2, delta=0.2, independent=True).verdict
            chance[verdict] += multinomial.pmf(counts, n, law)
    assert 0.02 < chance["pass"] <= 0.56 * 0.2
    assert 0.02 < chance["fail"] <= 0.4 * 0.2


def test_all_that_a_gate_prints_holds_together():
    rng, wrong, gaps = np.random.default_rng(0), 0, {"0": -0.1, "1": -0.09, "2": 0.1}
    for _ in range(60):
        topic = rng.integers(0, 3, 300)
        rates = np.c_[np.full(300, 0.6), 0.6 + np.array([*gaps.values()])[topic]]
        table = pd.DataFrame(rng.random((300, 2)) < rates, columns=["old", "new"])
        result = gate(table, 0.1, by=topic, delta=0.3)
        (overall,) = result.differences
        held = [one.lower <= gaps[one.value] <= one.upper for one in result.by]
        wrong += not (all(held) and overall.lower <= -0.03 <= overall.upper)
    assert wrong <= 0.3 * 60


def test_several_candidates_pass_only_if_each_does():
    table = paired(60, 20, 300)
    table["bad"] = table["old"] * (np.arange(380) % 3 > 0)
    result = gate(table, 0.01)
    assert {one.name: one.verdict for one in result.rulings} == {"new": "pass", "bad": "fail"}
    assert str(result).startswith("Verdict    FAIL: bad is proven more than 1 point worse than old")


@pytest.mark.parametrize(
    ("counts", "verdict", "status", "allowed"),
    [((30, 5, 200), "pass", 0, 0), ((5, 6, 200), "undecided", 1, 0), ((3, 80, 150), "fail", 1, 1)],
)
def test_the_status_of_the_command(counts, verdict, status, allowed, cli, tmp_path):
    paired(*counts).to_csv(path := tmp_path / "a.csv", index=False)
    asked = ("compare", path, "--baseline", "old", "--margin", "0.01")
    run = cli(*asked, "--json", "--report", tmp_path / "a.html", "--save", tmp_path / "a.json")
    assert (run.status, run.json["verdict"]) == (status, verdict)
    assert verdict.upper() in (tmp_path / "a.html").read_text()
    assert cli(*asked, "--allow-undecided").status == allowed
    assert cli("verify", tmp_path / "a.json", path).status == 0
    assert cli("compare", path, "--allow-undecided").status == 2


def test_a_baseline_alone_leads_with_the_change_and_gives_no_verdict():
    result = compare(paired(3, 80, 150), baseline="old")
    lead = " ".join(str(result).split("Winner")[0].split())
    assert (result.verdict, "new is proven worse" in lead, "`margin=`" in lead) == (
        None,
        True,
        True,
    )
    parts = compare(topics(paired(3, 80, 150), paired(9, 9, 9)), baseline="old", by="topic")
    assert (parts.verdict, parts.by[0].upper < 0, "Verdict" in str(parts)) == (None, True, False)


@pytest.mark.parametrize(
    ("counts", "towards"), [((12, 10, 178), "pass"), ((0, 0, 50), "pass"), ((8, 20, 172), "fail")]
)
def test_the_items_needed_are_about_enough(counts, towards):
    needed, rng = gate(paired(*counts), 0.02).needed, np.random.default_rng(0)

    def share(n):
        draws = rng.multinomial(n, np.divide(counts, sum(counts)), 30)
        return np.mean([gate(paired(*x), 0.02, independent=True).verdict == towards for x in draws])

    assert needed.towards == towards
    assert share(needed.items) >= 0.7 > share(needed.items // 2)


def test_a_change_at_the_margin_may_never_be_decided():
    assert "may never decide" in " ".join(str(gate(paired(4, 6, 190), 0.01)).split())


def test_a_proven_loss_within_the_margin_reads_as_one_thing():
    text = " ".join(str(gate(paired(5, 40, 2000), 0.05)).split())
    assert text.startswith("Verdict PASS")
    assert "proven worse, but within the margin" in text


def test_a_limit_never_prints_as_the_margin_or_as_zero():
    table = paired(10, 10, 200)
    lower = gate(table).differences[0].lower
    for margin, verdict in ((-lower + 1e-6, "pass"), (-lower - 1e-6, "undecided")):
        result = gate(table, margin)
        shown = float(str(result).split("true change is ")[1].split("%")[0]) / 100
        assert (result.verdict, shown > -margin) == (verdict, verdict == "pass")


def test_dollars_are_no_percentages():
    costs = pd.DataFrame(np.random.default_rng(0).random((400, 2)) / 100, columns=["old", "new"])
    result = gate(costs, 0.002, range=(0, 0.01), lower_is_better=True, by=np.arange(400) % 2)
    assert "no more than 0.002 worse" in str(result)
    assert not [line for line in str(result).splitlines() if "%" in line and "change" in line]


def test_every_way_to_give_the_parts_agrees_and_verifies(cli, tmp_path):
    table = topics(paired(30, 9, 60), paired(9, 30, 60)).assign(hard=np.arange(198) % 2)
    table.loc[:20, "topic"] = None
    expected = gate(table, by=["topic", "hard"])
    assert {one.value for one in expected.by} == {"t0", "t1", None, "0", "1"}
    assert set(expected.ranking) == {"old", "new"}
    assert gate(table, by={name: table[name] for name in ("topic", "hard")}).by == expected.by
    assert gate(table, by=table["hard"]).by == gate(table, by="hard").by
    assert len(gate(table[["old", "new"]], by=["a", "b"] * 99).by) == 2
    assert shatterproof.verify(expected, table).recounted
    assert not shatterproof.verify(expected, table.assign(hard=np.arange(198) // 99))
    table.to_csv(path := tmp_path / "a.csv", index=False)
    asked = (
        "--baseline",
        "old",
        "--margin",
        "0",
        "--by",
        "topic,hard",
        "--plot",
        tmp_path / "a.svg",
    )
    run = cli("compare", path, *asked, "--json", "--save", tmp_path / "a.json")
    assert run.json["by"] == expected.to_dict()["by"]
    assert cli("verify", tmp_path / "a.json", path).status == 0


@pytest.mark.parametrize("rate", RATES)
def test_every_rate_is_gated_even_where_a_part_has_nothing_to_count(rate, tmp_path):
    rng = np.random.default_rng(0)
    y, part = (rng.random(200) < 0.4) & (np.arange(200) > 9), np.arange(200) > 9
    table = pd.DataFrame(y[:, None] + rng.normal(0, [0.9, 0.4], (200, 2)), columns=["old", "new"])
    table = table if rate == "auc" else table > 0.5
    result = gate(table, 0.05, y=y, rate=rate, by=part)
    shatterproof.save(result, tmp_path / "a.json")
    opened = shatterproof.load(tmp_path / "a.json")
    assert (opened, str(opened)) == (result, str(result))
    empty = [one.verdict for one in result.by if one.estimate is None]
    assert empty == ["undecided"] if rate in ("recall", "auc") else {*empty} <= {"undecided"}
    assert shatterproof.verify(opened, table, y, by=part).problems == ()


@pytest.mark.parametrize("role", ["groups", "strata", "weights"])
def test_parts_under_each_sampling(role):
    table = topics(paired(60, 9, 60), paired(5, 60, 64))
    given = {role: np.arange(258) // 3 if role == "groups" else 1 + np.arange(258) % 2}
    result = gate(table, by="topic", **given, max_weight=2 if role == "weights" else None)
    assert [one.verdict for one in result.by] == ["fail", "pass"]
    assert shatterproof.verify(result, table, **given).problems == ()


@pytest.mark.parametrize(("key", "value"), [("verdict", "pass"), ("margin", 0.9), ("splits", [])])
def test_an_edited_verdict_fails(key, value, tmp_path):
    path, table = tmp_path / "a.json", topics(paired(3, 60, 60), paired(9, 9, 60))
    shatterproof.save(gate(table, by="topic"), path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: value}))
    assert "checksum" not in shatterproof.verify(shatterproof.load(path)).problems[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"margin": 1}, "one point in a hundred is 0.01"),
        ({"margin": -0.01}, "at least 0"),
        ({"margin": float("nan")}, "at least 0"),
        ({"baseline": None}, "Name it with `baseline=`"),
        ({"ranks": True}, "run of their own"),
        ({"columns": ["old"], "by": "topic"}, "only candidate"),
        ({"by": "topik"}, 'Did you mean "topic"'),
        ({"by": [1, 2]}, "2 values of `by=`"),
        ({"by": "topic", "item": "pair"}, "rows of one item differ"),
    ],
)
def test_bad_input(options, cause):
    table = paired(5, 5, 10, topic=list("ab") * 10)
    table = table.assign(pair=np.arange(20) // 2) if "item" in options else table
    with pytest.raises(InputError, match=cause):
        compare(table, **{"baseline": "old", "margin": 0.01} | options)


def test_items_that_the_baseline_never_met_earn_no_pass():
    rng = np.random.default_rng(0)
    old = pd.DataFrame({"q": range(1000), "model": "old", "score": rng.random(1000) < 0.8})
    worse = old.assign(model="new", score=old.score & (rng.random(1000) < 0.92))
    options = {"item": "q", "candidate": "model", "score": "score", "missing": "worst"}
    options |= {"baseline": "old", "margin": 0.01}
    assert compare(pd.concat([old, worse]), **options).verdict == "fail"
    with pytest.raises(InputError, match="has no score for 200 of the items"):
        compare(pd.concat([old[:800], worse]), **options)
    blank = old.assign(score=(old.score * 1.0).where(old.q < 800))
    with pytest.raises(InputError, match="has no score for 200 of the items"):
        compare(pd.concat([blank, worse.astype({"score": float})]), **options)
    wide = {"old": blank.score, "new": worse.score}
    with pytest.raises(InputError, match="has no score for 200 of the items"):
        compare(wide, missing="worst", baseline="old", margin=0.01)
    better = old.assign(model="new", score=old.score | (rng.random(1000) < 0.5))
    assert compare(pd.concat([old[:990], better]), **options).verdict == "pass"


@pytest.mark.parametrize("lower", [False, True])
def test_a_baselines_blanks_weigh_what_their_items_do(lower):
    rng, part = np.random.default_rng(0), np.arange(5000) < 200
    old = np.where(part, 1.0, rng.random(5000) < 0.8)
    new = np.where(part & (rng.random(5000) < 0.25), 0.0, old)

    def gate(blank, new, **more):
        scores = {"old": np.where(blank, np.nan, old), "new": new}
        scores = {name: 1 - x if lower else x for name, x in scores.items()}
        return compare(scores, baseline="old", missing="worst", lower_is_better=lower, **more)

    assert gate(False, new, strata=part, margin=0.01).verdict == "fail"
    with pytest.raises(InputError, match="has no score for 100 of the items"):
        gate(np.arange(5000) < 100, new, strata=part, margin=0.01)
    assert gate(np.arange(5000) >= 4970, old, by=part, margin=0.05).verdict == "pass"


def test_grades_in_words_are_refused_where_lower_is_better():
    attacks = {"weak": ["success"] * 9 + ["failure"], "safe": ["failure"] * 9 + ["success"]}
    with pytest.raises(InputError, match="does not say which one to avoid"):
        compare(attacks, lower_is_better=True)


def test_a_mapped_rate_over_strata_says_that_it_is_no_mean_of_theirs():
    table, y, part = paired(40, 30, 130), np.arange(200) % 3 > 0, np.arange(200) % 2
    said = {
        rate: " ".join(compare(table, y=y, rate=rate, strata=part).assumptions)
        for rate in ("f1", "recall")
    }
    assert "is not the mean of theirs" in said["f1"]
    assert "is not the mean of theirs" not in said["recall"]


def test_attempts_and_contenders_are_told_in_words():
    table = paired(40, 30, 130)
    assert "all 10 attempts" in str(gate(table, attempts=10))
    assert "is among the contenders" in str(shatterproof.verify(compare(table)))
