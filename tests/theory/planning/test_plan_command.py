import pytest


def test_check_prints_both_sides(cli):
    asked = ("plan", "--class", "threshold", "--epsilon", 0.1, "--bound", "textbook", "--check")
    assert "17.8125 >= 17.719128" in cli(*asked, 57_000).out
    short = cli(*asked, 56_683, "--json")
    assert (short.status, short.json["holds"], short.json["n"]) == (0, False, 56_684)


def test_wording(cli):
    shown = cli("plan", "--class", "threshold", "--epsilon", 0.1, "--compare", "--explain").out
    assert "299, sufficient under this bound" in shown
    assert "minimum" not in shown
    for part in ("Larger n", "Fails at", "Target:", "Dimension:", "devroye", "56,684"):
        assert part in shown


def test_the_textbook_steps_say_why_larger_n_work(cli):
    asked = ("plan", "--class", "vc:3", "--epsilon", 0.1, "--bound", "textbook", "--explain")
    assert "n > 32 d / eps^2" in cli(*asked, "--json").json["steps"][-1]


def test_rows_beyond_64_bits_stay_whole_in_json(cli):
    n = cli("plan", "--class", "vc:1000000000", "--epsilon", 1e-6, "--json").json["n"]
    assert isinstance(n, int)
    assert n > 2**64


@pytest.mark.parametrize("option", ["--epsilon", "--delta"])
@pytest.mark.parametrize("value", ["0", "1", "-0.1", "5", "nan", "1e-300"])
def test_values_out_of_range_get_the_range(cli, option, value):
    run = cli("plan", "--class", "stump", "--epsilon", 0.1, option, value)
    assert (run.status, run.out) == (2, "")
    assert f"{option[2:]} must be at least 1e-" in run.err
    assert "below 1" in run.err


@pytest.mark.parametrize("options", [("--n", 3), ("--error-rate", 0.2, "--target", 0.1)])
def test_no_plan_has_status_1(cli, options):
    run = cli("plan", "--class", "vc:50", *options)
    assert run.status == 1
    assert "No plan" in run.out


@pytest.mark.parametrize(
    "options", [("--epsilon", 0.3), ("--n", 2), ("--error-rate", 0.1, "--target", 0.2)]
)
@pytest.mark.thorough
def test_picture_and_page(cli, tmp_path, options):
    picture, page = tmp_path / "plan.svg", tmp_path / "plan.html"
    cli("plan", "--class", "stump", *options, "--plot", picture, "--report", page)
    assert "rows (n)" in picture.read_text()
    assert "stump" in page.read_text()


def test_a_class_from_a_file(cli, tmp_path):
    (tmp_path / "sets.dat").write_text("1 2\n2 3\n3\n")
    run = cli("plan", "--sets", tmp_path / "sets.dat", "--epsilon", 0.1, "--json")
    assert run.json["bound"] == "binomial"


def test_counts_may_be_written_as_people_do(cli):
    assert cli("plan", "--class", "stump", "--n", "1e6", "--json").json["n"] == 10**6
    asked = ("plan", "--class", "stump", "--epsilon", 0.1, "--json", "--check")
    assert cli(*asked, "57,000").json["check"] == 57_000
    assert cli(*asked, "2.5").status == 2
    assert cli("classes", "--class", "stump", "--n", "1e3", "--json").json["n"] == 1000


def test_the_error_rate_planned_for_is_not_overstated(cli):
    shown = cli("plan", "--class", "stump", "--error-rate", 0.09996, "--target", 0.2).out
    assert "errs on 9.99%" in shown
