"""Memory for litellm: calls that recall and capture, and a callback that only captures."""

from erstwhile.integrations.litellm.calls import ErstwhileLiteLLM
from erstwhile.integrations.litellm.logger import ErstwhileLogger

__all__ = ["ErstwhileLiteLLM", "ErstwhileLogger"]
