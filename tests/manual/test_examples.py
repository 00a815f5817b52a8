"""The examples in the manual, the docstrings and the help run, and the links lead somewhere."""

import doctest
import importlib
import re
import runpy
import shlex
from pathlib import Path

import pytest

from shatterproof.cli.app import build
from shatterproof.cli.registry import COMMANDS

from support.example_files import write_example_files

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SOURCES = sorted((ROOT / "src").rglob("*.py"))
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d)\n)?", re.MULTILINE)


def by_name(path):
    return str(path.relative_to(ROOT))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def check_commands(block, cli):
    for command, shown, status in COMMAND.findall(block):
        program, *arguments = shlex.split(command)
        if program == "python" and arguments[0].startswith("examples/"):
            runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
        if program != "shatterproof" or "--scheduler" in arguments:
            continue
        run = cli(*arguments)
        assert run.status == int(status or 0), (command, run.err)
        matches = doctest.OutputChecker().check_output(shown or "...", run.out, LOOSELY)
        assert matches, f"{command}\n{run.out}"


def check_ci_job(block, cli):
    """Run the job's command, and see that it makes the files which the job keeps."""
    (command,) = re.findall(r"run: >\n((?: {10}.*\n)+)", block)
    check_commands(f"$ {' '.join(command.split())}\n", cli)
    (kept,) = re.findall(r"path: \|\n((?: {12}.*\n)+)", block)
    assert [name for name in kept.split() if not Path(name).exists()] == []


def wildcards(text):
    """Lines where three dots hide part of a figure. Alone on a line, they stand for whole lines."""
    shown = [output for _, output, _ in COMMAND.findall(text)]
    shown += [example.want for example in doctest.DocTestParser().get_examples(text)]
    lines = [line for output in shown for line in output.split("```")[0].splitlines()]
    hidden = [line for line in lines if "..." in line and line.strip() != "..."]
    return hidden + re.findall(r"(?<!\w)\d[\d.,]*\.\.\.|\.\.\.[\d%]", text)


@pytest.mark.parametrize("page", PAGES, ids=by_name)
def test_no_figure_holds_a_wildcard(page):
    assert wildcards(page.read_text()) == []


@pytest.mark.parametrize(
    "text", ["$ a\nat most ... wrong\n", ">>> a\n(True, ...)\n", "It errs on 7...% of them."]
)
def test_the_check_finds_a_wildcard(text):
    assert wildcards(text)


def test_the_demo_runs_the_commands_of_the_readme():
    demo = re.findall(r"\$\(run\)(shatterproof [^|\n]*\w)", (ROOT / "Makefile").read_text())
    assert demo == re.findall(r"^\$ (shatterproof .*)", PAGES[0].read_text(), re.MULTILINE)


def test_the_readme_links_every_guide():
    guides = [by_name(page) for page in PAGES if page.parent.name == "guide"]
    assert [guide for guide in guides if f"]({guide})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=() if page == PAGES[0] else pytest.mark.thorough)
        for page in PAGES
        if "```" in page.read_text()
    ],
    ids=by_name,
)
def test_the_examples_on_a_page(page, cli, tmp_path):
    # The README and the guides make every file that they read, since their reader starts with none.
    if page.parent.name != "guide" and page.name != "README.md":
        write_example_files(tmp_path)
    names = {}
    for kind, block in blocks(page):
        if kind == "console":
            check_commands(block, cli)
        elif kind == "yaml":
            check_ci_job(block, cli)
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            report = []
            outcome = doctest.DocTestRunner(optionflags=LOOSELY).run(
                test, None, report.append, False
            )
            assert not outcome.failed, "".join(report)
            names = test.globs


@pytest.mark.parametrize(
    "path", [path for path in SOURCES if ">>> " in path.read_text()], ids=by_name
)
def test_the_examples_in_docstrings(path, tmp_path):
    write_example_files(tmp_path)
    module = importlib.import_module(".".join(path.relative_to(ROOT / "src").with_suffix("").parts))
    outcome = doctest.testmod(module, optionflags=LOOSELY)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.thorough
def test_the_example_in_each_help_text(cli, tmp_path):
    write_example_files(tmp_path)
    build()
    for command in sorted(COMMANDS, key=lambda command: command.position):
        assert "Example" in cli(command.name, "--help").out
        check_commands(f"$ shatterproof {command.example}\n", cli)


@pytest.mark.parametrize("page", PAGES, ids=by_name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        text = path.read_text() if anchor else ""
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        anchors = [
            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
        ]
        assert not anchor or anchor in anchors, (target, anchor)
