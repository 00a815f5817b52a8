"""Searches made to split into lanes, and to change their frame, while they are still short."""

import gc
import threading
import time

import numpy as np
import pytest

import shatterproof
from shatterproof.runtime.budget import progress_to
from shatterproof.search.shapes import cells, lanes, lifting

from support.geometry import patterns, search


@pytest.fixture
def eager(monkeypatch):
    """Rounds so short that lanes and new frames come into play. Counts the uses of each."""
    uses = {"take": 0, "focused": 0}

    def counted(owner, name):
        honest = getattr(owner, name)

        def method(*arguments):
            uses[name] += 1
            return honest(*arguments)

        monkeypatch.setattr(owner, name, method)

    def start(quota):
        monkeypatch.setattr(cells, "QUOTA", quota)
        monkeypatch.setattr(cells, "_REFOCUS_WORK", 0)
        counted(lanes._Lane, "take")
        counted(lifting.Lifting, "focused")
        return uses

    return start


@pytest.mark.parametrize("name", ["halfspace", "ball"])
def test_lanes_agree_with_enumeration_on_a_grid(name, eager):
    uses, random = eager(60), np.random.default_rng(0)
    for _ in range(4):
        points = random.integers(0, 5, (11, 2)) / 10
        members = np.array(list(patterns(name, points)))
        for weights in random.integers(-3, 4, (5, 11)):
            found = search(name, points, weights)
            assert found.weight == found.upper == (members @ weights).max()
    assert uses["take"] > 20


@pytest.mark.parametrize(("name", "dim"), [("halfspace", 2), ("halfspace", 3), ("ball", 2)])
def test_the_optimum_is_unchanged_and_the_rule_ignores_the_threads(name, dim, eager):
    random = np.random.default_rng(dim)
    points = random.lognormal(size=(400, dim)).round(1)
    labels = (points.sum(axis=1) > 3) ^ (random.random(400) < 0.3)
    plain = shatterproof.fit(points, labels, name)
    uses = eager(1000)
    one, three = (shatterproof.fit(points, labels, name, jobs=jobs) for jobs in (1, 3))
    assert (one.errors, one.optimal, one.rule) == (plain.errors, True, three.rule)
    assert min(uses.values()) > 0


def test_lanes_get_the_threads_that_were_asked_for(eager, monkeypatch):
    random, threads, honest = np.random.default_rng(0), set(), lanes._Lane.run

    def run(*arguments):
        threads.add(threading.current_thread())
        # A round this short could be over before a second thread has woken.
        time.sleep(0.002 * (len(threads) == 1))
        return honest(*arguments)

    eager(1000)
    monkeypatch.setattr(lanes._Lane, "run", run)
    shatterproof.fit(random.random((400, 2)), random.integers(0, 2, 400), "halfspace", jobs=2)
    assert threads - {threading.main_thread()}


def test_the_threads_end_with_the_search(eager):
    random, before = np.random.default_rng(0), set(threading.enumerate())
    eager(1000)
    gc.disable()
    try:
        shatterproof.fit(random.random((400, 2)), random.integers(0, 2, 400), "halfspace", jobs=2)
        for thread in set(threading.enumerate()) - before:
            thread.join(10)
        assert set(threading.enumerate()) <= before
    finally:
        gc.enable()


@pytest.mark.parametrize("name", ["halfspace", "box"])
def test_a_search_shows_its_gap(name):
    random, shown = np.random.default_rng(0), []
    with progress_to(shown.append):
        shatterproof.fit(random.random((300, 2)), random.integers(0, 2, 300), name)
    assert any("of the optimum" in line for line in shown)
