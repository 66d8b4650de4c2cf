"""The searches and trials inside a check, kept by the formulas that they were given.

A check that has to be made again mostly repeats them, and so does a worker that needs a lemma which another has proved.
Of a proof, only the certificate is kept, and the kernel replays it.
"""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from io import BytesIO
from typing import Any, TypeVar

from rpsym.cache.store import Opener, Store
from rpsym.terms.encoding import fingerprint

_T = TypeVar("_T")
_WORTH_KEEPING = 0.01  # seconds. What takes less is as quickly done again.
# Searches start in many places, and none of those has a reason to know of the cache.
_store: ContextVar[Store | None] = ContextVar("store", default=None)


@contextmanager
def kept_in(store: Store | None) -> Iterator[None]:
    token = _store.set(store)
    try:
        yield
    finally:
        _store.reset(token)


def noted(
    given: tuple[object, ...], compute: Callable[[], _T], lasts: Callable[[_T], bool], held: Sequence[object] = ()
) -> _T:
    """What `compute()` gives. It may depend on nothing but the `given` formulas and plain data.

    What `lasts` is kept. It may refer to the `held` objects, for which those of the later call then stand.
    """
    if (store := _store.get()) is None:
        return compute()
    key, identities = fingerprint(given)
    with suppress(Exception):  # Whatever is wrong with an entry, the work is simply done again.
        if data := store.get(key):
            recalled: _T = _NoteOpener(data, (*identities, *held)).load()
            return recalled
    start, found = time.thread_time(), compute()
    if time.thread_time() - start >= _WORTH_KEEPING and lasts(found):
        with suppress(RecursionError):
            store.put(key, _packed(found, identities, held))
    return found


def _packed(found: object, identities: Sequence[int], held: Sequence[object]) -> bytes:
    numbers = {identity: at for at, identity in enumerate(identities)}
    addresses = {id(each): at for at, each in enumerate(held, len(identities))}

    class Packer(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            return numbers.get(part) if type(part) is int else addresses.get(id(part))

    Packer(packed := BytesIO()).dump(found)
    return packed.getvalue()


class _NoteOpener(Opener):
    def __init__(self, data: bytes, own: Sequence[object]) -> None:
        super().__init__(BytesIO(data))
        self._own = own

    def persistent_load(self, number: int) -> object:
        return self._own[number]
