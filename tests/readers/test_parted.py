"""A folder that stays on a cluster gives the counts that its rows give in one place."""

import json
import pickle
import time

import numpy as np
import pandas as pd
import pytest

import shatterproof
from shatterproof.core.parts.dependence import counters_in
from shatterproof.core.sampling import draws
from shatterproof.core.slices import ceiling
from shatterproof.data.frames import as_features
from shatterproof.data.raw import Notation
from shatterproof.errors import InputError
from shatterproof.readers.tables import parted, tables
from shatterproof.theorems.risk import binomial, gaffke

pytestmark = pytest.mark.thorough

ROWS, SLOW = 4000, pytest.mark.slow
AWAY = ("--scheduler", "away")


def experiment(n=ROWS):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=n).astype("float32"), "b": rng.integers(0, 50, n)})
    frame["gappy"] = np.where(rng.random(n) < 0.2, np.nan, rng.random(n))
    frame["kind"] = rng.choice(["p", "q", "r"], n)
    frame.loc[n - 3, "kind"] = "a rare one"
    bad = (frame.a > 0) & (frame.kind == "q")
    frame["y"] = rng.choice(["no", "yes"], n)
    other = frame.y.map({"no": "yes", "yes": "no"})
    frame["said"] = frame.y.where(rng.random(n) > 0.1 + 0.5 * bad, other)
    frame["old"] = frame.y.where(rng.random(n) > 0.1, other)
    frame["cost"] = rng.random(n) * (1 + bad)
    frame["arm"] = rng.choice(["mail", "none", "other"], n, p=[0.45, 0.45, 0.1])
    frame["chance"] = 0.5
    frame["bought"] = rng.random(n) < 0.1 + 0.8 * (frame.b > 24) * (frame.arm == "mail")
    frame["grade"] = np.where(rng.random(n) < 0.1, "x", np.where(frame.b > 30, "y", "z"))
    return frame


def written(frame, path, parts=3):
    path.mkdir()
    for part, rows in enumerate(np.array_split(np.arange(len(frame)), parts)):
        frame.iloc[rows].to_parquet(path / f"{part}.parquet", index=False, row_group_size=1100)
    return path


@pytest.fixture
def folder(tmp_path):
    """Sorted, so that some parts have one label only."""
    return written(experiment().sort_values(["y", "said"]), tmp_path / "parts")


@pytest.fixture
def away(monkeypatch):
    """Workers that get their work by pickle, and a table that counts as large."""

    def on_cluster(_, work, items):
        return (pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(work))(x))) for x in items)

    monkeypatch.setattr(parted, "on_cluster", on_cluster)
    monkeypatch.setattr(parted, "BLOCK_ROWS", 1000)
    monkeypatch.setattr(parted, "GLIMPSE_ROWS", 300)
    monkeypatch.setattr(parted, "MOST_VALUES", 60)
    monkeypatch.setattr(draws, "_MOST_SHUFFLED", 10)
    monkeypatch.setattr(ceiling, "_MOST_SAMPLED", 500)
    monkeypatch.setattr(ceiling, "_BINS", 32)
    monkeypatch.setattr(gaffke, "_MOST_CELLS", 700)


def saved(cli, command, folder, *options):
    path = folder.parent / "saved.json"
    options += ("--features", "a,b,gappy,kind", "--time-limit", 10**6)
    run = cli(command, folder, *options, "--save", path)
    assert run.status == 0, run.err
    return path, json.loads(path.read_text())


def verifies_both_ways(cli, path, folder, monkeypatch):
    assert cli("verify", path, folder).status == 0
    monkeypatch.setattr(tables, "read_stored", None)
    assert cli("verify", path, folder, *AWAY).status == 0
    part = pd.read_parquet(folder / "2.parquet")
    part.loc[900, "gappy"] = 0.123
    part.to_parquet(folder / "2.parquet")
    assert cli("verify", path, folder, *AWAY).status == 1


@pytest.mark.parametrize(
    "options",
    [
        "--label y --prediction said --by kind",
        "--label y --prediction said --rate recall",
        pytest.param("--label y --prediction said --baseline old", marks=SLOW),
        pytest.param(
            "--label y --prediction said --baseline old --rate precision --by kind", marks=SLOW
        ),
        pytest.param("--outcome cost --range 0,2 --by kind", marks=SLOW),
    ],
)
def test_an_audit_in_parts_is_the_local_one(cli, folder, away, monkeypatch, options):
    _, here = saved(cli, "audit", folder, *options.split())
    path, there = saved(cli, "audit", folder, *options.split(), *AWAY)
    assert there == here
    assert "precision" in options or '"kind"' in json.dumps(here["slices"][0]["rule"]["region"])
    verifies_both_ways(cli, path, folder, monkeypatch)


