"""Labels whose raters and ids are spelt in more than one way."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence

from lowmark.core.errors import counted, excerpt, listed
from lowmark.core.text import fold
from lowmark.run.data.labels import Label


def joined_raters(ratings: Iterable[tuple[str, Hashable, Hashable]], notes: list[str]) -> dict[str, str]:
    """From rows of a rater, what was rated and its level: for each name that is another's, that other.

    Names that differ only in letter case or spacing are one rater's, unless they give one case two levels. Counting
    one person twice would let a judge pass tests that need three.
    """
    given: dict[str, list[tuple[Hashable, Hashable]]] = {}
    for name, rated, level in ratings:
        given.setdefault(name, []).append((rated, level))
    spellings: dict[str, list[str]] = {}
    for name in given:
        spellings.setdefault(fold(name), []).append(name)
    joined: dict[str, str] = {}
    for names in (names for names in spellings.values() if len(names) > 1):
        levels: dict[Hashable, Hashable] = {}
        shown = listed(map(excerpt, names))
        if all(levels.setdefault(rated, level) == level for name in names for rated, level in given[name]):
            joined |= dict.fromkeys(names[1:], names[0])
            notes.append(f"Read as one rater: {shown}.")
        else:
            notes.append(f"Read as different raters, since they differ on a case: {shown}. If they are one, mend that.")
    return joined


def with_raters_joined(labels: Sequence[Label], notes: list[str]) -> Sequence[Label]:
    names = {label.rater for label in labels}
    if len(set(map(fold, names))) == len(names):
        return labels
    joined = joined_raters(((label.rater, label[:2], label.level) for label in labels), notes)
    return [label._replace(rater=joined.get(label.rater, label.rater)) for label in labels]


def number_of(name: str) -> str | None:
    """What `007`, `7` and `7.0` share: a spreadsheet drops the zeros before a number, and pandas adds one after."""
    whole = re.fullmatch(r"0*(\d+?)(?:\.0+)?", name)
    return whole[1] if whole else None


def ids_by_number(ids: Iterable[str]) -> dict[str | None, str]:
    """For each number that just one of the ids spells, that id."""
    spelt: dict[str | None, list[str]] = {}
    for name in ids:
        spelt.setdefault(number_of(name), []).append(name)
    return {number: names[0] for number, names in spelt.items() if number and len(names) == 1}


def with_zeros_restored(labels: Sequence[Label], index: Mapping[str, int], notes: list[str]) -> Sequence[Label]:
    """A label is for the one case of its id's number, unless its own table spells that number in two ways."""
    if all(label.id in index or not number_of(label.id) for label in labels):
        return labels
    cases = ids_by_number(index)
    written = {
        source: ids_by_number({label.id for label in labels if label.place.source == source})
        for source in {label.place.source for label in labels}
    }

    def restored(label: Label) -> Label:
        number = number_of(label.id)
        return label._replace(id=cases[number]) if number in cases and number in written[label.place.source] else label

    restored_labels = [restored(label) for label in labels]
    if changed := [(old.id, new.id) for old, new in zip(labels, restored_labels, strict=True) if old.id != new.id]:
        example = " for ".join(map(excerpt, changed[0]))
        notes.append(f"Matched without regard to leading zeros: {counted(len(changed), 'label')}, such as {example}.")
    return restored_labels
