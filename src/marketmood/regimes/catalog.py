"""The built-in methods, described without importing them."""

from dataclasses import dataclass
from typing import Any, Literal

from marketmood.core.errors import InputError, suggest
from marketmood.core.registry import Listing, Registry
from marketmood.core.settings import Settings
from marketmood.regimes.hmm.options import GaussianHmmOptions, PaperHmmOptions
from marketmood.regimes.neural.options import LstmOptions, PaperRnnOptions, PretrainedOptions
from marketmood.regimes.roles import ROLES, Role
from marketmood.regimes.switching.options import OracleOptions, SwitchingOptions


@dataclass(frozen=True)
class MethodListing(Listing):
    role: Role = "unsupervised"
    family: Literal["hmm", "neural", "other"] = "other"  # decides which rules fit and decode it


def _describe(target: str, kind: Any) -> MethodListing:
    if kind.role not in ROLES:
        raise InputError(f"{kind.__name__}.role is {kind.role!r}; {suggest(str(kind.role), ROLES)}")
    return MethodListing(target, kind, kind.role)


_HOME = "marketmood.regimes"
METHODS = Registry(
    "method",
    f"{_HOME}.method:Method",
    _describe,
    {
        "switching": MethodListing(f"{_HOME}.switching.method:Switching", SwitchingOptions, family="hmm"),
        "pretrained": MethodListing(f"{_HOME}.neural.pretrained.method:Pretrained", PretrainedOptions),
        "paper_hmm": MethodListing(f"{_HOME}.hmm.paper_hmm:PaperHmm", PaperHmmOptions, family="hmm"),
        "gaussian_hmm": MethodListing(
            f"{_HOME}.hmm.gaussian_hmm:GaussianHmm", GaussianHmmOptions, family="hmm"
        ),
        "paper_rnn": MethodListing(
            f"{_HOME}.neural.paper_rnn:PaperRnn", PaperRnnOptions, "supervised", "neural"
        ),
        "lstm": MethodListing(f"{_HOME}.neural.lstm:Lstm", LstmOptions, "supervised", "neural"),
        "majority": MethodListing(f"{_HOME}.majority:Majority", Settings, "oracle"),
        "oracle": MethodListing(f"{_HOME}.switching.oracle:Oracle", OracleOptions, "oracle", "hmm"),
    },
)
