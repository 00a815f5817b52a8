"""Write the pages of docs/reference that the code already knows. `make docs` runs this."""

import inspect
import re
import textwrap
from dataclasses import fields
from pathlib import Path

import typer

import shatterproof
from shatterproof.cli.app import build
from shatterproof.cli.registry import COMMANDS, Question
from shatterproof.core.result import key_of

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = (
    "<!-- Written by tools/reference.py from the code. Change the code, then run `make docs`. -->"
)
# The classes that users build or call, with those methods. Other types are for extending.
BUILT = ("CertifiedClassifier", "CertifiedRegressor", "SetSystem")
METHODS = {
    "CertifiedClassifier": ("fit", "predict", "predict_proba"),
    "CertifiedRegressor": ("fit", "predict"),
    "Monitor": ("update",),
    "Rule": ("predict", "contains", "to_sql", "to_python"),
    "SetSystem": (
        "matrix",
        "sets",
        "project",
        "shatters",
        "shattered_sets",
        "max_patterns",
        "loss_class",
        "dual",
    ),
}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = (
        [" ".join(str(cell).split()).replace("|", "&#124;") for cell in line] for line in lines
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def commands():
    yield "# Commands"
    yield (
        "`shatterproof COMMAND --help` prints the same text. [Conventions](conventions.md) "
        "explains the output and the exit status."
    )
    built, seen = typer.main.get_command(build()).commands, {}
    for question in Question:
        yield f"## {question.value}"
        for entry in sorted(COMMANDS, key=lambda entry: (entry.position, entry.name)):
            if entry.question is question:
                yield from command(entry, built[entry.name], seen)


def command(entry, built, seen):
    yield f"### {entry.name}"
    yield inspect.cleandoc(built.help)
    yield f"```sh\nshatterproof {entry.example}\n```"
    rows, repeated = [], {}
    for parameter in built.params:
        is_option = parameter.opts[0].startswith("-")
        name = " / ".join([*parameter.opts, *parameter.secondary_opts]) if is_option else ""
        usage = f"`{' '.join(filter(None, (name, parameter.metavar))) or parameter.name.upper()}`"
        default = (
            "" if parameter.default is None or parameter.default is False else parameter.default
        )
        row = usage, parameter.help or "", "required" if parameter.required else default
        first = seen.setdefault(row, entry.name)
        if first == entry.name or parameter.required or not is_option:
            rows.append(row)
        else:
            repeated.setdefault(first, []).append(f"`{name}`")
    if rows:
        yield table(("option", "meaning", "default"), rows)
    for first, names in repeated.items():
        yield f"As for [{first}](#{first}): {', '.join(names)}."


def sections(item):
    """A docstring's prose, the line for each argument, and its example."""
    text, prompt, example = (inspect.getdoc(item) or "").partition(">>> ")
    prose, _, listed = text.partition("Args:\n")
    listed, _, after = listed.partition("\n\n")
    lines = re.findall(r"^\*{0,2}(\w+): (.*(?:\n .*)*)", textwrap.dedent(listed), re.MULTILINE)
    return f"{prose}{after}".strip(), dict(lines), prompt + example


def arguments(item):
    """The parameters that a caller gives."""
    given = inspect.signature(item).parameters.values()
    return [each for each in given if each.name not in ("self", "cls") and each.name[0] != "_"]


def callables():
    """Every public function, and every class that users build or call, with its own methods."""
    for name in sorted(shatterproof.__all__, key=str.lower):
        item = getattr(shatterproof, name)
        if inspect.isfunction(item) or name in BUILT:
            yield name, item
        for method in METHODS.get(name, ()):
            yield f"{name}.{method}", getattr(item, method)


def described(name, item):
    prose, lines, example = sections(item)
    yield f"### {name}"
    given = arguments(item)
    bare = [each.replace(annotation=each.empty) for each in given]
    call = f"{name}{inspect.Signature(bare)}"
    yield f"```text\n{textwrap.fill(call, 88, subsequent_indent='    ')}\n```"
    yield prose
    if given:
        yield table(
            ("argument", "meaning"), [(f"`{a.name}`", lines.get(a.name, "")) for a in given]
        )
    if example:
        yield f"```python\n{example.strip()}\n```"


def functions():
    yield "# Python"
    yield (
        "These are the names of the `shatterproof` package, and `help(shatterproof.NAME)` prints "
        "the same text. Its submodules, and names that start with an underscore, may change. "
        "`shatterproof.__version__` is the release."
    )
    yield "## Functions and objects"
    for name, item in callables():
        yield from described(name, item)
    kinds = {name: getattr(shatterproof, name) for name in sorted(shatterproof.__all__)}
    kinds = {name: kind for name, kind in kinds.items() if inspect.isclass(kind)}
    results = {n: kind for n, kind in kinds.items() if issubclass(kind, shatterproof.Result)}
    yield "## Results"
    yield "Each key of `--json` is an attribute too, where `class` is `hypothesis_class`."
    for name, kind in results.items():
        keys = [key_of(item.name) for item in fields(kind) if item.name[0] != "_"]
        yield f"### {name}"
        if name != kind.__name__:
            yield f"Another name for [`{kind.__name__}`](#{kind.__name__.lower()})."
            continue
        yield sections(kind)[0]
        yield f"Keys: {', '.join(f'`{key}`' for key in keys)}."
    yield "## Other types"
    yield "[Extending](../architecture.md#extending) shows how to build on these."
    others = ((name, kind) for name, kind in kinds.items() if name not in (*results, *BUILT))
    rows = [(f"`{name}`", sections(kind)[0].partition("\n\n")[0]) for name, kind in others]
    yield table(("type", "what it is"), rows)


def classes():
    yield "# Table of classes"
    yield (
        "`shatterproof classes` prints this table with figures. There are p features and N points, "
        "and Sauer(N, d) is the sum of C(N, j) over j up to d. The growth is the most patterns "
        "that the class makes on N points. The formulas are for numeric features with none "
        "missing. [Classes](classes.md) explains the names, and how to write a class of your own."
    )
    yield table(
        ("name", "members", "can be fitted", "VC dimension", "growth"),
        [
            (
                f"`{e.name}`",
                e.members,
                "yes" * e.searchable or "no",
                e.dimension_formula,
                e.growth_formula,
            )
            for e in shatterproof.catalogue().classes
        ],
    )


PAGES = {"commands.md": commands, "python.md": functions, "catalogue.md": classes}


def text_of(page):
    return "\n\n".join([NOTICE, *PAGES[page]()]) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (FOLDER / page).write_text(text_of(page), encoding="utf-8")
