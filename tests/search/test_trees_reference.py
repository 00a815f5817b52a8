"""The published optima of the axis-parallel classes, through the command line."""

import csv
import gzip
import io

import pytest


@pytest.mark.parametrize(
    "name", ["stump", "interval", "tree:2", pytest.param("tree:3", marks=pytest.mark.slow)]
)
@pytest.mark.thorough
def test_optima_are_reproduced_and_recounted(name, cli, reference_data, tmp_path):
    folder, saved = reference_data / "tables", tmp_path / "rule.json"
    cases = csv.DictReader(io.StringIO((folder / "optima.csv").read_text()))
    cases = [case for case in cases if case["class"] == name]
    assert cases
    for case in cases:
        path, label = folder / case["file"], case["label"]
        options = ["--label", label, "--positive", case["positive"], "--class", name]
        result = cli("certify", path, *options, "--save", saved, "--json").json
        assert (result["errors"], result["optimal"]) == (int(case["errors"]), True), case
        predicted = csv.DictReader(io.StringIO(cli("predict", saved, path).out))
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as stream:
            pairs = zip(predicted, csv.DictReader(stream), strict=True)
            assert sum(a["prediction"] != b[label] for a, b in pairs) == result["errors"]
