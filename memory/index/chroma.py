"""Chroma, embedded or as a server. It holds only passage numbers and vectors, a collection to a namespace.

Vectors are only ever appended, in order, so a collection's size says how far it has caught up.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar, cast
from urllib.parse import urlsplit

from erstwhile.core.errors import ErstwhileError, StorageError
from erstwhile.core.settings import Settings
from erstwhile.index.arrays import Floats

if TYPE_CHECKING:
    from chromadb.api import ClientAPI
    from chromadb.api.models.Collection import Collection

T = TypeVar("T")
_SERVER_WAIT_SECONDS = 30
_QUERIES_AT_ONCE = 20  # Chroma Cloud's quota for one request.


class Chroma:
    """The operations. Subclasses say how a client is opened and guarded."""

    batch_size = 5000
    can_run = True

    def __init__(self) -> None:
        self._client: ClientAPI | None = None
        self._collections: dict[str, Collection] = {}

    def size(self, epoch: str) -> int:
        return self._use(epoch, lambda collection: collection.count(), absent=0)

    def nearest(self, epoch: str, queries: Floats, count: int) -> list[list[int]]:
        def search(collection: "Collection") -> list[list[int]]:
            batches = (queries[at : at + _QUERIES_AT_ONCE] for at in range(0, len(queries), _QUERIES_AT_ONCE))
            replies = (
                collection.query(query_embeddings=batch, n_results=count, include=[]) for batch in batches
            )
            return [[int(number) for number in numbers] for reply in replies for numbers in reply["ids"]]

        return self._use(epoch, search, absent=[[] for _ in queries])

    def append(self, epoch: str, numbers: Sequence[int], vectors: Floats) -> None:
        with self.held(epoch), self._translated(), self._changing():
            collection = self._collection(epoch, create=True)
            assert collection is not None
            collection.upsert(ids=[str(number) for number in numbers], embeddings=vectors)

    def numbers(self, epoch: str) -> set[int]:
        def read(collection: "Collection") -> set[int]:
            offsets = range(0, collection.count(), self.batch_size)
            pages = (collection.get(limit=self.batch_size, offset=offset, include=[]) for offset in offsets)
            return {int(number) for page in pages for number in page["ids"]}

        return self._use(epoch, read, absent=set())

    def drop(self, epoch: str) -> None:
        def delete(collection: "Collection") -> None:
            with self._changing():
                self._connected().delete_collection(collection.name)
                self._collections.pop(epoch, None)

        self._use(epoch, delete, absent=None)

    def close(self) -> None:
        client: Any = self._client
        self._client, self._collections = None, {}
        if client is not None:
            client.close()

    def awaits_refill(self, epoch: str) -> bool:
        """Whether the collection will be made again when it is next used, though nothing went wrong."""
        return False

    def held(self, epoch: str) -> AbstractContextManager[None, None]:
        """Keeps other writers out, where they could do harm."""
        return nullcontext()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        yield

    def _connect(self) -> "ClientAPI":
        raise NotImplementedError

    def _recover(self) -> None:
        """Called after a failure, so that the next attempt starts afresh."""
        self._collections = {}

    def _connected(self) -> "ClientAPI":
        if self._client is None:
            self._client = self._connect()
        return self._client

    def _collection(self, epoch: str, *, create: bool = False) -> "Collection | None":
        if collection := self._collections.get(epoch):
            return collection
        not_found = load_chromadb().errors.NotFoundError
        name = f"erstwhile-{epoch}"
        try:
            if create:
                collection = self._connected().get_or_create_collection(
                    name, embedding_function=None, configuration={"hnsw": {"space": "cosine"}}
                )
            else:
                collection = self._connected().get_collection(name, embedding_function=None)
        except not_found:
            return None
        self._collections[epoch] = collection
        return collection

    def _use(self, epoch: str, operation: Callable[["Collection"], T], absent: T) -> T:
        def attempt() -> T:
            with self._translated():
                collection = self._collection(epoch)
                return absent if collection is None else operation(collection)

        try:
            with self.held(epoch):
                return attempt()
        except StorageError:
            with self.held(epoch):
                return attempt()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except ErstwhileError:
            raise
        except BaseException as error:  # A panic in Chroma's Rust core is not an Exception.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            self._recover()
            cause = str(error).partition("\n")[0][:200]
            raise StorageError(f"The Chroma index failed ({type(error).__name__}: {cause}).") from error


def load_chromadb() -> Any:
    try:
        import chromadb
    except ValueError as error:  # Not a fault of the index, which must not be rebuilt for it.
        raise StorageError(
            f"Chroma can't start ({type(error).__name__}). It reads CHROMA_ variables, and any .env in the "
            "working folder: check those."
        ) from None
    return chromadb


def client_settings(**values: Any) -> Any:
    """Chroma would otherwise read .env in the working folder, and send telemetry."""
    from chromadb.config import Settings as ChromaSettings

    options: dict[str, Any] = {"_env_file": None, "anonymized_telemetry": False, **values}
    return ChromaSettings(**options)


class ChromaServer(Chroma):
    """A server orders writes itself, and repeating one is harmless."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._connecting = threading.Lock()
        if settings.chroma_api_key:
            self.batch_size = 300  # Chroma Cloud's quota for one request.

    def count(self) -> int:
        """How many collections it has."""
        with self._translated():
            return self._connected().count_collections()

    def purge(self, epochs: Sequence[str], in_use: Callable[[], set[str]]) -> None:
        """Only these go, since other stores may share the server."""
        for epoch in epochs:
            self.drop(epoch)

    def _connected(self) -> "ClientAPI":
        with self._connecting:
            return super()._connected()

    def _connect(self) -> "ClientAPI":
        import httpx

        url, key = urlsplit(self._settings.chroma_url or ""), self._settings.chroma_api_key
        if url.scheme not in ("http", "https") or not url.hostname:
            raise StorageError("The Chroma URL should look like http://host:8000.")
        # Chroma's client has no timeout, and makes requests before one can be set.
        httpx.get(f"{url.geturl().rstrip('/')}/api/v2/heartbeat", timeout=_SERVER_WAIT_SECONDS)
        client: Any = load_chromadb().HttpClient(
            host=url.geturl().rstrip("/"),
            headers={"x-chroma-token": key.get_secret_value()} if key else None,
            tenant=self._settings.chroma_tenant,
            database=self._settings.chroma_database,
            settings=client_settings(),
        )
        client._server._session.timeout = _SERVER_WAIT_SECONDS
        self.batch_size = min(self.batch_size, client.get_max_batch_size())
        return cast("ClientAPI", client)
