"""What an erasure takes, gathered before it is removed."""

from dataclasses import dataclass, field

from erstwhile.store.pages import Version
from erstwhile.store.turns import StoredSession, StoredTurn
from erstwhile.upkeep.erasing.person_names import PersonNames


@dataclass
class Loss:
    versions: dict[int, Version] = field(default_factory=dict)
    sessions: list[StoredSession] = field(default_factory=list)
    turns: dict[int, StoredTurn] = field(default_factory=dict)  # Deleted or emptied, as they were.
    redacted: dict[int, StoredTurn] = field(default_factory=dict)  # As they are now.
    quotes: list[str] = field(default_factory=list)
    touched: set[int] = field(default_factory=set)  # Versions that stay, but whose words or sources changed.
    weakened: set[int] = field(default_factory=set)  # Those of them that lost a source.
    entities: set[int] = field(default_factory=set)
    names: PersonNames | None = None
    revives: bool = False  # Whether what the erased versions replaced is current again.
    warnings: list[str] = field(default_factory=list)

    def text(self) -> str:
        stated = (f"{version.content}\n{version.rationale or ''}" for version in self.versions.values())
        spoken = (f"{turn.speaker or ''}\n{turn.content}" for turn in self.turns.values())
        return "\n".join([*stated, *spoken, *self.quotes])
