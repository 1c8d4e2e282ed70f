"""Which level the others are compared with, where the user does not say."""

import re
from collections.abc import Mapping, Sequence

# The likeliest first. A word may be part of a name; the others must be all that tells it apart.
_CONTROL_WORDS = (
    *("control", "controls", "ctrl", "ctl", "normal", "healthy", "untreated", "vehicle", "dmso"),
    *("mock", "sham", "placebo", "pbs", "saline", "wildtype", "wt", "baseline", "reference"),
    *("uninfected", "unstimulated", "undifferentiated", "undiff", "naive", "parental"),
    *("scrambled", "scramble", "scr", "ntc", "nontargeting", "nontumor", "nontumour", "adjacent"),
    "benign",
)
_CONTROL_NAMES = (
    *("con", "ref", "veh", "pre", "before", "none", "no", "false", "absent"),
    *("0", "0h", "day0", "d0", "t0"),
)
_NEGATIONS = frozenset(("non", "not", "no", "un", "without", "minus"))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+(?:\.\d+)?|^[-+]|[-+]$")


def guess_reference(sizes: Mapping[str, int]) -> tuple[str, str]:
    """From each level's number of samples, in the sheet's order: the level, and why."""
    replicated = [level for level, size in sizes.items() if size > 1]
    # Every contrast would rest on a lone sample. Of two groups, the one contrast does anyway.
    levels = replicated if len(replicated) > 1 else list(sizes)
    if named := _named_controls(levels):
        return named[0], "its name suggests a control"
    first = (replicated or levels)[0]
    alone = first != next(iter(sizes))
    return first, "it is the first with more than one sample" if alone else "it comes first"


def _named_controls(levels: Sequence[str]) -> list[str]:
    """Judged by the words that tell the levels apart: in WT_LPS and WT_PBS, WT says nothing."""
    words = {level: _words(level) for level in levels}
    shared = set.intersection(*map(set, words.values()))
    own = {level: [word for word in found if word not in shared] for level, found in words.items()}
    negated = [level for level in levels if _NEGATIONS & set(own[level])]
    if shared.intersection(_CONTROL_WORDS) and negated:  # "normal" against "not normal"
        return [level for level in levels if not own[level]]
    whole = [
        level
        for name in (*_CONTROL_WORDS, *_CONTROL_NAMES)
        for level in levels
        if name in ("".join(own[level]), "".join(words[level]))
    ]
    # Of WT_PBS, WT_LPS and KO_PBS, the first has the most that speaks for a control.
    ranks = {
        level: [rank for rank, word in enumerate(_CONTROL_WORDS) if word in own[level]]
        for level in levels
        if level not in negated
    }
    partly = sorted(filter(ranks.get, ranks), key=lambda level: (-len(ranks[level]), ranks[level]))
    lacking = [
        level
        for level in negated
        if _affirmed(words[level]) in words.values()
        and not set(words[level]).intersection(_CONTROL_WORDS)
    ]
    return whole or partly or lacking


def _words(level: str) -> list[str]:
    """In lower case. "siCtrl" is two, and so are "nonsmoker" and "-dox"."""
    words = []
    for word in map(str.lower, _WORD.findall(level)):
        start = re.match(r"(non|un)(?=...)", word)
        if start and word not in _CONTROL_WORDS:
            words += [start[0], word[start.end() :]]
        elif word != "+":
            words.append("minus" if word == "-" else word)
    return words


def _affirmed(words: Sequence[str]) -> list[str]:
    return [word for word in words if word not in _NEGATIONS]
