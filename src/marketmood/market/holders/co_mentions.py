"""Co-mentions from a user's documents, in place of the paper's search-engine hits.

A pair's count is the number of documents that name both holders. Names match as whole words, and where
names overlap the longest wins, so a fund is not also counted as the house that it is named after.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.market.holders.names import Holder, holder_by_key, name_key, words

LONGEST_ACRONYM = 5
_END = ""  # no word is empty, so this key can mark where a name ends


def count_co_mentions(holders: Sequence[Holder], documents: Iterable[str]) -> Floats:
    """The symmetric (H, H) counts. The diagonal counts the documents that name each holder at all."""
    tree = _name_tree(holders)
    counts = np.zeros((len(holders), len(holders)))
    for text in documents:
        named = list(_named(words(text), tree))
        counts[np.ix_(named, named)] += 1
    return counts


def _name_tree(holders: Sequence[Holder]) -> dict[str, Any]:
    """Names as nested dictionaries of words, so the cost of a text does not grow with the list of holders."""
    acronyms = {
        name_key(name)
        for holder in holders
        for name in (holder.name, *holder.aliases)
        if name.isupper() and name.isalpha() and len(name) <= LONGEST_ACRONYM
    }
    tree: dict[str, Any] = {}
    for key, position in holder_by_key(holders).items():
        branch = tree
        for word in key:
            branch = branch.setdefault(word, {})
        branch[_END] = (position, key in acronyms)
    return tree


def _named(written: list[str], tree: dict[str, Any]) -> set[int]:
    folded = list(map(str.casefold, written))
    found = set()
    free_from = 0
    for start in [index for index, word in enumerate(folded) if word in tree]:
        if start < free_from:
            continue
        branch, end, longest = tree, start, None
        while end < len(folded) and folded[end] in branch:
            branch, end = branch[folded[end]], end + 1
            if _END in branch:
                position, needs_capitals = branch[_END]
                if not needs_capitals or written[start].isupper():
                    longest, free_from = position, end
        if longest is not None:
            found.add(longest)
    return found
