"""Captured conversations."""

from datetime import datetime
from typing import Any

from pydantic import Field

from erstwhile.core.models.base import Result


class Turn(Result):
    session_id: str
    turn_id: str
    role: str
    speaker: str | None = None
    content: str
    timestamp: datetime
    namespace: str | None = None
    metadata: dict[str, Any] = {}
    position: int = Field(default=0, description="Its place in its session, from 0.")


class Session(Result):
    session_id: str
    namespace: str | None
    turns: int
    started_at: datetime
    last_turn_at: datetime
