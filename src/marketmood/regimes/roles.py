"""How much of the truth a method may see."""

from typing import Literal

Role = Literal["unsupervised", "supervised", "oracle"]

# What each role sees, in the words of the tables.
ROLES: dict[Role, str] = {"unsupervised": "prices", "supervised": "train labels", "oracle": "truth (oracle)"}
