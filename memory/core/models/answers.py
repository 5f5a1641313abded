"""What `ask` returns."""

from pydantic import Field

from erstwhile.core.models.base import Result
from erstwhile.core.models.pages import Hit


class Citation(Result):
    number: int
    hit: Hit


class Answer(Result):
    text: str
    found: bool = Field(description="False when memory holds no answer.")
    citations: list[Citation] = []
    model: str | None = Field(default=None, description="None when the text is only the best quotes.")
    warnings: list[str] = []
