"""What all results share: JSON, text, and a picture where there is one."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, is_dataclass
from functools import wraps
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import msgspec
import numpy as np

from shatterproof.errors import ShatterproofWarning

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

SAID = MappingProxyType({"said": True})
"""The metadata of a field that holds words for the reader. It is shown, but never saved."""

_quiet = ContextVar("quiet", default=False)


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """A job's answer. Subclasses are declared with the same dataclass options.

    Fields become the keys of `--json`, except those that start with an underscore. Its text and
    picture come from the view that ``report/registry.py`` lists for it.
    """

    warnings: tuple[str, ...] = field(default=())

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        shown: dict[str, Any] = _plain(self, saving=False)
        shown["warnings"] = shown.pop("warnings")
        return shown

    def to_saved(self) -> dict[str, Any]:
        """The result as a file holds it: without the sentences, which are made again on loading."""
        saved: dict[str, Any] = _plain(self, saving=True)
        saved["warnings"] = saved.pop("warnings")
        return saved

    def __repr__(self) -> str:
        return str(_views().text_of(self))

    def _repr_html_(self) -> str:
        return str(_views().fragment_of(self))


@dataclass(frozen=True, kw_only=True, repr=False)
class Drawable(Result):
    """A result with a natural picture."""

    def plot(self) -> "Figure":
        """Draw the result on a new Matplotlib figure and return it."""
        figure: Figure = _views().figure_of(self)
        return figure


def warns(job: Callable[Arguments, Answer], *, blas: bool = True) -> Callable[Arguments, Answer]:
    """Raise a job's warnings through Python's `warnings`, unless another job has called it.

    A job that takes `jobs=` starts its own threads, so BLAS is held to one while it runs. That
    loads SciPy, which a job with no use for BLAS is spared.
    """
    threaded = blas and "jobs" in inspect.signature(job).parameters

    @wraps(job)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        with quietly(), _one_blas_thread() if threaded else nullcontext():
            result = job(*args, **kwargs)
        for text in () if _quiet.get() else getattr(result, "warnings", ()):
            warnings.warn(text, ShatterproofWarning, stacklevel=2)
        return result

    return run


def warns_without_blas(job: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    return warns(job, blas=False)


def _one_blas_thread() -> AbstractContextManager[None]:
    from shatterproof.runtime.blas import one_blas_thread

    return one_blas_thread()


@contextmanager
def quietly() -> Iterator[None]:
    """For a caller that shows the warnings of its jobs itself."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def key_of(name: str) -> str:
    """The JSON key of a field."""
    return "class" if name == "hypothesis_class" else name


def _views() -> Any:
    """The one import that points up."""
    from shatterproof.report import registry

    return registry


def _plain(value: Any, saving: bool) -> Any:
    if hasattr(value, "to_dict") and not isinstance(value, Result):
        return value.to_saved() if saving and hasattr(value, "to_saved") else value.to_dict()
    if is_dataclass(value):
        return {
            key_of(item.name): _plain(getattr(value, item.name), saving)
            for item in fields(value)
            if not item.name.startswith("_") and not (saving and item.metadata == SAID)
        }
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, tuple | list):
        return [_plain(item, saving) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item, saving) for key, item in value.items()}
    return _listed(msgspec.to_builtins(value))


def _listed(value: Any) -> Any:
    """Built-in values with lists for tuples, as JSON gives them back."""
    if isinstance(value, dict):
        return {key: _listed(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return list(value) if value and type(value[0]) is int else list(map(_listed, value))
    return value