@pytest.mark.parametrize("chance", [pytest.param("0.5", marks=SLOW), "chance"])
def test_an_effect_in_parts(cli, folder, away, monkeypatch, chance):
    options = "--outcome bought --treatment arm --treated mail --control none --cost 0.3 --by kind"
    options = (*options.split(), "--propensity", chance)
    _, here = saved(cli, "effect", folder, *options)
    path, there = saved(cli, "effect", folder, *options, *AWAY)
    assert there == here if chance == "chance" else (here["paired"], there["paired"]) == (1, 0)
    result = shatterproof.load(path)
    assert result.overall.lower < 0.4 < result.overall.upper < result.overall.lower + 0.25
    assert "b" in result.rule.uses
    assert result.beats_both
    verifies_both_ways(cli, path, folder, monkeypatch)


@pytest.mark.parametrize("options", ["--label grade", "--label grade --positive y --class stump"])
def test_a_rule_in_parts(cli, folder, away, monkeypatch, options):
    path, _ = saved(cli, "certify", folder, *options.split(), *AWAY)
    result, frame = shatterproof.load(path), pd.read_parquet(folder)
    said = np.asarray(result.rule.predict(frame))
    wrong = (said == "y") != (frame.grade == "y") if "stump" in options else said != frame.grade
    assert (result.kind, result.n, result.errors) == ("rule-in-parts", ROWS, wrong.sum())
    tested = result.evidence
    assert (tested.test_rows, result.risk_upper < 0.13) == (ROWS * 3 // 4, True)
    assert result.risk_upper >= binomial.upper_limit(tested.test_errors, tested.test_rows, 0.05)
    verifies_both_ways(cli, path, folder, monkeypatch)


def test_the_pilot_of_a_rule_does_not_test_it(tmp_path, away):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((400, 12))).add_prefix("x").assign(y=rng.random(400) < 0.5)
    result = shatterproof.certify(written(frame, tmp_path / "p"), "y", "tree:2", scheduler="away")
    tested = result.evidence
    assert (result.errors - tested.test_errors) / 100 < 0.35 < tested.test_errors / 300 < 0.58
    assert result.risk_upper == binomial.upper_limit(tested.test_errors, 300, 0.05)


def test_a_class_keeps_its_number_however_each_part_spells_it(tmp_path, away):
    rng = np.random.default_rng(0)
    grade, early = rng.integers(0, 3, ROWS), np.arange(ROWS) < 1000
    first, later = np.array([["false", "true", "unsure"], ["no", "yes", "unsure"]])[:, grade]
    frame = pd.DataFrame({"a": grade + rng.random(ROWS) / 2, "y": np.where(early, first, later)})
    path = written(frame, tmp_path / "p", 4)
    result = shatterproof.certify(path, "y", "tree:2", scheduler="away")
    said = np.asarray(result.rule.predict(frame))
    assert result.errors == ((said != first) & (said != later)).sum() < 20
    assert shatterproof.verify(result, path, scheduler="away")
    assert shatterproof.verify(result, frame[["a"]], frame.y)


def test_a_counter_has_no_say_in_the_pilot_of_a_rule(tmp_path, away):
    def claims(first):
        frame = experiment()[["a", "bought"]].assign(row=first + np.arange(ROWS))
        path = written(frame, tmp_path / str(first))
        with pytest.warns(UserWarning, match="row number"):
            result = shatterproof.certify(path, "bought", "stump", scheduler="away")
        return result.rule.region, result.claims

    assert claims(0) == claims(1)


@pytest.mark.parametrize("scale", [37, 1 / 20_000])
def test_a_shuffled_row_number_is_found_though_a_glimpse_misses_it(tmp_path, away, scale):
    rng, n = np.random.default_rng(0), 20_000
    row = rng.permutation(n)
    frame = pd.DataFrame({"v": row * scale, "w": rng.integers(10**5, size=n), "y": row < n / 2})
    folder = written(frame.assign(x=rng.random(n)), tmp_path / "parts")
    result = shatterproof.certify(folder, "y", "stump", scheduler="away")
    assert result.counters == ("v",)
    assert result.risk_upper > 0.48
    if scale >= 1:
        found = shatterproof.audit(folder, loss="y", conditions=1, scheduler="away")
        assert found.features == ("w", "x")


