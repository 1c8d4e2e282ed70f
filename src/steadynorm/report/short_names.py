"""Names cut to fit a plot, so that different names stay different."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from steadynorm.io.spelling import shared_start

LONGEST_LABEL = 26
# With the separators that follow it.
_WORD = re.compile(r"(?:[^\W_]|(?<=\d)[.,](?=\d))+[\W_]*|[\W_]+")
_JOINT = re.compile(r"(?<=[^\W_])[_.,:;/|-]?\s*$")  # but not a sign, as in "-dox"


def shorten(name: str, most: int = LONGEST_LABEL) -> str:
    """One name on one line, cut in the middle. For names seen together, use `distinct`."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    if len(name) <= most:
        return name
    head = (most - 1) // 2
    return f"{name[:head]}…{name[head + 1 - most :]}"


def distinct(names: Sequence[str], most: int = LONGEST_LABEL) -> list[str]:
    """Names of at most `most` letters. Where some are too long, all lose the words they share.

    >>> distinct(["Liver Tumor Tissue", "Liver Non-Tumor Tissue"], 12)
    ['Tumor', 'Non-Tumor']
    """
    unique = list(dict.fromkeys(names))
    parts = unique
    if len(unique) > 1 and max(map(len, unique)) > most:
        parts = _without_shared_starts(_without_common_words(unique), most)
    alike = defaultdict(list)
    for name, part in zip(unique, parts, strict=True):
        alike[shorten(part, most)].append(name)
    labels: dict[str, str] = {}
    for label, owners in alike.items():
        # Where the cut took what tells names apart, show them from where they first differ.
        start = max(shared_start(owners) - most // 3, 0)
        for name in owners:
            labels[name] = label if len(owners) == 1 else _from(name, start, most)
    if len(set(labels.values())) < len(labels):
        labels = {
            name: f"{shorten(label, max(most - 1 - len(str(number)), 3))} {number}"
            for number, (name, label) in enumerate(labels.items(), 1)
        }
    return [labels[name] for name in names]


def _from(name: str, start: int, most: int) -> str:
    text = f"…{name[start:]}" if start else name
    return shorten(text if len(text) <= most else text[: most - 1] + "…", most)


def _without_common_words(names: Sequence[str]) -> list[list[str]]:
    """Each name's words, but for those that all begin or end with. Each keeps at least one."""
    words = [_WORD.findall(name) for name in names]
    spare = max(min(map(len, words)) - 1, 0)
    head = min(shared_start(words), spare)
    tail = min(shared_start([each[::-1] for each in words]), spare - head)
    kept = [each[head : len(each) - tail] for each in words]
    return [[*each[:-1], _JOINT.sub("", each[-1])] for each in kept] if tail else kept


def _without_shared_starts(names: list[list[str]], most: int) -> list[str]:
    """A name that is still too long loses first words that another has too, until it fits."""
    order, shared = sorted(range(len(names)), key=names.__getitem__), [0] * len(names)
    for pair in pairwise(order):
        for at in pair:
            shared[at] = max(shared[at], shared_start([names[each] for each in pair]))
    texts = []
    for words, spare in zip(names, shared, strict=True):
        text = "".join(words)
        for word in words[: min(spare, len(words) - 1)]:
            text = "…" + text.removeprefix("…")[len(word) :] if len(text) > most else text
        texts.append(text)
    return texts
