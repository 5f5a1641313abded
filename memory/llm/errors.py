"""The ways in which a call to a model fails."""

from erstwhile.core.errors import ModelError


class UnavailableError(ModelError):
    """The provider failed, so other windows will probably fail too."""

    def __init__(self, message: str, *, transient: bool, retry_after: float = 0) -> None:
        super().__init__(message)
        self.transient, self.retry_after = transient, retry_after


class BadReplyError(ModelError):
    """The model answered, but not usably."""


class TooLargeError(ModelError):
    """The request or its reply didn't fit."""


class StoppedError(ModelError):
    """The work was called off."""
