import numpy as np
import pandas as pd
import pytest

from shatterproof import InputError, band, curve_band

from support.scores import Population, most_failures, normal_scores

METHODS = ["ks", "dkw", "ell"]


def test_half_widths_at_100_rows():
    widths = [band(np.arange(100), method=method).half_width for method in METHODS]
    assert widths == [pytest.approx(0.13403, abs=5e-6), pytest.approx(0.13581, abs=5e-6), None]


def test_equal_local_levels_are_far_narrower_in_the_tails():
    uppers = [band(np.arange(500), method=method).at(-1)[1] for method in ("ell", "ks")]
    assert uppers[0] < uppers[1] / 3


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("values", [10, 1000])
@pytest.mark.thorough
def test_the_function_and_its_quantiles_are_covered_with_ties(method, values):
    rng, missed = np.random.default_rng(0), 0
    grid = np.arange(-1, values)
    truth = (grid + 1) / values
    for _ in range(300):
        result = band(rng.integers(values, size=50), method=method, delta=0.3)
        lower, upper = result.at(grid)
        covered = ((lower <= truth) & (truth <= upper)).all()
        missed += not covered
        for row in result.quantiles if covered else ():
            quantile = grid[np.searchsorted(truth, row.level)]
            assert row.lower is None or row.lower <= quantile
            assert row.upper is None or quantile <= row.upper
    assert 0 < missed <= most_failures(300, 0.3)


def test_one_side_is_sharper_and_leaves_the_other_open():
    both, lower = band(np.arange(100)), band(np.arange(100), side="lower")
    assert lower.half_width < both.half_width
    assert lower.at(50)[1] == 1
    assert lower.quantile(0.5).lower is None
    assert lower.quantile(0.5).upper < both.quantile(0.5).upper
    assert band(np.arange(100), side="upper").quantile(0.5).upper is None


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("curve", "prevalence"), [("roc", None), ("pr", None), ("pr", 0.1)])
@pytest.mark.thorough
def test_curves_are_covered_at_every_threshold(curve, prevalence, method):
    population = Population.of(np.linspace(0.1, 0.9, 100))
    truth = population.rates(population.values, prevalence)
    rng, missed = np.random.default_rng(0), 0
    for _ in range(150):
        result = curve_band(
            *population.draw(rng, 60), curve=curve, method=method, prevalence=prevalence, delta=0.3
        )
        limits = result.at(population.values)
        missed += any(
            ((rate < limits[f"{name}_lower"]) | (rate > limits[f"{name}_upper"])).any()
            for name, rate in truth.items()
            if name in limits
        )
    assert 0 < missed <= most_failures(150, 0.3)


def test_each_rate_takes_its_share_of_delta():
    scores, y = normal_scores(np.random.default_rng(0), 300)
    for options, parts in (({}, 2), ({"curve": "pr"}, 3), ({"curve": "pr", "prevalence": 0.5}, 2)):
        limits = curve_band(scores, y, method="ks", **options).at(2.5)
        alone = band(-scores[y], delta=0.05 / parts).at(-2.5)
        assert (limits["recall_lower"], limits["recall_upper"]) == pytest.approx(alone)


def test_low_scores_may_mean_positive():
    scores, y = normal_scores(np.random.default_rng(0), 200)
    higher, lower = curve_band(scores, y), curve_band(-scores, y, direction="lower")
    for threshold in (-np.inf, scores[0], 1.0, np.inf):
        assert higher.at(threshold) | {"threshold": -threshold} == lower.at(-threshold)
        assert higher.at(threshold)["recall"] == np.mean(scores[y] >= threshold)


@pytest.mark.parametrize("n", [2, 12_000])
def test_every_band_draws_and_writes_its_table(n, tmp_path):
    scores, y = normal_scores(np.random.default_rng(0), n)
    y[:2] = True, False
    for result in (
        band(scores, method="ell"),
        curve_band(scores, y, method="dkw"),
        curve_band(scores, y, method="dkw", curve="pr"),
    ):
        (axes,) = result.plot().axes
        assert len(axes.collections) == len(axes.lines) == 1
        result.to_csv(tmp_path / "band.csv")
        written = np.genfromtxt(tmp_path / "band.csv", delimiter=",", names=True)
        assert pd.DataFrame(written).equals(pd.DataFrame(result.table))


def test_dates_are_shown_as_dates(tmp_path):
    result = band(pd.Series(pd.date_range("2024-01-01", periods=100), name="day"))
    assert "2024-02-19" in str(result)
    result.to_csv(tmp_path / "band.csv")
    assert "\n2024-01-01,0.01," in (tmp_path / "band.csv").read_text()
    assert result.plot().axes[0].get_xlabel() == "day"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: band([1, np.nan]), "NaN"),
        (lambda: band([]), "no |empty"),
        (lambda: band([1], method="kolmogorov"), "ks, dkw, ell"),
        (lambda: band([1], quantiles=[50]), "between 0 and 1"),
        (lambda: band([1]).at(np.nan), "NaN"),
        (lambda: curve_band([1, 2], [1, 1]), "only one label"),
        (lambda: curve_band([1, 2], [0, 1], prevalence=0.1), "does not depend"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
