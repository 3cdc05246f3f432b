"""Which language a text is in."""

import re
from collections import Counter
from functools import cache
from typing import Any

from lowmark.core.errors import InputError
from lowmark.core.text import fold
from lowmark.radiology.vocabulary import Vocabulary

LANGUAGES = {"en": "English", "pt": "Portuguese"}
_WORD = re.compile(r"[^\W\d_]+")
_ACCENTED = re.compile(r"[ãõçáâêíóôú]")
_LEAST_EVIDENCE = 3
# Medical terms look like Latin, and terse English or Portuguese like a near relative of theirs.
_LOOKALIKES = {"la", "pcm", "gl", "zxx"}
_AS_A_RULE, _IF_MOSTLY_UNREAD = (0.4, 10), (0.2, 3)
"""The least probability of another language, and its least ratio to that of ours."""
_MOST_CHARACTERS = 2000


def language_of(locale: str | None) -> str | None:
    if locale is None:
        return None
    if (language := fold(locale).replace("_", "-").partition("-")[0]) not in LANGUAGES:
        raise InputError(f"the locale '{locale}' is not one that the reader knows", "Write en-US or pt-BR.")
    return language


def likeliest(text: str, vocabulary: Vocabulary) -> tuple[str, bool]:
    """`en` or `pt` by their commonest words, and whether those leave no doubt between the two."""
    words = Counter(_WORD.findall(text.lower()))
    en, pt = (sum(words[word] for word in vocabulary.terms.languages[name]) for name in LANGUAGES)
    pt += sum(count for word, count in words.items() if not word.isascii() and _ACCENTED.search(word))
    return "pt" if pt > en else "en", max(en, pt) >= _LEAST_EVIDENCE and max(en, pt) > 1.5 * min(en, pt)


def is_foreign(text: str, is_mostly_unread: bool) -> bool:
    """Whether it is surely in a language that the reader does not know. Unread words are evidence of that too."""
    chances = dict(_identifier().rank(text[:_MOST_CHARACTERS]))
    best = max(chance for name, chance in chances.items() if name not in _LOOKALIKES)
    least, odds = _IF_MOSTLY_UNREAD if is_mostly_unread else _AS_A_RULE
    return bool(best >= max(least, odds * max(chances[name] for name in LANGUAGES)))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
