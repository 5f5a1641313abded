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
    partial: bool = Field(
        default=False, description="A list or total in it may lack items that weren't found."
    )
    calls: int = 0
    tokens: int = 0
    cost: float = Field(default=0, description="In US dollars, as far as litellm knows the model's price.")
