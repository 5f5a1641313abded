"""How an entity is named, and the forms under which its name is looked up."""

import re
from dataclasses import dataclass

from erstwhile.core.text import digest
from erstwhile.language.terms import RUN, fold
from erstwhile.language.word_classes import STOP_WORDS

PEOPLE, COMPANIES, TOPICS = "people", "companies", "topics"
WINGS = (PEOPLE, COMPANIES, "projects", "places", TOPICS)
USER = "User"  # Whoever speaks without a name.
THE_USER = re.compile(r"\bthe user\b", re.IGNORECASE)
LONGEST = 120

_WING_OF = {wing: wing for wing in WINGS} | {
    "person": PEOPLE,
    "company": COMPANIES,
    "organisations": COMPANIES,
    "organizations": COMPANIES,
    "project": "projects",
    "place": "places",
    "topic": TOPICS,
}
_TITLES = frozenset("the dr mr mrs ms mx prof".split())
_LEGAL_FORMS = frozenset("inc ltd llc llp plc corp corporation gmbh ag bv".split())
_LABEL = re.compile(
    r"(?:the )?(?:user|human|me|you|i|assistant|unknown|(?:speaker|participant|guest)[ _]?\w{0,2})", re.I
)
_WORD = re.compile(r"[^\W_]+(?:[-.][^\W_]+)*")
_LONGEST_IN_WORDS = 4


@dataclass(frozen=True)
class Mention:
    wing: str | None
    name: str
    aliases: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str, default_wing: str | None = None) -> "Mention":
        """Reads "people/Dana Whitfield = D.W.", where the wing and the other name are optional."""
        prefix, slash, rest = text.partition("/")
        wing = _WING_OF.get(prefix.strip().lower()) if slash else None
        name, *aliases = (" ".join(part.split())[:LONGEST] for part in (rest if wing else text).split(" = "))
        if folded(name) == folded(USER):
            return cls(PEOPLE, USER, tuple(aliases))
        return cls(wing or default_wing, name, tuple(aliases))

    def __str__(self) -> str:
        return " = ".join([f"{self.wing}/{self.name}" if self.wing else self.name, *self.aliases])


def folded(name: str) -> str:
    """Equal for "Dr. Zoë Ng" and "zoe ng", and for "Acme, Inc." and "Acme"."""
    parts: list[str] = RUN.findall(fold(name.replace("++", " plus plus").replace("#", " sharp")))
    if len(parts) > 1 and parts[0] in _TITLES:
        parts = parts[1:]
    return " ".join(parts[:-1] if len(parts) > 1 and parts[-1] in _LEGAL_FORMS else parts)


def short_forms(wing: str, name: str) -> list[str]:
    """A person's first name and surname, or a company's first word. "Dana's lawyer" has none."""
    proper = name.partition("(")[0]
    parts = [form for word in proper.split() if (form := folded(word)) and form not in _TITLES]
    if wing not in (PEOPLE, COMPANIES) or re.search(r"['’]s?\s", proper) or not parts:
        return []
    forms = dict.fromkeys([parts[0], parts[-1]] if wing == PEOPLE else parts[:1])
    return [form for form in forms if len(form) > 1 and form != folded(name)]


def slug_of(wing: str, name: str) -> str:
    spelled = re.findall(r"[^\W_]+", re.sub("['’]", "", name.lower()))
    return f"{wing}/{'-'.join(spelled)[:80].strip('-') or digest(name)[:8]}"


def is_a_name(speaker: str) -> bool:
    """False for a label such as "Speaker 2", which is somebody else in each conversation."""
    return bool(folded(speaker)) and not _LABEL.fullmatch(speaker)


def possible_names(text: str) -> set[str]:
    """The folded runs of words that could be a name in this text."""
    spoken = _WORD.findall(text)
    starts = [at for at, word in enumerate(spoken) if not word.islower() and word.lower() not in STOP_WORDS]
    runs = {" ".join(spoken[at : at + size]) for at in starts for size in range(1, _LONGEST_IN_WORDS + 1)}
    return {folded(run) for run in runs}
