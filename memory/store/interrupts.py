"""A `contextmanager` whose clean-up runs wherever Ctrl-C strikes.

KeyboardInterrupt can be raised at the end of `__enter__` or the start of `__exit__`. The generator then stays
suspended, with its locks, for as long as a notebook keeps the traceback. But Python drops the `with`
statement's own reference to `__exit__` at once, so that reference is watched.
"""

import weakref
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, contextmanager
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")


class _WatchedExit:
    def __get__(self, block: "_Block | None", _: type) -> Callable[..., Any]:
        if block is None:  # As ExitStack asks for it.
            return _Block.leave
        leave = partial(_Block.leave, block)
        block.watch = weakref.ref(leave, lambda _: block.generator.close())
        return leave


class _Block:
    __exit__ = _WatchedExit()

    def __init__(self, generator: Generator[Any, None, None]) -> None:
        self.generator, self.watch = generator, cast(object, None)
        self._manager = _managed(generator)

    def __enter__(self) -> Any:
        return self._manager.__enter__()

    def leave(self, *error: Any) -> bool | None:
        is_handled = self._manager.__exit__(*error)
        self.watch = None
        return is_handled


@contextmanager
def _managed(generator: Generator[T, None, None]) -> Generator[T, None, None]:
    return generator


def interruptible(
    steps: Callable[P, Generator[T, None, None]],
) -> Callable[P, AbstractContextManager[T, None]]:
    @wraps(steps)
    def start(*arguments: P.args, **options: P.kwargs) -> Any:
        return _Block(steps(*arguments, **options))

    return start
