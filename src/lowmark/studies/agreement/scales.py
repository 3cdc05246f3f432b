"""The scales and agreements of a study. Where a run's config declares none, its ordinal scorers imply them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from lowmark.config.schema import HUMAN, AgreementEntry, HumanScale, Spec
from lowmark.core.errors import InputError, choices, listed
from lowmark.core.scale import Ordinal
from lowmark.files.entry import Refusal
from lowmark.judging.rubrics.levels import ordinal


@dataclass(frozen=True)
class ScaleOptions:
    """What the user says of the scale, beyond any config."""

    name: str | None = None
    levels: Sequence[str] | None = None
    nominal: bool = False
    pass_level: str | None = None

    def applied_to(self, scale: HumanScale) -> HumanScale:
        if self.pass_level is not None and scale.scale.read(self.pass_level) is None:
            cause = f"'{self.pass_level}' is not a level of '{scale.name}'"
            raise InputError(cause, choices(self.pass_level, scale.levels))
        changes = {"nominal": self.nominal or scale.nominal, "passing": self.pass_level or scale.passing}
        return scale.model_copy(update=changes)


def undeclared_scale(name: str, levels: Sequence[str]) -> HumanScale:
    try:
        return HumanScale.of(name, ordinal(levels))
    except Refusal as refusal:
        raise InputError(f"--levels: {refusal}", refusal.remedy) from None


def with_scales(spec: Spec, options: ScaleOptions, in_labels: Iterable[str]) -> Spec:
    """`in_labels` are the scales that the labels name. They are read only if the config declares none."""
    ordinals = {scorer.id: list(scorer.scale.levels) for scorer in spec.scorers if isinstance(scorer.scale, Ordinal)}
    scales = spec.human_scales or _implied(spec, ordinals, options, [name for name in dict.fromkeys(in_labels) if name])
    chosen = [scale for scale in scales if options.name in (None, scale.name)]
    if not chosen:
        raise InputError(
            f"this run has no scale '{options.name}'", choices(str(options.name), [s.name for s in scales])
        )
    if options.levels and any(list(options.levels) != scale.levels for scale in chosen):
        raise InputError(f"this run's levels are {listed(chosen[0].levels)}", "Leave --levels out.")
    scales = [options.applied_to(scale) if scale in chosen else scale for scale in scales]

    agreements = list(spec.agreements)
    compared = {side for agreement in agreements for side in (agreement.a, agreement.b)}
    for scale in (scale for scale in scales if HUMAN + scale.name not in compared):
        # A scale that is named after a scorer is about that one alone.
        for scorer in [scale.name] if scale.name in ordinals else ordinals:
            name = scorer if len(scales) == 1 or scorer == scale.name else f"{scorer}/{scale.name}"
            if ordinals[scorer] == scale.levels and all(name != agreement.name for agreement in agreements):
                agreements.append(AgreementEntry.model_construct(name=name, a=scorer, b=HUMAN + scale.name))
    return spec.model_copy(update={"human_scales": scales, "agreements": agreements})


def _implied(
    spec: Spec, ordinals: Mapping[str, list[str]], options: ScaleOptions, named: list[str]
) -> list[HumanScale]:
    if own := [name for name in ([options.name] if options.name else named) if name in ordinals]:
        return [undeclared_scale(name, ordinals[name]) for name in own]
    judges = [scorer.id for scorer in spec.scorers if scorer.is_model and scorer.id in ordinals]
    candidates = {tuple(options.levels)} if options.levels else {tuple(ordinals[name]) for name in judges or ordinals}
    if not candidates:
        remedy = "Declare human_scales and correlations in the config, and run it again: replies are cached."
        raise InputError("this run has no scorer with levels to compare", remedy)
    if len(candidates) > 1 or (len(named) > 1 and not options.name):
        remedy = f"Choose with --scale: a scorer's id ({listed(ordinals)}), or a scale of the labels ({listed(named)})."
        raise InputError("the config declares no human scale, and several would fit", remedy)
    return [undeclared_scale(options.name or next(iter(named), "human"), candidates.pop())]
