"""A namespace's own row, as a transaction holds it."""

import secrets
from dataclasses import dataclass, field


@dataclass
class NamespaceState:
    """Changes made in a write transaction are saved with it. One that isn't stored has id 0."""

    id: int
    name: str
    epoch: str = ""
    revision: int = 0
    passage_count: int = 0
    embedded_count: int = 0
    published_count: int = 0
    embedding_model: str | None = None
    calls: int = 0
    tokens: int = 0
    rejections: dict[str, int] = field(default_factory=dict)
    cost: float = 0
    clock: int = 0
    instructions: str | None = None
    daily_tokens: int | None = None
    needs_upgrade: bool = False

    def start_epoch(self) -> None:
        self.epoch, self.published_count = secrets.token_hex(16), 0
