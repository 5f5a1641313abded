"""A namespace's own row, as a transaction holds it."""

import secrets
from dataclasses import dataclass, field

from erstwhile.core.times import now
from erstwhile.store.holders import has_died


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
    packed_count: int = 0
    packed_revision: int = 0
    uploader: str | None = None
    upload_until: int = 0
    last_session: int | None = None
    last_turn: int | None = None

    def has_abandoned_upload(self) -> bool:
        return self.uploader is not None and (self.upload_until <= now() or has_died(self.uploader))

    def end_upload(self) -> None:
        self.uploader, self.upload_until, self.last_session, self.last_turn = None, 0, None, None

    def start_epoch(self) -> None:
        self.epoch, self.published_count = secrets.token_hex(16), 0
        self.packed_count = self.packed_revision = 0
