"""Python's messages name Python arguments, and only the command line knows flags."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest
import typer

import shatterproof
from shatterproof.cli.app import build, flags_of
from shatterproof.cli.flags import offering, with_flags

SOURCE = Path(shatterproof.__file__).parent
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


@cache
def library_strings():
    return list(each_string())


def each_string():
    """Every string outside `cli` but the docstrings, with a word for each field of an f-string."""
    for path in sorted(SOURCE.rglob("*.py")):
        if "cli" not in path.relative_to(SOURCE).parts:
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            for node in set(nodes) - docstrings:
                if isinstance(node, ast.JoinedStr):
                    parts = (p.value if isinstance(p, ast.Constant) else "X" for p in node.values)
                    yield f"{path.name}:{node.lineno}", "".join(parts)
                elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                    yield f"{path.name}:{node.lineno}", node.value


@pytest.mark.thorough
def test_no_message_of_the_library_names_a_flag():
    named = re.compile(r"(?<![\w-])--[a-zX]")
    places = {place for place, text in library_strings() if named.search(text)}
    assert not places


def test_every_argument_named_becomes_a_flag_that_exists():
    commands = typer.main.get_command(build()).commands.values()
    flags = {flag for c in commands for p in c.params for flag in p.opts + p.secondary_opts}
    named = {flag for _, text in library_strings() for flag in FLAG.findall(with_flags(text))}
    assert "--time-limit" in named
    assert named <= flags


@cache
def application():
    return build()


@pytest.mark.parametrize("name", [each.name for each in application().registered_commands])
def test_no_message_of_the_library_names_a_flag_that_its_command_lacks(name):
    flags = flags_of(application(), name)
    with offering(flags):
        said = [with_flags(text) for _, text in library_strings() if "`" in text]
    assert {flag for text in said for flag in FLAG.findall(text)} <= flags


@cache
def definitions(module):
    tree = ast.parse((SOURCE / "cli" / f"{module.replace('.', '/')}.py").read_text("utf-8"))
    found = {
        alias.name: node.module.removeprefix("shatterproof.cli.")
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("shatterproof.cli.")
        for alias in node.names
    }
    found |= {x.name: x for x in tree.body if isinstance(x, ast.FunctionDef | ast.ClassDef)}
    return {name: place for name, place in found.items() if place not in ("inputs", "commands")}


def reached_from(command):
    """The functions and classes of `cli` that a command names, and those that they name."""
    found = [(f"commands.{command}", command)]
    for module, name in found:
        node = definitions(module).get(name)
        if isinstance(node, str):
            found += {(node, name)} - set(found)
        elif node is not None:
            yield node
            found += {(module, x.id) for x in ast.walk(node) if isinstance(x, ast.Name)} - {*found}


@pytest.mark.parametrize("name", [each.name for each in application().registered_commands])
def test_no_message_of_a_command_names_a_flag_that_it_lacks(name):
    calls = (x for node in reached_from(name) for x in ast.walk(node) if isinstance(x, ast.Call))
    said = {ast.unparse(x) for x in calls if ast.unparse(x.func) in ("InputError", "warn")}
    flags = flags_of(application(), name)
    assert not {text for text in said if set(FLAG.findall(text)) - flags}


@pytest.mark.parametrize(
    ("python", "shell"),
    [
        ("bad. Fix it, or leave it out with `.drop()`.", "bad. Fix it, or leave it out."),
        ("bad. Give `groups=`, or set `seed=`. Or `look=`.", "bad. Set --seed."),
        ("bad. Check `features=` and `seed=`.", "bad. Check --seed."),
        ('`range=` is not "a. B; `look=`".', 'the range is not "a. B; `look=`".'),
    ],
)
def test_advice_that_a_command_cannot_follow_is_left_out(python, shell):
    with offering(["--seed"]):
        assert with_flags(python) == shell


@pytest.mark.parametrize(
    ("python", "shell"),
    [
        ("raise `time_limit=`.", "raise --time-limit."),
        ("use `groups=` or `hypothesis_class=`", "use --group or --class"),
        ('`encoding="latin-1"` or `dim=2`', "--encoding latin-1 or --dim 2"),
        ('`decimal="."` or `categorical=["a b"]`', '--decimal "." or --categorical "a b"'),
        ("`.drop(columns='a b')` or `.drop(columns='id')`", "--ignore 'a b' or --ignore id"),
        ("`item=['a', 'b']`, `.drop(columns=['a b', 'c'])`", "--item a,b, --ignore 'a b,c'"),
        ("`bounds=(LOW, HIGH)`", "--bounds LOW:HIGH"),
        ("`known=` or `predictions=`", "`known=` or --prediction"),
        ("`header=False` or `header=True`", "--no-header or --header"),
        ('`positive="`seed=`"` is absent', '--positive "`seed=`" is absent'),
        (r'"a\"`seed=`" and seed=3 need `seed=`', r'"a\"`seed=`" and seed=3 need --seed'),
    ],
)
def test_arguments_become_flags_and_quoted_text_stays(python, shell):
    assert with_flags(python) == shell


def test_an_error_names_the_argument_of_its_caller(cli, tmp_path):
    with pytest.raises(shatterproof.InputError, match=r"`bounds=\(LOW, HIGH\)`.*`against=`"):
        shatterproof.discrepancy([2.0, 3.0], "threshold")
    (tmp_path / "a.csv").write_text("x\n2\n3\n")
    error = cli("discrepancy", tmp_path / "a.csv", "--class", "threshold").err
    assert "--bounds LOW:HIGH, or compare with a second sample with --against." in error


def test_advice_names_flags_in_text_json_and_reports(cli, tmp_path):
    scores, labels = range(40), [1] * 20 + [0] * 20
    result = shatterproof.choose_threshold(list(scores), labels, precision=0.5)
    assert "`prevalence=`" in str(result)
    assert "`direction='lower'`" in result.warnings[0]
    table, page = tmp_path / "a.csv", tmp_path / "a.html"
    table.write_text("s,y\n" + "".join(f"{s},{y}\n" for s, y in zip(scores, labels, strict=True)))
    asked = ("threshold", table, "--score", "s", "--label", "y", "--precision", 0.5)
    run = cli(*asked, "--report", page)
    for text in (run.out + run.err, cli(*asked, "--json").out, page.read_text(encoding="utf-8")):
        assert "--prevalence" in text
        assert "--direction lower" in text
