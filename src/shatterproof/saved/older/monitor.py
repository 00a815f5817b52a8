"""A monitor of format 2, which knew its loss by a sentence and hashed its rule's wording."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import msgspec

from shatterproof.core.claimed import register_kind
from shatterproof.core.losses.error import ERROR
from shatterproof.core.losses.given import GivenLoss
from shatterproof.core.losses.goals import SHORTFALLS
from shatterproof.data.frames import as_column
from shatterproof.jobs.monitor.promise import digest_of, rule_of
from shatterproof.jobs.monitor.watch import Monitor
from shatterproof.saved.older.wording import as_hashed


@register_kind
@dataclass(frozen=True, kw_only=True, repr=False)
class SecondMonitor(Monitor):
    """It becomes a `Monitor` when it is resumed, since only then is its rule at hand."""

    kind = "monitor-2"

    def beside(self, new: Monitor) -> Monitor:
        kept = Monitor(**{item.name: getattr(self, item.name) for item in fields(self)})
        rule = rule_of(new._certificate)
        if rule is None or self.source.certificate != digest_of(as_hashed(rule), new.loss):
            return kept
        source = msgspec.structs.replace(self.source, certificate=new.source.certificate)
        return replace(kept, source=source, loss=new.loss)

    def check_table(self, X: Any, columns: Mapping[str, Any]) -> list[str]:
        # Format 2 read the name of a group as a number where it could.
        groups = {"groups": as_column(columns["groups"], "groups")} if "groups" in columns else {}
        return super().check_table(X, {**columns, **groups})


def upgrade(saved: dict[str, Any]) -> dict[str, Any]:
    """Its user vouched for the range and for independent rows, so it goes on without asking."""
    source = msgspec.convert(saved.get("source"), dict[str, Any])
    low, high = msgspec.convert(saved.get("range"), tuple[float, float])
    rate: Any = msgspec.convert(source.get("rate"), str | None)
    loss = ERROR if source.get("is_share") else GivenLoss(low, high)
    source = {key: value for key, value in source.items() if key != "quantity"}
    return saved | {
        "kind": SecondMonitor.kind,
        "source": source | {"gated": rate == "error"},
        "loss": msgspec.to_builtins(SHORTFALLS.get(rate, loss)),
        "independent": True,
    }
