"""What a monitor needs of a certificate: one of its limits, and the rule that it is about."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from shatterproof.core.cascade import Cascade
from shatterproof.core.claimed import Claimed
from shatterproof.core.losses.base import Loss
from shatterproof.core.losses.error import ERROR
from shatterproof.core.losses.goals import SHORTFALLS
from shatterproof.core.losses.rates import RATES, rate_named
from shatterproof.core.rule import Rule
from shatterproof.core.sampling.base import ROWS, Sampling
from shatterproof.core.verify import verify
from shatterproof.data.names import listing
from shatterproof.data.outcomes import Classes
from shatterproof.errors import InputError, check_choice

_SHORTFALLS: dict[str, Loss] = {str(name): loss for name, loss in SHORTFALLS.items()}
_KEYS = {
    "loss": "risk_upper",
    "recall": "recall_lower",
    "precision": "precision_lower",
    "fpr": "fpr_upper",
    "error": "error_upper",
}


def rule_of(certificate: object) -> Rule | Cascade | None:
    """The rule that a certificate holds. One for a model that was fitted elsewhere has none."""
    rule = getattr(certificate, "rule", None)
    return rule if isinstance(rule, Rule | Cascade) else None


def digest_of(rule: dict[str, Any], loss: Loss) -> str:
    """What tells one watched rule and loss from another."""
    return hashlib.sha256(msgspec.json.encode([rule, loss])).hexdigest()


class Promise(NamedTuple):
    """A rate of a certified rule or model, with the certificate's limit on it if it has one.

    Recall and precision are watched as one minus the rate.
    """

    rate: str
    loss: Loss
    limit: float | None
    sampling: Sampling

    @classmethod
    def of(cls, certificate: Claimed, rate: str | Loss | None) -> "Promise":
        if not isinstance(certificate, Claimed):
            raise InputError("`certificate=` takes a certificate. Open one with shatterproof.load.")
        claimed = _claimed(certificate)
        if not certificate.claims or not (claimed or rule_of(certificate)):
            raise InputError(
                "this certificate has no limit that can be watched. Use one for a rule, a "
                "threshold or a model, or give the losses and `limit=`."
            )
        if problems := verify(certificate).problems:
            raise InputError(f"the certificate is not valid: {problems[0]} Certify again.")
        if rate is None and (goal := getattr(certificate, "goal", None)) is not None:
            rate = goal.rate
        if rate is None and len(claimed) != 1:
            rates = listing(list(claimed)) or "no rate"
            raise InputError(f"this certificate has limits on {rates}. Pick one with `rate=`.")
        name, loss, limit = _chosen(next(iter(claimed)) if rate is None else rate, claimed)
        if name == "precision" and getattr(certificate, "prevalence", None) is not None:
            raise InputError(
                "this certificate's precision is for a stated prevalence, which a stream need "
                "not have. Certify a recall and a false-positive rate, and watch those."
            )
        if isinstance(rule_of(certificate), Cascade) and loss != ERROR:
            raise InputError("this certificate is about its accepted answers. Leave out `rate=`.")
        sampling: Sampling = getattr(certificate, "sampling", ROWS)
        unnamed = getattr(certificate, "positive_from", None) == "order"
        if unnamed and limit is None and Classes not in loss.takes:
            raise InputError(
                f"this certificate names no positive label, which the {loss.noun} needs."
            )
        if isinstance(rule_of(certificate), Cascade) and (
            sampling.roles() or not sampling.independent_rows
        ):
            raise InputError(
                "this certificate weighs each group by its share of accepted answers, which a "
                "stream cannot do. Watch those answers as labels with predictions, and `limit=`."
            )
        if sampling.group is not None and sampling.independent_rows:
            # One row drawn from a group has that group's mean loss, if every row counts.
            if name != "loss":
                raise InputError("a rate that was certified on one row a group cannot be watched.")
            sampling = sampling.on_every_row()
        return cls(name, loss, limit, sampling)

    def check_own(self, limit: float, asked: str | Loss | None) -> None:
        """Refuse a limit on one minus a rate that is nearer to the certified rate itself."""
        if self.rate not in ("recall", "precision") or self.limit is None:
            return
        named = asked is not None and rate_named(asked) == self.loss
        if not named and abs(limit - (1 - self.limit)) < abs(limit - self.limit):
            raise InputError(
                f"with a certificate, `limit=` is a ceiling on one minus the {self.rate}, and "
                f"{limit:.15g} looks like a floor on it. For that floor, give {1 - limit:.12g}."
            )


def _claimed(certificate: Claimed) -> dict[str, tuple[Loss, float]]:
    """Each limit of a certificate by the name of its rate, with the loss that it is a limit on."""
    own: Loss = getattr(certificate, "loss", None) or ERROR
    listed = getattr(certificate, "limits", None)
    limits = dict(listed) if isinstance(listed, Mapping) else {}
    for name, key in _KEYS.items():
        if getattr(certificate, key, None) is not None:
            limits[name] = getattr(certificate, key)
    limit = getattr(certificate, "lower" if own.better == "higher" else "upper", None)
    if (
        not limits
        and limit is not None
        and certificate.kind.removesuffix("-2") in ("model", "threshold")
    ):
        limits[own.name] = limit
    claimed = {}
    for name, limit in limits.items():
        loss = _SHORTFALLS.get(name) or (own if name in ("loss", own.name) else rate_named(name))
        # The rounding of this difference is far less than the alarm allows for.
        claimed[name] = loss, round(1 - limit, 15) if name in ("recall", "precision") else limit
    return claimed


def _chosen(
    rate: str | Loss, claimed: dict[str, tuple[Loss, float]]
) -> tuple[str, Loss, float | None]:
    if isinstance(rate, str) and rate in claimed:
        return rate, *claimed[rate]
    if rate == "loss":
        check_choice("`rate=`", "loss", claimed or RATES)
    asked = rate_named(rate)
    loss = _SHORTFALLS.get(asked.name, asked)
    same = [(name, *found) for name, found in claimed.items() if found[0] == loss]
    if not same and loss != asked:
        # A limit of the user's own would be taken for one on one minus the rate.
        raise InputError(
            f"this certificate has no limit on the {asked.noun}. Pick another `rate=`, or watch "
            "labels with predictions."
        )
    return same[0] if same else (loss.name, loss, None)
