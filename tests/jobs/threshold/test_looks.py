"""Adding rows and running again, sorted files, and what a saved threshold takes on trust."""

import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shatterproof
from shatterproof import InputError, choose_threshold
from shatterproof.jobs.threshold.threshold_advice import Advice
from shatterproof.theorems.sequential.looks import look_share

from support.scores import most_failures, normal_scores

SAVED = Path(__file__).parents[2] / "fixtures" / "certificates" / "v1-threshold.json"
TABLE = SAVED.with_suffix(".csv")
COLUMNS = (TABLE, "--score", "risk", "--label", "fraud")


def test_the_shares_of_all_looks_fit_in_delta():
    spent = sum(Fraction(look_share(0.05, look)) for look in range(1, 1000))
    assert 0.0499 < spent <= Fraction(0.05) * Fraction(999, 1000)


@pytest.mark.parametrize("asked", [{"precision": 0.8}, {"recall": 0.9, "fpr": 0.3}, {"at": 1}])
def test_a_look_is_a_run_at_its_share(asked):
    rows = normal_scores(np.random.default_rng(0), 3000)
    third = choose_threshold(*rows, look=3, **asked)
    alone = choose_threshold(*rows, delta=look_share(0.05, 3), **asked)
    assert (third.threshold, third.limits) == (alone.threshold, alone.limits)
    assert (third.delta, third.look) == (0.05, 3)
    assert shatterproof.verify(third, *rows).valid


@pytest.mark.parametrize("look", [0, -1, 1.5, True, "2", 10**7])
def test_a_look_is_a_positive_whole_number(look):
    with pytest.raises(InputError, match="look must be"):
        choose_threshold([1, 2], [0, 1], recall=0.9, look=look)


def wrong_claims(trials, delta, *, numbered):
    """Follow the advice up to 6,400 rows, for a recall that is just short of its target."""
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(trials):
        y = np.arange(6400) % 2 == 0
        scores = y * (rng.random(6400) < 0.7999)
        n, look = 50, 1
        while n <= 6400:
            options = {"delta": delta, "look": look if numbered else None}
            result = choose_threshold(scores[:n], y[:n], at=1, recall=0.8, **options)
            if result.advice is None:
                wrong += 1
                break
            if numbered and result.advice.more_labels:
                n, look = n + result.advice.more_labels, result.advice.next_look
                assert n == 50 * 2 ** (look - 1)
            else:
                n, look = 2 * n, look + 1
    return wrong


@pytest.mark.thorough
def test_following_the_advice_stays_within_delta():
    most = most_failures(150, 0.25)
    assert 0 < wrong_claims(150, 0.25, numbered=True) <= most
    assert wrong_claims(150, 0.25, numbered=False) > most


def test_the_advised_look_has_rows_enough_at_its_own_share():
    scores, y = np.arange(6400) % 5 == 0, np.arange(6400) % 5 == 0
    advice = choose_threshold(scores[:100], y[:100], recall=0.95, look=1).advice
    n, look = 100 + advice.more_labels, advice.next_look
    assert choose_threshold(scores[:n], y[:n], recall=0.95, look=look).threshold == 1
    earlier = choose_threshold(scores[: n // 2], y[: n // 2], recall=0.95, look=look - 1)
    assert earlier.threshold is None


def test_advice_names_the_look_and_what_an_unnumbered_run_cost(cli):
    text = " ".join(cli("threshold", *COLUMNS, "--recall", 0.999).out.split())
    assert "to keep 95% confidence start again with --look 1" in text
    assert "accept 92.5% confidence for all runs together" in text
    text = " ".join(cli("threshold", *COLUMNS, "--recall", 0.999, "--look", 1).out.split())
    assert "run with --look " in text
    assert "92.5%" not in text


def test_a_look_is_saved_and_checked(cli, tmp_path):
    path = tmp_path / "c.json"
    assert cli("threshold", *COLUMNS, "--precision", 0.7, "--look", 2, "--save", path).status == 0
    assert cli("verify", path, TABLE).status == 0
    saved = shatterproof.load(path)
    assert saved.look == 2
    assert set(saved.trusted(True)) < set(saved.trusted(False))
    assert set(saved.trusted(False)) < {*json.loads(path.read_text()), "rule.reading"}
    for look in (None, 0, 1, 3):
        assert not shatterproof.verify(replace(saved, look=look)).valid


def test_sorted_classes_that_never_overlap_stay_within_delta():
    # Every sample has the same ranks, and at these sizes a pilot drawn from ranks alone hides
    # three of the top four negatives.
    rng, y, wrong = np.random.default_rng(0), np.arange(1399) < 300, []
    for _ in range(500):
        scores = np.sort(rng.random(1399) + y)[::-1]
        found = choose_threshold(scores, y, precision=0.878, prevalence=0.05).threshold
        if found is None:
            continue
        recall, fpr = np.clip([2 - found, 1 - found], 0, 1)
        wrong.append(0.05 * recall < 0.878 * (0.05 * recall + 0.95 * fpr))
    assert len(wrong) > 100
    assert sum(wrong) <= most_failures(500, 0.05)


@pytest.mark.parametrize(
    "edit",
    [
        lambda _: {"reason": "none"},
        lambda _: {"advice": Advice({}, 5)},
        lambda c: {"rule": replace(c.rule, features={"risk": "date"})},
        lambda _: {"pilot_draw": "digest"},
    ],
)
def test_every_field_that_can_be_recomputed_is(edit):
    saved, table = shatterproof.load(SAVED), pd.read_csv(TABLE)
    assert shatterproof.verify(saved, table[["risk"]], table["fraud"]).valid
    assert not shatterproof.verify(replace(saved, **edit(saved)), table[["risk"]], table["fraud"])
