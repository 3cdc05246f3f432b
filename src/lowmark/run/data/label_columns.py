"""Which columns of a table of labels hold what. Where that is not certain, it is refused with the option to add."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowmark.core.errors import InputError, Place, choices, excerpt, listed
from lowmark.core.text import is_blank
from lowmark.files.table import column_key, name_in
from lowmark.stats.bootstrap import Floats

LevelOf = Callable[[Any], int | None]
MAPPED = ("id", "system", "rater", "level")
_NAMES_THE_RATER = re.compile(
    r"(?:annotator|rater|reviewer|reader|coder|worker|labell?er|grader|evaluator|assessor|user)(?:id|name|email)?"
    r"|completedby|ratedby"
)
_HOLDS_REMARKS = re.compile(
    r".*(?:remark|comment|note|reason|rationale|explanation|justification|feedback|observation)s?|text|date|time"
)
# Those of Label Studio's and Mechanical Turk's exports, and of any form.
_BOOKKEEPING = re.compile(r"(?:annotation|assignment|hit|task)id|(?:created|updated|submitted)at|leadtime|timestamp")
_NO_RATER = re.compile(
    r"batch|round|group|set|split|fold|session|wave|page|order|index|row|version|confidence|count|agreement"
    r"|(?:median|mean|average|avg|mode|total|sum|consensus|majority)(?:score|rating|label|level|vote)?"
)
_CHANCE = 0.002
_LEAST_VARIED = 20


@dataclass(frozen=True)
class LabelOptions:
    """What the user says of a table of labels."""

    raters: Sequence[str] = ()
    """The columns that are each a rater's."""
    mapping: Mapping[str, str] = field(default_factory=dict)
    """For id, system, rater or level, the column that holds it."""
    rated_by: str | None = None
    """Who gave the labels of a table that names nobody."""
    models: Sequence[str] = ()

    def __post_init__(self) -> None:
        for role in (role for role in self.mapping if role not in MAPPED):
            raise InputError(f"a table of labels has no '{role}' to map", choices(role, MAPPED))


@dataclass(frozen=True)
class Roles:
    """`rater` names each row's rater, if any column does. The `levels` hold labels."""

    rater: str | None
    levels: Sequence[str]
    unused: Sequence[str]

    def __str__(self) -> str:
        if self.rater:
            taken = f"raters from {self.rater}; levels from {listed(self.levels)}"
        else:
            taken = f"raters: {listed(self.levels)}" if len(self.levels) > 1 else f"levels from {listed(self.levels)}"
        return taken + f"; not used: {listed(self.unused)}" * bool(self.unused)


