"""The built-in methods, described without importing them."""

from typing import Literal, NamedTuple, get_args

from marketmood.config.base import Settings
from marketmood.config.hmm_options import GaussianHmmOptions, PaperHmmOptions
from marketmood.config.network_options import LstmOptions, PaperRnnOptions
from marketmood.config.switching_options import OracleOptions, SwitchingOptions

Role = Literal["unsupervised", "supervised", "oracle"]
ROLES = get_args(Role)


class Listing(NamedTuple):
    target: str  # `module:Class`, or `file.py:Class` for a user's method
    options: type[Settings]
    role: Role
    family: Literal["hmm", "network", "other"]


_HOME = "marketmood.regimes"
METHODS = {
    "switching": Listing(f"{_HOME}.switching:Switching", SwitchingOptions, "unsupervised", "hmm"),
    "paper_hmm": Listing(f"{_HOME}.paper_hmm:PaperHmm", PaperHmmOptions, "unsupervised", "hmm"),
    "gaussian_hmm": Listing(f"{_HOME}.gaussian_hmm:GaussianHmm", GaussianHmmOptions, "unsupervised", "hmm"),
    "paper_rnn": Listing(f"{_HOME}.paper_rnn:PaperRnn", PaperRnnOptions, "supervised", "network"),
    "lstm": Listing(f"{_HOME}.lstm:Lstm", LstmOptions, "supervised", "network"),
    "majority": Listing(f"{_HOME}.majority:Majority", Settings, "oracle", "other"),
    "oracle": Listing(f"{_HOME}.oracle:Oracle", OracleOptions, "oracle", "hmm"),
}
