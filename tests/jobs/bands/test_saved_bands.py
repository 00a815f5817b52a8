"""Bands as certificates: saved, opened, verified, and refused."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs

from shatterproof import InputError, band, curve_band, load, save, verify

from support.scores import normal_scores

SCORES, Y = normal_scores(np.random.default_rng(0), 3000)
GROUPS = np.random.default_rng(1).integers(80, size=3000)
ENDLESS = np.r_[np.inf, -np.inf, SCORES[2:]]
CASES = {
    "ks": (SCORES, {}),
    "ell": (SCORES.round(1), {"method": "ell", "side": "lower", "quantiles": [], "attempts": 3}),
    "order": (SCORES, {"method": "order", "quantiles": [0.5, 0.9999], "look": 2}),
    "dates": (pd.Series(pd.to_datetime((SCORES * 1e6).round(), unit="s"), name="day"), {}),
    "groups": (SCORES, {"groups": GROUPS}),
    "roc": (ENDLESS, {"y": Y}),
    "pr": (-SCORES, {"y": np.where(Y, 2, 1), "positive": 2, "curve": "pr", "direction": "lower"}),
    "roc on groups": (SCORES, {"y": Y, "groups": GROUPS}),
    "pr on groups": (SCORES, {"y": Y, "groups": GROUPS, "curve": "pr"}),
}


def made(case):
    values, options = CASES[case]
    return (curve_band if "y" in options else band)(values, **options)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.thorough
def test_a_saved_band_is_small_prints_alike_and_verifies(case, tmp_path):
    (values, options), result, path = CASES[case], made(case), tmp_path / "band.json"
    save(result, path)
    opened = load(path)
    assert path.stat().st_size < 250_000
    assert (opened, str(opened)) == (result, str(result))
    assert opened.plot().axes
    columns = {role: options[role] for role in ("y", "groups") if role in options}
    assert verify(opened)
    assert verify(opened, values, **columns).recounted
    assert verify(opened, values, **columns)
    assert not verify(opened, np.roll(values, 1), **columns)

    points = next(iter(result.table.values()))
    whole, outline = result.at(points), opened.at(points)
    if "y" not in options:
        whole, outline = ({"_lower": x[0], "_upper": x[1]} for x in (whole, outline))
    for name in whole:
        assert not name.endswith("_lower") or (outline[name] <= whole[name]).all()
        assert not name.endswith("_upper") or (outline[name] >= whole[name]).all()


@pytest.mark.parametrize("case", ["ks", "groups", "pr", "roc on groups"])
def test_an_edited_band_fails(case):
    result = made(case)
    first, *rest = result.claims
    assert not verify(replace(result, delta=0.01))
    assert not verify(replace(result, claims=(replace(first, limit=first.limit + 0.001), *rest)))
    name, trace = next(iter(result.outline.parts.items()))
    doubled = {key: tuple(2 * k for k in getattr(trace, key)) for key in ("counts", "until")}
    for changes in (doubled, {"counts": ()}, {"steps": None, "shares": (0.5,)}):
        parts = result.outline.parts | {name: structs.replace(trace, **changes)}
        assert not verify(replace(result, outline=structs.replace(result.outline, parts=parts)))


def test_no_label_is_positive_unasked_and_look_alikes_are_named():
    with pytest.raises(InputError, match="positive="):
        curve_band(SCORES, Y + 1)
    labels = np.where(Y, np.where(GROUPS < 40, "c", "C"), "d")
    with pytest.raises(InputError, match="spelling="):
        curve_band(SCORES, labels, positive="c")
    assert curve_band(SCORES, labels, positive="c", spelling="loose").positives == Y.sum()


def test_copies_are_refused_unless_the_user_vouches_for_them():
    scores, y = np.tile(SCORES, 2), np.tile(Y, 2)
    for call in (lambda **given: band(scores, **given), lambda **x: curve_band(scores, y, **x)):
        with pytest.raises(InputError, match="sets of 2 copies"):
            call()
        assert call(independent=True).independent
        assert call(groups=np.tile(np.arange(3000), 2)).groups == 3000


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("asked", ["--column risk", "--score risk --label ill --curve pr"])
@pytest.mark.thorough
def test_the_command_checks_the_other_columns_and_saves(cli, tmp_path, asked, suffix):
    path, saved = tmp_path / f"visits{suffix}", tmp_path / "band.json"
    rows = pd.DataFrame({"risk": SCORES + GROUPS % 5, "ill": GROUPS % 3 == 0})
    rows["patient"], rows["junk"] = GROUPS, ["1,5", "2024-01-01", "3 kg"] * 1000
    rows.to_csv(path, index=False) if suffix == ".csv" else rows.to_parquet(path)
    command = ["band", path, *asked.split()]
    run = cli(*command)
    assert run.status == 2
    assert all(word in run.err for word in ('"patient"', "--group", "--ignore", "--independent"))
    assert cli(*command, "--independent").status == cli(*command, "--ignore", "patient").status == 0
    assert "outline" not in cli(*command, "--group", "patient", "--save", saved, "--json").json
    assert cli("verify", saved, path, "--json").json["recounted"]
    assert cli("verify", saved, path).status == 0
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"groups": 81}))
    assert cli("verify", saved).status == 1
