"""Runs to its end what a call only began: a coroutine, a generator, a future or a list of them."""

import collections.abc
import sys
import types
from typing import Any, Dict, List

# An infinite generator would fill the memory before it counted as hung.
KEPT_ITEMS = 16


class Finisher:
    def __init__(self) -> None:
        self.is_lazy: Dict[type, bool] = {}
        self.loop: Any = None

    def finish(self, value: Any) -> Any:
        """Returns its result, or the first of its items. Any other value comes back as it is."""
        while self.holds_work(value):
            value = self.result_of(value)
        if type(value) in (list, tuple) and value and self.holds_work(value[0]):
            return [self.finish(item) for item in value]
        return value

    def holds_work(self, value: Any) -> bool:
        kind = type(value)
        if kind not in self.is_lazy:
            self.is_lazy[kind] = issubclass(kind, self.lazy_types())
        return self.is_lazy[kind]

    @staticmethod
    def lazy_types() -> Any:
        futures = sys.modules.get("concurrent.futures")
        iterators = (types.GeneratorType, types.AsyncGeneratorType, map, filter, zip)
        return (collections.abc.Awaitable, iterators, futures.Future if futures else ())

    def result_of(self, value: Any) -> Any:
        if isinstance(value, types.AsyncGeneratorType):
            return self.wait_for(self.items_of(value))
        if isinstance(value, collections.abc.Awaitable):
            return self.wait_for(value)
        if not isinstance(value, collections.abc.Iterator):
            return value.result()
        return [item for index, item in enumerate(value) if index < KEPT_ITEMS]

    @staticmethod
    async def items_of(generator: Any) -> List[Any]:
        items: List[Any] = []
        async for item in generator:
            if len(items) < KEPT_ITEMS:
                items.append(item)
        return items

    def wait_for(self, awaitable: Any) -> Any:
        import asyncio  # slow to import, and rarely needed

        if asyncio.isfuture(awaitable):
            return awaitable._loop.run_until_complete(awaitable)
        if self.loop is None:
            self.loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self.loop)
        return self.loop.run_until_complete(awaitable)
