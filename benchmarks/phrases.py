"""Checks texts for the phrases that a label wants and forbids, ignoring case."""

from collections.abc import Sequence


def mentions(texts: Sequence[str], phrase: str) -> bool:
    return any(phrase.casefold() in text.casefold() for text in texts)


def faults(
    texts: Sequence[str], includes: Sequence[Sequence[str]], excludes: Sequence[str] = ()
) -> list[str]:
    """None if the texts have a phrase from each group of `includes`, and no phrase of `excludes`."""
    lacking = [group for group in includes if not any(mentions(texts, phrase) for phrase in group)]
    return [f"lacks {' or '.join(map(repr, group))}" for group in lacking] + [
        f"has {phrase!r}" for phrase in excludes if mentions(texts, phrase)
    ]