def roles_of(
    rows: Sequence[Mapping[str, Any]],
    options: LabelOptions,
    declared: Collection[str],
    passed_over: Collection[str],
    level_of: LevelOf,
    place: Place,
) -> Roles:
    """`declared` columns hold labels by the config's word, and those `passed_over` never do."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    for column in (*options.raters, *(options.mapping[role] for role in MAPPED[2:] if role in options.mapping)):
        if column not in columns:
            raise InputError(f"there is no column {excerpt(column)}", choices(column, columns), place)
    level = options.mapping.get("level", "level")
    stated = [*options.raters, *(name for name in options.models if name in columns and options.raters)]
    stated = stated or ([level] if level in columns else [column for column in columns if column in declared])
    others = [column for column in columns if column not in passed_over and column not in stated]
    values = {column: [row.get(column) for row in rows] for column in others}
    if (rater := options.mapping.get("rater", "rater")) not in columns:
        candidates = {} if options.raters else {c: v for c, v in values.items() if c not in declared}
        rater = _rater_column(rows, candidates, bool(stated), options.models, level_of, place)
    values.pop(rater, None)
    levels = list(dict.fromkeys(stated)) or _label_columns(values, bool(rater), options.models, level_of, place)
    return Roles(rater or None, levels, [column for column in values if column not in levels])


def _rater_column(
    rows: Sequence[Mapping[str, Any]],
    values: Mapping[str, Sequence[Any]],
    has_levels: bool,
    models: Sequence[str],
    level_of: LevelOf,
    place: Place,
) -> str:
    """A column called annotator may name each row's rater by a number, or be one rater's labels."""
    if not (column := next((name for name in values if _NAMES_THE_RATER.fullmatch(column_key(name))), "")):
        return ""
    items = {tuple(name_in(row.get(key)) for key in ("id", "scale", "system")) for row in rows}
    if has_levels or len(items) < len(rows) or not all(level_of(v) is not None for v in _filled(values[column])):
        return column
    if all(name == column or name in models for name in values):
        return ""
    remedy = f"Add --map rater={column} if it does. If not, name the raters' columns: --raters {','.join(values)}."
    raise InputError(f"it is not clear whether {excerpt(column)} names each row's rater, or is one", remedy, place)


def _label_columns(
    values: Mapping[str, Sequence[Any]], has_rater: bool, models: Sequence[str], level_of: LevelOf, place: Place
) -> list[str]:
    levels = {column: np.array([level_of(cell) for cell in own], dtype=float) for column, own in values.items()}
    kept = [
        column
        for column, own in values.items()
        if column in models or not _holds_no_labels(column, own, bool(np.isnan(levels[column]).all()), has_rater)
    ]
    # Where no column has a level, the first is kept, so that the error can show what it has instead.
    kept = kept or [column for column, own in values.items() if any(_filled(own))][:1]
    people = {column: levels[column] for column in kept if column not in models}
    if len(kept) > 1 and (suspects := dict(_suspects(people, has_rater))):
        column, why = next(iter(suspects.items()))
        rest = [name for name in people if name not in suspects] or list(people)
        option = f"--map level={rest[0]}" if has_rater else f"--raters {','.join(rest)}"
        remedy = f"Name the columns that hold labels, as in {option}."
        raise InputError(f"the column {excerpt(column)} may not hold anyone's labels: {why}", remedy, place)
    return kept


def _holds_no_labels(column: str, cells: Sequence[Any], has_no_level: bool, has_rater: bool) -> bool:
    key = column_key(column)
    if _BOOKKEEPING.fullmatch(key) or (_HOLDS_REMARKS.fullmatch(key) and (has_no_level or _has_prose(cells))):
        return True
    is_nested = any(isinstance(cell, (dict, list)) for cell in cells)
    return has_no_level and not is_nested and (has_rater or _has_prose(cells) or not any(True for _ in _filled(cells)))


def _has_prose(cells: Sequence[Any]) -> bool:
    return any(isinstance(cell, str) and cell.strip().count(" ") > 1 for cell in cells)


def _filled(cells: Iterable[Any]) -> Iterator[Any]:
    return (cell for cell in cells if not is_blank(cell))


def _suspects(levels: Mapping[str, Floats], has_rater: bool) -> Iterator[tuple[str, str]]:
    """Each column that looks like bookkeeping, or like a summary of the others, and why."""
    cleared: list[str] = []
    plain = [column for column in levels if not _NO_RATER.fullmatch(column_key(column))]
    for column, own in levels.items():
        others = [name for name in plain if name != column]
        chance = 1 if column_key(column) in ("min", "max") else _CHANCE
        groups = [np.array([levels[name] for name in group]) for group in (others, cleared) if len(group) > 1]
        if column not in plain or re.search(r"[ _-]id$", column, re.I):
            yield column, "its name is not a rater's"
        elif others and _counts_rows(own, np.array([levels[name] for name in others])):
            yield column, "it only rises or falls down the file, as a batch number does"
        elif not has_rater and len(others) > 1 and _is_unrelated(own, np.array([levels[name] for name in others])):
            yield column, "it has nothing to do with the other columns, which agree with each other"
        elif not has_rater and (how := next(filter(None, (_summary(own, group, chance) for group in groups)), None)):
            yield column, f"in every row it is the {how} of the other columns"
        else:
            cleared.append(column)


def _counts_rows(own: Floats, others: Floats) -> bool:
    """Whether it is in order, by more than chance, and not because the table is sorted by the ratings."""
    steps = np.diff(known := own[~np.isnan(own)])
    if not steps.any() or (steps.min() < 0 < steps.max()):
        return False
    orders = math.lgamma(len(known) + 1) - sum(math.lgamma(n + 1) for n in np.unique(known, return_counts=True)[1])
    return orders > -math.log(_CHANCE / 2) and _correlation(own, others)[0] <= 0.5


def _is_unrelated(own: Floats, others: Floats) -> bool:
    """By three standard errors of Fisher's z."""
    correlation, rows = _correlation(own, others)
    if correlation >= 0.25 or rows < _LEAST_VARIED:
        return False
    theirs = float(np.median([_correlation(others[n], np.delete(others, n, axis=0))[0] for n in range(len(others))]))
    apart = math.atanh(min(theirs, 0.99)) - math.atanh(max(correlation, -0.99)) if theirs > 0.4 else 0
    return apart > 3 * math.sqrt(2 / (rows - 3))


def _correlation(own: Floats, others: Floats) -> tuple[float, int]:
    """With the others' mean, and the rows that it rests on: twice those where that is not at its commonest, at most."""
    both = ~np.isnan(own) & ~np.isnan(others).all(axis=0)
    rest = np.nanmean(others[:, both], axis=0)
    rows = min(len(rest), 2 * (len(rest) - np.unique(rest, return_counts=True)[1].max(initial=0)))
    return float(np.corrcoef(own[both], rest)[0, 1]) if rows > 2 and np.ptp(own[both]) else 0, int(rows)


def _summary(own: Floats, others: Floats, chance: float) -> str | None:
    """Which statistic of the others it is in every row, if a rater like them would be so with less than this chance."""
    table = np.vstack([own, others])[:, ~np.isnan(own) & ~np.isnan(others).all(axis=0)]
    for name in (name for name, holds in _equals(table[0], table[1:]).items() if holds.all()):
        alike = sum(_equals(table[n], np.delete(table, n, axis=0))[name] for n in range(len(table)))
        if np.prod(alike / np.sum(~np.isnan(table), axis=0)) < chance:
            return name
    return None


def _equals(own: Floats, others: Floats) -> dict[str, NDArray[np.bool_]]:
    ordered, count = np.sort(others, axis=0), np.sum(~np.isnan(others), axis=0)
    lower, upper, highest = (ordered[place, np.arange(len(own))] for place in ((count - 1) // 2, count // 2, count - 1))
    return {
        "median": (lower <= own) & (own <= upper),
        "mean": abs(own - np.nansum(others, axis=0) / count) <= 0.5,
        "minimum": own == ordered[0],
        "maximum": own == highest,
    }
