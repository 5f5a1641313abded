"""Which facts a brief must hold however old they are."""

import re

ORDINARY, FIRM, VITAL = range(3)

# For extractors and callers that don't say. These stems are shared by most European languages.
_HEALTH = re.compile(
    r"all?[eé]rg|аллерг|过敏|過敏|アレルギ|알레르기|anaph[yi]la|epi-?pen|intoleran|co?eliac|diab[eè]t|диабет|epilep|эпилеп"
    r"|ast?hma|астм|pregnan|medication|pacemaker|wheelchair|blood thinner|h[ae]{1,2}mophili|immunocompromised",
    re.IGNORECASE,
)
_RULE = re.compile(
    r"\b(?:never|always|must|cannot|can['’]t|won['’]t"
    r"|(?:do|does)(?: not|n['’]t) (?:ever|eat|drink|call|send|share|contact)"
    r"|under no circumstances|vegan|vegetarian|halal|kosher|никогда|всегда|нельзя)\b",
    re.IGNORECASE,
)


def importance_of(text: str, *, is_vital: bool = False) -> int:
    if is_vital or _HEALTH.search(text):
        return VITAL
    return FIRM if _RULE.search(text) else ORDINARY
