"""The ways in which a call to a model fails."""

from erstwhile.core.errors import ModelError


class UnavailableError(ModelError):
    """No fault of this request's: an outage, a timeout, a spent quota, a bad key or a retired model."""

    def __init__(self, message: str, *, transient: bool, retry_after: float = 0) -> None:
        super().__init__(message)
        self.transient, self.retry_after = transient, retry_after


class RefusedError(ModelError):
    """The model, a content filter or the provider turned down what this request holds. A part may pass."""


class BadReplyError(ModelError):
    """The model answered, but not usably."""


class TooLargeError(ModelError):
    """The request or its reply didn't fit."""


class StoppedError(ModelError):
    """The work was called off."""
