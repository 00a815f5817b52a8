"""Answers that stand above a threshold: one model, cascades, files and certificates."""

import io
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest

import shatterproof
from shatterproof import InputError, choose_threshold, verify
from shatterproof.data.coded import coded_text
from shatterproof.data.frames import one_column
from shatterproof.jobs.threshold.selective import search
from shatterproof.theorems.scores import fallback

from support.scores import Population, most_failures


def models(n, seed=0):
    """A cheap and a dear model of five classes, each wrong more often where it is less sure."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"truth": rng.integers(0, 5, n)})
    for name, worst in (("small", 0.6), ("large", 0.25)):
        table[f"{name}_score"] = score = rng.random(n).round(3)
        table[name] = (table["truth"] + (rng.random(n) < worst * (1 - score) ** 2)) % 5
    return table


TABLE = models(3000)
SCORES, ANSWERS = ["small_score", "large_score"], ["small", "large"]


def cascade(table=TABLE, **options):
    asked = {"predictions": table[ANSWERS], "max_error": 0.05} | options
    return choose_threshold(table[SCORES], table["truth"], **asked)


def test_one_model_is_counted_as_its_rule_predicts():
    scores, answers, truth = (TABLE[name].to_numpy() for name in ("small_score", "small", "truth"))
    result = choose_threshold(scores, truth, predictions=answers, max_error=0.05)
    accepted = scores >= result.threshold
    assert (result.accepted_share, result.error_upper) == (accepted.mean(), 0.05)
    assert 0.35 < accepted.mean() < 0.5
    assert result.wrong == (answers != truth)[accepted].sum()
    assert np.array_equal(result.rule.contains(scores), accepted)
    assert result.rule.predict([0.99, 0.01], ["cat", "dog"]).tolist() == ["cat", None]
    assert verify(result, scores, truth, predictions=answers)
    assert not verify(result, scores, truth, predictions=truth)
    asked = {"predictions": answers, "max_error": 0.05, "direction": "lower"}
    assert choose_threshold(-scores, truth, **asked).threshold == -result.threshold
    assert "direction='higher'" in choose_threshold(scores, truth, **asked).warnings[0]


def test_a_model_that_is_always_right_is_accepted_everywhere():
    asked = {"predictions": ["a"] * 200, "max_error": 0.05}
    assert choose_threshold(range(200), ["a"] * 200, **asked).accepted_share == 1


def test_a_refusal_gives_advice():
    result = choose_threshold(range(40), [1] * 40, predictions=[1] * 40, max_error=0.01)
    assert result.threshold is result.rule is result.error_upper is None
    assert result.advice.within_reach["max_error"] > 0.01
    assert "look=" in str(result)
    assert result.plot().axes


@pytest.mark.parametrize(
    ("answers", "labels", "wrong"),
    [
        ([True, False], [1, 0], 0),
        (["1.0", " Cat"], ["1", "cat"], 0),
        (["yes", "no"], [1, 1], 100),
        ([1.0, np.nan], [1, 2], 100),
        ([1, 2, 3, 3.5], [1, 2, 3, 2], 100),
    ],
)
def test_answers_are_compared_as_labels_are(answers, labels, wrong):
    scores = [1] * len(labels) * 100
    result = choose_threshold(scores, labels * 100, predictions=answers * 100, max_error=0.9)
    assert result.wrong == wrong


@pytest.mark.parametrize(
    "form",
    [
        list,
        lambda cells: np.array([x or "" for x in cells for _ in "ab"])[::2],
        lambda cells: np.array(cells, object),
        lambda cells: pd.Series(cells, name="own"),
        lambda cells: pd.Series(cells, dtype="category"),
    ],
)
def test_long_text_is_read_as_short_text_is(form):
    given = form(["cat", "Dog ", None, "é", "a\0b"] * 4001)
    quick, plain = coded_text(given, "y"), one_column(given, "y")
    assert (quick.name, list(quick.stored)) == (plain.name, list(plain.stored))
    assert quick.distinct()[0] == plain.distinct()[0]
    assert np.array_equal(quick.distinct()[1], plain.distinct()[1])
    with pytest.raises(InputError, match="row 2: the label is empty"):
        choose_threshold(range(20_005), given, predictions=given, max_error=0.5)


def test_long_mixed_input_is_read_cell_by_cell():
    mixed = ["1", 1, 1.0, np.nan] * 5000
    result = choose_threshold([0] * 20_000, [1] * 20_000, predictions=mixed, max_error=0.5)
    assert result.wrong == 5000


def test_without_a_prediction_several_scores_are_refused(cli, tmp_path):
    TABLE.assign(y=TABLE["small"] == TABLE["truth"]).to_csv(tmp_path / "t.csv", index=False)
    flags = "--score=absent", "--score=small_score", "--label=y", "--recall=0.9", "--json"
    assert "a cascade" in cli("threshold", tmp_path / "t.csv", *flags).err


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"predictions": None}, "Give both"),
        ({"max_error": None}, "Give both"),
        ({"max_error": 2}, "between 0 and 1"),
        ({"recall": 0.9}, "`recall=` does not go"),
        ({"predictions": TABLE["small"]}, "one of each"),
        ({"predictions": TABLE[ANSWERS][:9]}, "lengths"),
    ],
)
def test_bad_requests_are_named(options, named):
    with pytest.raises(InputError, match=named):
        cascade(**options)


def test_a_cascade_accepts_more_than_its_first_model_in_any_form():
    result = cascade()
    assert result.accepted_share > 0.75
    assert result.stages[0].accepted > 0.3 * 3000
    assert np.mean(result.rule.predict(TABLE) == TABLE["truth"]) == pytest.approx(
        (result.accepted - result.wrong) / 3000
    )
    for form in (np.column_stack, list):
        scores, answers = (form([TABLE[x].to_numpy() for x in xs]) for xs in (SCORES, ANSWERS))
        again = choose_threshold(scores, TABLE["truth"], predictions=answers, max_error=0.05)
        assert again.thresholds == result.thresholds
        assert np.array_equal(again.rule.predict(scores, answers), result.rule.predict(TABLE))
        assert verify(again, scores, TABLE["truth"], predictions=answers)


def test_on_few_rows_the_best_model_answers_alone():
    result = cascade(TABLE[:400])
    assert result.thresholds[0] is None
    assert result.accepted_share > 0.3
    assert verify(
        result, TABLE[SCORES][:400], TABLE["truth"][:400], predictions=TABLE[ANSWERS][:400]
    )


def test_a_useless_model_is_left_out():
    result = cascade(TABLE.assign(small=0))
    assert result.thresholds[0] is None
    assert result.accepted_share > 0.5
    assert "never used" in str(result)
    assert set(result.rule.stage_of(TABLE)) == {0, 2}


def test_counts_along_a_path_are_those_of_each_cascade():
    rng = np.random.default_rng(0)
    scores, right = list(rng.integers(0, 9, (3, 200)) * 1.0), list(rng.random((3, 200)) < 0.8)
    path = -np.sort(-rng.choice([*range(9), np.inf], (3, 12)))
    for point, counts in enumerate(zip(*search.counts_along(path, scores, right), strict=True)):
        firsts = [
            next((right[j][row] for j in range(3) if scores[j][row] >= path[j, point]), None)
            for row in range(200)
        ]
        assert counts == (firsts.count(True), firsts.count(False))


def test_the_fallback_never_offers_bad_tests_more_than_delta():
    rng = np.random.default_rng(0)
    for _ in range(200):
        good, offered = rng.random(12) < 0.7, []

        def passes(test, level, good=good, offered=offered):
            offered.append(0 if good[test] else level)
            return good[test]

        fallback.last_passing(12, (0, 3, 4, 9), 0.2, passes)
        assert sum(offered) <= 0.2 + 1e-15


@pytest.mark.parametrize(
    ("stages", "n"),
    [
        (1, 400),
        (2, 400),
        *(pytest.param(*x, marks=pytest.mark.slow) for x in [(1, 1500), (2, 1000), (3, 250)]),
    ],
)
def test_violations_stay_within_delta_where_every_rule_falls_just_short(stages, n):
    rng, flat, certified = np.random.default_rng(0), Population.of([0.899] * 200), 0
    for _ in range(200):
        scores, right = np.transpose([flat.draw(rng, n) for _ in range(stages)], (1, 2, 0))
        asked = {"predictions": right.astype(int), "max_error": 0.1, "delta": 0.3}
        certified += choose_threshold(scores, np.ones(n, int), **asked).rule is not None
    assert 5 < certified <= most_failures(200, 0.3)


def test_copies_of_a_row_in_one_group_count_once():
    copies = TABLE[:600].loc[np.arange(600).repeat(3)]
    result = cascade(copies, groups=copies.index, max_error=0.1)
    assert (result.n, result.groups) == (1800, 600)
    given = {"predictions": copies[ANSWERS], "groups": copies.index}
    assert verify(result, copies[SCORES], copies["truth"], **given)


@pytest.mark.parametrize("count", [1, 2])
def test_the_command_saves_predicts_verifies_and_exports(count, cli, tmp_path):
    rows, saved, sql, page = (tmp_path / x for x in ("t.csv", "t.json", "t.sql", "t.html"))
    TABLE.to_csv(rows, index=False)
    flags = [f"--score={','.join(SCORES[:count])}", *(f"--prediction={x}" for x in ANSWERS[:count])]
    flags += ["--label=truth", "--max-error=0.05", f"--save={saved}", f"--report={page}"]
    made = cli("threshold", rows, *flags, "--sql", sql, "--json").json
    assert len(made["thresholds"]) == count
    assert cli("verify", saved, rows).status == 0
    applied = pd.read_csv(io.StringIO(cli("predict", saved, rows).out))
    assert (applied["action"] == "accept").mean() == made["accepted_share"]
    assert (applied["action"] == "pass").equals(applied["prediction"].isna())
    expected = [None if np.isnan(x) else x for x in applied["prediction"]]
    assert [
        x for (x,) in duckdb.sql(f"SELECT {sql.read_text()} FROM '{rows}'").fetchall()
    ] == expected
    loaded, database = shatterproof.load(saved), sqlite3.connect(":memory:")
    TABLE.to_sql("t", database)
    assert [
        x for (x,) in database.execute(f"SELECT {loaded.rule.to_sql('sqlite')} FROM t")
    ] == expected
    database.close()
    assert loaded.plot().axes
    TABLE.assign(truth=TABLE["small"]).to_csv(rows, index=False)
    assert cli("verify", saved, rows).status == 1


def test_any_threshold_gives_its_share_and_its_sql(cli, tmp_path):
    rows, sql = tmp_path / "t.csv", tmp_path / "t.sql"
    TABLE.assign(y=TABLE["small"] == TABLE["truth"]).to_csv(rows, index=False)
    flags = "--score=small_score", "--label=y", "--recall=0.9", "--json", f"--sql={sql}"
    made = cli("threshold", rows, *flags).json
    ((share,),) = duckdb.sql(
        f"SELECT AVG(({sql.read_text()} = 'True')::INT) FROM '{rows}'"
    ).fetchall()
    assert share == made["accepted_share"] == (TABLE["small_score"] >= made["threshold"]).mean()
