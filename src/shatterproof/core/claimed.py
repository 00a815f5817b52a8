"""What every result that can be saved and verified has in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from shatterproof.core.bound import BOUNDS, Setting, spent
from shatterproof.core.claims import Claim
from shatterproof.core.parts.folder import Folder
from shatterproof.core.result import SAID, Result, key_of
from shatterproof.core.shares import Purse
from shatterproof.data.columns import Kind
from shatterproof.data.raw import Notation
from shatterproof.data.spelling import Spelling
from shatterproof.errors import InputError
from shatterproof.registry import Registry, built_in

ResultType = TypeVar("ResultType", bound="type[Claimed]")

_PLAIN = Notation()
BEFOREHAND = "that these were fixed before the rows were seen"
_WORD = "your word that rows which look dependent are not"
_UNCOUNTED = "these come from the table; give it to have them recounted"
_UNCHECKED = "no claim rests on these, and they are not recomputed"


class Columns(NamedTuple):
    """What a recount reads: features by kind, and the column for each argument of `verify`."""

    features: Mapping[str, Kind]
    roles: Mapping[str, str]
    notation: Notation = _PLAIN
    listed: tuple[str, ...] = ()
    """The features of which every value has a line in the result."""


class Replay(NamedTuple):
    """What making a choice again showed: its `problems`, and the keys that stay on `trust`."""

    problems: tuple[str, ...] = ()
    trust: Mapping[str, str] = {}


@dataclass(frozen=True, kw_only=True, repr=False)
class Claimed(Result):
    """`claims` that hold together except with probability `delta`, and the facts behind them.

    Public fields are saved, but for those marked `SAID`, which `derived` words again on loading.
    Fields that start with an underscore need defaults, and a view must do without them.
    `verify` lists every saved key as taken on trust unless `derived` recomputes it or a recount
    covers it, so a forgotten field is never vouched for.
    """

    kind: ClassVar[str]
    """The name of this result in a saved file."""
    counted: ClassVar[tuple[str, ...]] = ()
    """The keys that `check_table` confirms."""
    premises: ClassVar[tuple[str, ...]] = ()
    """The keys that the user had to choose before looking."""

    n: int
    delta: float
    attempts: int = 1
    look: int | None = None
    spelling: Spelling = None
    independent: bool = False
    """Whether the user gave their word that rows which look dependent are not."""
    assumptions: tuple[str, ...] = field(default=(), compare=False, metadata=SAID)
    claims: tuple[Claim, ...] = ()
    _edited: bool = field(default=False, compare=False)
    _upgraded: bool = field(default=False, compare=False)
    _misread: tuple[str, ...] = field(default=(), compare=False)
    """The keys of its file that say something else than this result does."""

    def setting(self) -> Setting:
        """What the bounds of the claims may know."""
        return Setting(n=self.n)

    def setting_of(self, claim: Claim) -> Setting:
        """What the bound of one claim may know, where the claims differ in that."""
        return self.setting()

    def purse(self) -> Purse:
        """What the claims may spend."""
        return Purse(self.delta, self.attempts, self.look)

    def flaws(self) -> list[str]:
        """One sentence for each way in which the fields cannot belong together."""
        return []

    def derived(self) -> dict[str, Any]:
        """Every field that follows from the others, recomputed. It should include `claims`."""
        return {}

    def completed(self) -> Self:
        """This result with its derived fields filled in, by the code that `verify` checks with."""
        return replace(self, **self._with_word(self.derived()))

    def _with_word(self, derived: dict[str, Any]) -> dict[str, Any]:
        if self.independent and "assumptions" in derived:
            return derived | {"assumptions": (*derived["assumptions"], _WORD)}
        return derived

    def worded(self) -> Self:
        """This result with the sentences that its file leaves out, if it is sound enough."""
        try:
            derived = {} if self.flaws() else self._with_word(self.derived())
        except InputError:
            return self
        said = {name: derived[name] for name in self._said() & derived.keys()}
        if len(again := derived.get("claims", ())) == len(self.claims):
            pairs = zip(self.claims, again, strict=True)
            said["claims"] = tuple(replace(mine, quantity=new.quantity) for mine, new in pairs)
        return replace(self, **said)

    def premise_keys(self) -> tuple[str, ...]:
        """`premises`, with those that every result has."""
        return (*self.premises, "delta", "attempts", "look", "spelling", "independent")

    def counted_keys(self) -> tuple[str, ...]:
        """`counted`, with any that a base class recounts."""
        return self.counted

    def check_savable(self) -> None:
        """Raise `InputError` if a file could not stand for this result."""
        if not self.claims:
            raise InputError("nothing was certified, so there is nothing to save.")

    def columns(self) -> Columns | None:
        """What `check_table` needs, or None if this result cannot be recounted."""
        return None

    def check_table(self, X: Any, columns: Mapping[str, Any]) -> list[str]:
        """Recompute the keys `counted` from the table. One sentence for each mismatch."""
        raise NotImplementedError

    def why_not_in_parts(self) -> str | None:
        """What keeps `check_folder` from recounting it, if anything."""
        return "a certificate that was made with all of its rows in one place"

    def check_folder(self, folder: Folder, X: Any, columns: Mapping[str, Any]) -> list[str]:
        """`check_table` on a cluster. `X` and `columns` are those of the folder's glimpse."""
        raise NotImplementedError

    def chosen_again(self, X: Any, columns: Mapping[str, Any]) -> Replay:
        """Make again, on a table that passed `check_table`, any choice that a proof depends on."""
        return Replay()

    def problems(self) -> list[str]:
        """Recompute all that the counts held here allow. One sentence for each mismatch."""
        try:
            return self.flaws() or self._mismatches() or self._unsupported()
        except InputError as error:
            return [str(error)]

    def trusted(self, recounted: bool) -> dict[str, str]:
        """The saved keys that `verify` does not confirm, each with the reason."""
        checked = {key_of(name) for name in self.derived()} | {"claims"}
        reasons = dict.fromkeys(self.premise_keys(), BEFOREHAND)
        if not recounted:
            uncounted = _UNCOUNTED if self.columns() else "these were counted elsewhere"
            reasons |= dict.fromkeys(self.counted_keys(), uncounted)
        for key in self.to_saved():
            if key not in checked and key not in self.counted_keys():
                reasons.setdefault(key, _UNCHECKED)
        for bound in (BOUNDS[claim.bound] for claim in self.claims):
            reasons |= bound.trusted
            if not built_in(bound):
                reasons["bound"] = f"the bound {bound.name} is not part of shatterproof"
        return reasons

    def _mismatches(self) -> list[str]:
        return [
            f"{key_of(name)} is {getattr(self, name)}, but the counts give {value}."
            if isinstance(value, int | float | str | None)
            else f"{key_of(name)} does not follow from the counts."
            for name, value in self.derived().items()
            if getattr(self, name) != value and name not in self._said()
        ]

    def _said(self) -> set[str]:
        return {item.name for item in fields(self) if item.metadata == SAID}

    def _unsupported(self) -> list[str]:
        if not self.claims:
            return ["it certifies nothing."]
        if not all(0 < claim.delta < 1 for claim in self.claims):
            return ["a claim's share of delta is no probability."]
        if spent(self.claims) > Fraction(self.purse().total):
            return ["its claims spend more than delta."]
        return [
            text
            for claim in self.claims
            for text in BOUNDS[claim.bound].recheck(claim, self.setting_of(claim))
        ]


KINDS: Registry[type[Claimed]] = Registry("kind of certificate")


def register_kind(kind: ResultType) -> ResultType:
    """Let `load` open results of this kind."""
    KINDS.add(kind.kind, kind)
    return kind
