"""Which models answered, by the providers' own word. A name may be an alias, and a gateway may route elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from lowmark.core.errors import listed
from lowmark.run.engine.judging import Judged

ANSWERED_BY = "model/answered_by"


class AnsweringModels:
    def __init__(self) -> None:
        self._replies: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    def add(self, scorer: str, judged: Judged) -> None:
        for call in (calls[-1] for calls in judged.calls if calls):
            if call.reply and call.reply.model and call.judge:
                self._replies[scorer, call.judge][call.reply.model] += 1

    def json(self) -> dict[str, dict[str, int]]:
        """For each scorer, how many replies each model gave."""
        by_scorer: dict[str, Counter[str]] = defaultdict(Counter)
        for (scorer, _), models in self._replies.items():
            by_scorer[scorer] += models
        return {scorer: dict(sorted(models.items())) for scorer, models in by_scorer.items()}

    def notes(self) -> Iterator[str]:
        for (scorer, named), models in self._replies.items():
            each = listed(f"{model} ({count:,})" for model, count in models.most_common())
            if len(models) > 1:
                yield f"The scores of '{scorer}' mix models: its judge {named} was answered by {each}."
            elif named.rpartition("/")[2].lower() not in next(iter(models)).lower():
                yield f"The judge of '{scorer}' is named {named}, and was answered by {each}."
