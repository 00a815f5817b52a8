import importlib
import os
import socket
import sys
import time

import numpy as np
import pytest

import shatterproof
from shatterproof import InputError
from shatterproof.runtime import runner
from shatterproof.runtime.budget import Budget, Compiling, progress_to
from shatterproof.runtime.runner import Runner, Schedule, connected

POINTS = np.random.default_rng(0).random((60, 2))


def results(**options):
    return [
        shatterproof.complexity(POINTS, "interval", draws=30, **options).to_dict(),
        shatterproof.discrepancy(
            POINTS[:25], "threshold", against=POINTS[25:], permutations=30, **options
        ).to_dict(),
        shatterproof.simulate("lipschitz", sizes=[10, 99], repetitions=9, **options).to_dict(),
    ]


def uniform(number, rng, budget):
    return rng.random()


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=100,
    ) as local:
        yield local


def test_the_seed_alone_fixes_the_answer():
    assert results(jobs=1) == results(jobs=2)
    assert results(seed=1)[0]["rademacher"] != results()[0]["rademacher"]


@pytest.mark.thorough
def test_moving_from_threads_to_processes_changes_nothing(monkeypatch):
    def where(number, rng, budget):
        return rng.random(), os.getpid()

    monkeypatch.setattr(runner, "_WINDOW_SECONDS", 0)
    monkeypatch.setattr(runner, "_PROCESS_START_SECONDS", -np.inf)
    values, places = zip(*Runner(Budget(jobs=2), 0).answers(where, Schedule(60), ""), strict=True)
    assert places[0] == os.getpid() != places[-1]
    assert list(values) == list(Runner(Budget(jobs=1), 0).answers(uniform, Schedule(60), ""))


@pytest.mark.thorough
def test_a_cluster_gives_the_same_answer(cluster):
    assert results(scheduler=cluster.scheduler_address) == results(jobs=1)


@pytest.mark.thorough
def test_losing_a_worker_midway_changes_nothing(cluster, tmp_path):
    fuse, ballast = tmp_path / "fuse", np.zeros(10_000)

    def fatal(number, rng, budget):
        if number == 40 and not fuse.exists():
            fuse.write_text(str(os.getpid()))
            os._exit(1)
        return rng.random() + ballast.sum()

    with connected(Budget(), 5, cluster.scheduler_address) as remote:
        answers = list(remote.answers(fatal, Schedule(80), "trials"))
    assert int(fuse.read_text()) != os.getpid()
    assert answers == list(Runner(Budget(), 5).answers(uniform, Schedule(80), "trials"))


@pytest.mark.thorough
def test_bad_input_comes_back_from_a_worker(cluster):
    with pytest.raises(InputError, match="has no search"):
        shatterproof.simulate(
            "uniform-law", hypothesis_class="vc:2", scheduler=cluster.scheduler_address
        )


@pytest.mark.thorough
def test_a_worker_that_lacks_the_package_is_reported(cluster):
    class Foreign:
        def __reduce__(self):
            return importlib.import_module, ("a_package_that_the_workers_lack",)

    with pytest.raises(InputError, match="could not finish"):  # noqa: SIM117
        with connected(Budget(30), 0, cluster.scheduler_address) as remote:
            list(remote.answers(Foreign(), Schedule(3), "trials"))


@pytest.mark.slow
def test_a_trial_that_kills_every_worker_is_reported(cluster):
    with pytest.raises(InputError, match=r"could not finish.*KilledWorker"):  # noqa: SIM117
        with connected(Budget(), 0, cluster.scheduler_address) as remote:
            list(remote.answers(lambda *_: os._exit(1), Schedule(1), "trials"))


def test_a_missing_scheduler_or_extra_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("shatterproof.runtime.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            shatterproof.simulate("lipschitz", scheduler=address)
        monkeypatch.setitem(sys.modules, "distributed", None)
        monkeypatch.delitem(sys.modules, "shatterproof.runtime.cluster")
        with pytest.raises(InputError, match=r'pip install "\.\[cluster\]"'):
            shatterproof.simulate("lipschitz", scheduler=address)


def test_progress_counts_the_trials():
    lines = []
    with progress_to(lines.append):
        list(Runner(Budget(), 0).answers(uniform, Schedule(3), "draws"))
    assert lines == ["1 of 3 draws", "2 of 3 draws", "3 of 3 draws"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_the_answers_so_far(jobs, monkeypatch):
    # A real Ctrl-C reaches the main process; this stand-in would stay in a worker.
    monkeypatch.setattr(runner, "_PROCESS_START_SECONDS", np.inf)

    def interrupted(number, rng, budget):
        if number == 200:
            budget.interrupt()
        return number

    budget = Budget(jobs=jobs)
    answers = list(Runner(budget, 0).answers(interrupted, Schedule(10**5), "trials"))
    assert budget.interrupted
    assert answers == list(range(len(answers)))
    assert 200 < len(answers) < 10**5


def test_the_schedule_shrinks_to_the_time_and_never_sees_the_real_trials():
    seen = []

    def slow(number, rng, budget):
        seen.append(rng.random())
        time.sleep(0.01)
        budget.expired()

    one = Runner(Budget(jobs=1), 0)
    assert one.schedule(slow, 1000, 5, np.inf) == Schedule(1000)
    assert 5 <= one.schedule(slow, 10**6, 5, 100).trials <= 7000
    count, seconds_each = one.schedule(slow, 1000, 5, 0.01)
    assert (count, count * seconds_each <= 0.01) == (5, True)
    assert not set(seen) & set(one.answers(uniform, Schedule(10), "trials"))


@pytest.mark.thorough
def test_trials_get_a_limit_each_when_a_rehearsal_gives_up_just_short_of_its_own(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(Compiling, "clock", lambda: now[0])

    def hard(number, rng, budget):
        now[0] += 0.99 * budget.remaining()

    count, seconds_each = Runner(Budget(60, 2), 0).schedule(hard, 200, 10, 60)
    assert count == 10
    assert count * seconds_each <= 2 * 60
