"""What format 2 saved still opens, verifies, predicts and goes on as it did.

`index.json` has the command behind each file. The files are never regenerated.
"""

import hashlib
import json
import shlex
import shutil
from pathlib import Path

import pytest

import shatterproof
from shatterproof.classes.base import Region
from shatterproof.classes.shapes.box import Side
from shatterproof.classes.slices import Condition
from shatterproof.classes.sums import Sum
from shatterproof.saved.older.wording import as_hashed

from support.released import as_far_as, figures_of

FOLDER = Path(__file__).parent / "format2"
INDEX = json.loads((FOLDER / "index.json").read_text())


def having(key):
    return [name for name, entry in INDEX.items() if key in entry]


@pytest.mark.parametrize("name", INDEX)
def test_a_file_opens_whole_and_can_be_saved_again(name, tmp_path):
    path = FOLDER / f"{name}.json"
    saved = json.loads(path.read_bytes())
    assert saved["format_version"] == 2
    shatterproof.save(shatterproof.load(path), tmp_path / "again.json")
    for result in map(shatterproof.load, (path, tmp_path / "again.json")):
        opened, figures = json.loads(json.dumps(result.to_dict())), figures_of(saved)
        assert as_far_as(opened, figures) == figures
        assert shatterproof.verify(result).problems == ()
        assert result.assumptions
        assert "confidence" in str(result)


@pytest.mark.parametrize("name", having("table"))
def test_a_file_is_recounted_from_its_table(name, cli):
    checked = cli("verify", FOLDER / f"{name}.json", FOLDER / INDEX[name]["table"], "--json").json
    assert (checked["problems"], checked["recounted"]) == ([], True)


@pytest.mark.parametrize("name", having("predictions_sha256"))
def test_a_rule_predicts_as_it_did(name, cli):
    printed = cli("predict", FOLDER / f"{name}.json", FOLDER / INDEX[name]["table"]).out
    assert hashlib.sha256(printed.encode()).hexdigest() == INDEX[name]["predictions_sha256"]


@pytest.fixture
def reworded(monkeypatch):
    for kind in (*Region.__subclasses__(), Condition, Side, Sum):
        for name in {"condition", "wording", "text"} & set(vars(kind)):
            monkeypatch.setattr(kind, name, lambda *_, **__: "in other words")


def test_the_words_that_a_monitor_hashed_do_not_follow_todays(reworded):
    saved = {path: json.loads(path.read_bytes()).get("rule") for path in FOLDER.glob("*.json")}
    texts = {path: rule["text"] for path, rule in saved.items() if rule}
    assert len(texts) > 20
    assert {path: as_hashed(shatterproof.load(path).rule)["text"] for path in texts} == texts


@pytest.mark.parametrize("name", having("after_day_2"))
def test_a_monitor_goes_on_from_its_state(name, cli, tmp_path, monkeypatch, reworded):
    monkeypatch.chdir(FOLDER)
    state = shutil.copy(f"{name}.json", tmp_path)
    command = shlex.split(INDEX[name]["command"].replace("day-1", "day-2"))
    run, expected = cli(*command, "--state", state, "--json"), INDEX[name]["after_day_2"]
    assert as_far_as(run.json, expected) == expected
    assert cli("verify", state).status == 0


def test_a_triage_goes_on_from_its_table(cli, tmp_path):
    import pandas as pd

    sheet = pd.read_csv(FOLDER / "triage-1.csv")
    asked = sheet["action"] == "check"
    sheet.loc[asked, "right"] = sheet["truth"][asked]
    sheet.to_csv(tmp_path / "filled.csv", index=False)
    options = ("--score", "sure", "--correct", "right", "--max-error", 0.03)
    cli("triage", tmp_path / "filled.csv", *options, "--csv", tmp_path / "next.csv")
    now, then = (pd.read_csv(path) for path in (tmp_path / "next.csv", FOLDER / "triage-2.csv"))
    assert now["action"].tolist() == then["action"].tolist()
    last = cli("triage", FOLDER / "triage-3.csv", *options, "--csv", tmp_path / "last.csv")
    assert "\nFinished" in last.out
