"""`Memory` for asyncio programs."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from erstwhile.core.settings import SettingArguments
from erstwhile.extractors.protocol import Extractor
from erstwhile.facade import Memory
from erstwhile.facade.base import PathLike

P = ParamSpec("P")
R = TypeVar("R")


def _in_thread(
    method: Callable[Concatenate[Memory, P], R],
) -> Callable[Concatenate["AsyncMemory", P], Coroutine[Any, Any, R]]:
    async def call(self: "AsyncMemory", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await asyncio.to_thread(method, self.memory, *args, **kwargs)

    wraps(method)(call)
    return call


class AsyncMemory:
    """Has Memory's methods, as coroutines that run in threads. Takes Memory's arguments, or a Memory."""

    def __init__(
        self,
        home: Memory | PathLike | None = None,
        *,
        model: str | None = None,
        embedding_model: str | None = None,
        extractor: Extractor | None = None,
        auto_process: bool = False,
        **settings: Unpack[SettingArguments],
    ) -> None:
        self.memory = (
            home
            if isinstance(home, Memory)
            else Memory(
                home,
                model=model,
                embedding_model=embedding_model,
                extractor=extractor,
                auto_process=auto_process,
                **settings,
            )
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    add_turn = _in_thread(Memory.add_turn)
    close_session = _in_thread(Memory.close_session)
    ingest = _in_thread(Memory.ingest)
    process = _in_thread(Memory.process)
    work = _in_thread(Memory.work)
    query = _in_thread(Memory.query)
    search = _in_thread(Memory.search)
    grep = _in_thread(Memory.grep)
    ask = _in_thread(Memory.ask)
    get = _in_thread(Memory.get)
    history = _in_thread(Memory.history)
    list_pages = _in_thread(Memory.list_pages)
    conflicts = _in_thread(Memory.conflicts)
    sessions = _in_thread(Memory.sessions)
    turns = _in_thread(Memory.turns)
    last_session = _in_thread(Memory.last_session)
    local_days = _in_thread(Memory.local_days)
    remember = _in_thread(Memory.remember)
    correct = _in_thread(Memory.correct)
    retract = _in_thread(Memory.retract)
    restore = _in_thread(Memory.restore)
    settle = _in_thread(Memory.settle)
    put = _in_thread(Memory.put)
    add_collection = _in_thread(Memory.add_collection)
    remove_collection = _in_thread(Memory.remove_collection)
    collections = _in_thread(Memory.collections)
    sync = _in_thread(Memory.sync)
    watch = _in_thread(Memory.watch)
    namespaces = _in_thread(Memory.namespaces)
    status = _in_thread(Memory.status)
    reindex = _in_thread(Memory.reindex)
    doctor = _in_thread(Memory.doctor)
    erase = _in_thread(Memory.erase)
    export = _in_thread(Memory.export)
    import_ = _in_thread(Memory.import_)
    create_key = _in_thread(Memory.create_key)
    keys = _in_thread(Memory.keys)
    revoke_key = _in_thread(Memory.revoke_key)
    check_key = _in_thread(Memory.check_key)
    config = _in_thread(Memory.config)
    close = _in_thread(Memory.close)
    add_messages = _in_thread(Memory.add_messages)
    similar = _in_thread(Memory.similar)
    recent = _in_thread(Memory.recent)
    is_stuck = _in_thread(Memory.is_stuck)
    entities = _in_thread(Memory.entities)
    entity = _in_thread(Memory.entity)
    entity_names = _in_thread(Memory.entity_names)
    alias = _in_thread(Memory.alias)
    merge = _in_thread(Memory.merge)
    unmerge = _in_thread(Memory.unmerge)
    actions = _in_thread(Memory.actions)
    close_action = _in_thread(Memory.close_action)
    changes = _in_thread(Memory.changes)
    brief = _in_thread(Memory.brief)
    recap = _in_thread(Memory.recap)
    configure = _in_thread(Memory.configure)
    rejected = _in_thread(Memory.rejected)
