"""Exported SQL and Python against `predict`."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import shatterproof

HOSTILE = "x\"); DROP TABLE rows; --'\\"


def mixed_table(rng, n):
    def with_gaps(values):
        return pd.Series(values).mask(rng.random(n) < 0.15)

    return pd.DataFrame(
        {
            HOSTILE: with_gaps(rng.normal(size=n)),
            "select": with_gaps(rng.choice(["it's", '"; import os #', "a\\b", "7", "plain"], n)),
            "day": with_gaps(
                pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, n), "h")
            ),
            "flag": with_gaps(rng.random(n) < 0.5).astype("boolean"),
        }
    )


def assert_exports_agree(rule, rows):
    expected = rule.predict(rows).tolist()
    with duckdb.connect() as database:
        database.register("rows", rows)
        answers = database.sql(f"SELECT {rule.to_sql()} FROM rows").fetchall()
    assert [answer for (answer,) in answers] == expected
    namespace = {}
    exec(rule.to_python(), namespace)
    assert [namespace["predict"](row) for row in rows.to_dict("records")] == expected


@pytest.mark.thorough
def test_trees_on_every_kind_of_column():
    rng = np.random.default_rng(0)
    seen = set()
    for _ in range(25):
        table = mixed_table(rng, 60)
        labels = rng.choice(["o'k", '=cmd"'], 60)
        rule = shatterproof.fit(table, labels, "tree:2").rule
        seen |= set(rule.uses)
        assert_exports_agree(rule, pd.concat([table, mixed_table(rng, 60)], ignore_index=True))
    assert seen == set(table.columns)


@pytest.mark.parametrize("name", ["threshold", "intervals:2", "box", "halfspace", "ball", "auto"])
def test_classes_on_numbers(name):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(300, 2)), columns=[HOSTILE, "b"])
    labels = ((table**2).sum(axis=1) - table["b"] < 1.5).astype(int)
    rule = shatterproof.fit(table, labels, name).rule
    assert rule.uses
    assert_exports_agree(rule, table)


def test_a_constant_rule():
    table = pd.DataFrame({"a": [1.0, 1.0, 1.0]})
    assert_exports_agree(shatterproof.fit(table, [True, True, False]).rule, table)
