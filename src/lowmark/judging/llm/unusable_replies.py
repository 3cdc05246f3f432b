"""What an unfinished run received and could not use.

The cache keeps none of it, so that a later run asks again. A run that is being finished must not: under a budget,
it would spend every try on the same failures.
"""

import json
from contextlib import suppress
from pathlib import Path

from lowmark.core.outcome import Unscored
from lowmark.judging.exchange import Reply
from lowmark.judging.llm.errors import CASE_SPECIFIC


class UnusableReplies:
    def __init__(self, file: Path | None) -> None:
        """Without a file, nothing is kept."""
        self._file = file
        self._earlier: dict[str, list[Reply | Unscored]] = {}
        for line in file.read_bytes().splitlines() if file and file.is_file() else ():
            with suppress(ValueError, TypeError):  # a line that a kill cut short
                key, fields = json.loads(line)
                answer = Unscored(**fields) if "reason" in fields else Reply(**fields)
                self._earlier.setdefault(key, []).append(answer)

    def earlier(self, key: str, attempt: int) -> Reply | Unscored | None:
        """What this attempt at a question got before the run was stopped."""
        answers = self._earlier.get(key, ())
        return answers[attempt] if attempt < len(answers) else None

    def add(self, key: str, answer: Reply | Unscored) -> None:
        """A fault that may pass, or that the user may mend at the server, is not kept."""
        if self._file and (isinstance(answer, Reply) or answer.reason in CASE_SPECIFIC):
            fields = answer.json() if isinstance(answer, Reply) else {"reason": answer.reason, "detail": answer.detail}
            self._file.touch(mode=0o600)
            with self._file.open("a") as file:
                file.write(f"\n{json.dumps([key, fields])}")
