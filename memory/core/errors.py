"""Every error that Erstwhile raises on purpose."""


class ErstwhileError(Exception):
    """The base of all our errors. The message names the cause and the way out."""


class InvalidInputError(ErstwhileError, ValueError):
    """An argument, setting or file can't be used. Nothing from it was stored."""


class ChangedError(InvalidInputError):
    """The page has changed since the version that the caller named."""


class NotFoundError(ErstwhileError, LookupError):
    """The namespace doesn't hold what was asked for."""


class AccessError(ErstwhileError):
    """A key or a pinned server doesn't allow the request."""


class ModelError(ErstwhileError):
    """A language, embedding or reranking model failed or couldn't be loaded."""


class StorageError(ErstwhileError):
    """The database, the vector index or the data folder can't be used."""


def cause_of(error: BaseException) -> str:
    """Other libraries' messages may quote the conversation."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    return str(error) if isinstance(error, ErstwhileError) else f"Unexpected {type(error).__name__}."