@pytest.mark.parametrize("disguise", ["z-score", "min-max", "hundredths", "halves"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_blurred_row_number_is_found_in_parts(tmp_path, away, disguise, shuffled):
    rng, n = np.random.default_rng(0), 20_000
    row = rng.permutation(n) if shuffled else np.arange(n)
    cells = {
        "z-score": ((row - row.mean()) / row.std()).round(3),
        "min-max": (row / (n - 1)).round(3),
        "hundredths": (row - n / 2) / 100,
        "halves": row // 2,
    }
    frame = pd.DataFrame({"v": cells[disguise], "x": rng.random(n)})
    folder = parted.read_parted(
        written(frame.assign(y=row < n / 2), tmp_path / "parts"), "away", ["y"], Notation()
    )
    labels = folder.column("y").values
    assert counters_in(folder, folder.features(["v", "x"]), [labels]) == ("v",)
    if disguise != "halves":
        assert counters_in(None, as_features(frame), [row < n / 2]) == ("v",)


def test_a_measurement_that_settles_the_label_is_kept_in_parts(tmp_path, away):
    x, z = np.random.default_rng(0).random((2, 20_000))
    frame = pd.DataFrame({"x": x, "short": x.round(3), "whole": (x * 10**5).round(), "z": z})
    folder = written(frame.assign(y=x > 0.3), tmp_path / "parts")
    result = shatterproof.certify(folder, "y", "stump", scheduler="away")
    assert (result.counters, result.risk_upper < 0.01) == ((), True)


def test_python_names_its_columns(folder, away):
    frame, options = pd.read_parquet(folder), {"features": ["a", "kind"], "by": "kind"}
    options["time_limit"] = None
    there = shatterproof.audit(folder, "y", "said", **options, scheduler="away")
    here = shatterproof.audit(frame.drop(columns=["y", "said"]), frame.y, frame.said, **options)
    assert (there.claims, there.data_sha256) == (here.claims, here.data_sha256)
    assert shatterproof.verify(here, folder, scheduler="away").recounted
    assert shatterproof.verify(here, folder, scheduler="away")
    with pytest.raises(InputError, match="given by its name"):
        shatterproof.audit(frame, frame.y, frame.said, scheduler="away")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--group b", "--group"),
        ("--weight chance --max-weight 1", "--weight"),
        ("--score cost", "--score"),
        ("--rate balanced-accuracy", "balanced accuracy"),
        ("--conditions 3", "two conditions"),
    ],
)
def test_what_needs_every_row_is_refused_by_name(cli, folder, away, options, named):
    run = cli("audit", folder, "--label", "y", "--prediction", "said", *options.split(), *AWAY)
    assert (run.status, named in " ".join(run.err.split())) == (2, True)


def test_a_bad_cell_is_named_by_its_line_in_the_folder(cli, tmp_path, away):
    frame = experiment()
    frame.loc[3333, "cost"] = 7
    run = cli("audit", written(frame, tmp_path / "p"), "--loss", "cost", "--range", "0,2", *AWAY)
    assert (run.status, "line 3335" in " ".join(run.err.split())) == (2, True)


@pytest.mark.parametrize("fault", ["copies", "patients"])
def test_dependence_is_refused_though_it_is_spread_over_the_parts(cli, tmp_path, away, fault):
    frame, rng = experiment(20_000)[["a", "b", "gappy", "bought"]], np.random.default_rng(1)
    if fault == "copies":
        frame = pd.concat([frame[:10_000]] * 2).sample(frac=1, random_state=0)
    else:
        frame["patient_id"] = rng.permutation(20_000) // 2
        frame["bought"] = (rng.random(10_000) < 0.5)[frame.patient_id]
    run = cli("audit", written(frame, tmp_path / "p"), "--outcome", "bought", *AWAY)
    assert (run.status, "independent" in run.err) == (2, True)


def test_sketches_add_up_to_the_bins_of_the_whole(monkeypatch):
    monkeypatch.setattr(gaffke, "_MOST_CELLS", 200)
    rng = np.random.default_rng(0)
    for distinct in (1, 60, 150, 250, 5000):
        steps = rng.choice((rng.random(distinct) ** 9 * 2**30).astype(np.int64), 1000)
        total = gaffke.Sketch.of(steps[:0])
        for part in np.split(steps, [0, 10, 700]):
            total = total.plus(gaffke.Sketch.of(part))
        bins = total.bins()
        assert bins == gaffke.binned(steps)
        levels, radii = (np.repeat(x or 0, bins.counts if x else 1) for x in bins[::2][:2])
        assert (abs(np.sort(steps) - levels) <= radii).all()


@pytest.mark.slow
def test_a_lost_worker_changes_nothing_and_none_is_an_error(folder, monkeypatch):
    distributed = pytest.importorskip("distributed")
    from shatterproof.runtime import cluster as back_end

    monkeypatch.setattr(back_end, "_DESERTED_SECONDS", 1)
    monkeypatch.setattr(back_end, "_CONNECT_SECONDS", 4)
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=100,
    ) as cluster:

        def audit(on_fourth_part):
            seen = []

            def progress(_):
                seen.append(time.time())
                if len(seen) == 4:
                    on_fourth_part()

            monkeypatch.setattr(parted, "progress", progress)
            address = cluster.scheduler_address
            return shatterproof.audit(folder, "y", "said", time_limit=None, scheduler=address)

        monkeypatch.setattr(parted, "BLOCK_ROWS", 400)
        whole = audit(list)
        assert whole.slices
        assert audit(lambda: cluster.workers[0].process.process._process.kill()) == whole
        with pytest.raises(InputError, match="could not finish"):
            audit(lambda: cluster.scale(0))
