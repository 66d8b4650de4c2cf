"""A result, kept with the questions that led to it, and moved to the places and the symbols of a later run."""

import pickle
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BytesIO
from typing import Any, TypeVar

from rpsym.cache.questions import Asked, Inquiry, StandIn, Watched
from rpsym.cache.store import Opener, Store
from rpsym.records.document import Step
from rpsym.records.reasons import Span
from rpsym.records.results import Premise

_T = TypeVar("_T")
_VERSIONS = 4  # of one key, so that an edit can be undone
_LINE = re.compile(r"(?<=\bat line )\d+")


class Memory:
    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._digests: dict[int, tuple[object, bytes]] = {}

    def has(self, key: str) -> bool:
        """Whether something is kept under the key. It may not hold any more."""
        return self._store is not None and self._store.has(key)

    def recalled(
        self, key: str, roots: Sequence[Watched], compute: Callable[..., _T], lasts: Callable[[_T], bool]
    ) -> _T:
        """What `compute(*roots)` gives. It may know nothing but through them. What `lasts` is kept for later runs."""
        versions: list[bytes] = []
        with suppress(Exception):  # Whatever is wrong with an entry, the check is simply made again.
            versions = [*_Opener(data).load()] if self._store and (data := self._store.get(key)) else []
        for version in versions:
            with suppress(Exception):
                asked, places, result = _Opener(version).load()
                if (inquiry := Inquiry(roots, self._digests)).agrees(asked):
                    recalled: _T = _Opener(result, inquiry, places).load()
                    return recalled
        inquiry = Inquiry(roots, self._digests)
        found = compute(*map(inquiry.disguised, roots))
        packed = _packed(found, inquiry)
        if self._store and lasts(found):
            entry: tuple[Asked, list[Span], bytes] = inquiry.asked, inquiry.places, packed
            self._store.put(key, pickle.dumps([pickle.dumps(entry), *versions][:_VERSIONS]))
        # This takes the stand-ins out of it.
        opened: _T = _Opener(packed, inquiry).load()
        return opened


def _packed(result: object, inquiry: Inquiry) -> bytes:
    cited = {each.source for each in inquiry.known if isinstance(each, Step)}  # These are the user's own words.

    class Packer(pickle.Pickler):
        def persistent_id(self, part: Any) -> tuple[Any, ...] | None:
            match part:
                case StandIn() | Step() if (number := inquiry.number(part)) is not None:
                    return "known", number
                case int() if part in inquiry.identities:
                    return "identity", inquiry.identities[part]
                case Span(file, line, column):
                    return "span", file, line, column
                case Premise(statement, file, line):
                    return "premise", statement.encode(), file, line
                case str() if _LINE.search(part) and part not in cited:
                    return "words", part.encode()
            return None

    Packer(packed := BytesIO()).dump(result)
    return packed.getvalue()


class _Opener(Opener):
    """`places` were those of the answers that the inquiry has just given again."""

    def __init__(self, data: bytes, inquiry: Inquiry | None = None, places: Sequence[Span] | None = None) -> None:
        super().__init__(BytesIO(data))
        self._inquiry = inquiry
        self._known = inquiry.known if inquiry else []
        self._identities = list(inquiry.identities) if inquiry else []
        self._is_fresh = places is None
        self._moves: dict[object, set[object]] = defaultdict(set)
        for old, new in zip(places, inquiry.places, strict=True) if inquiry and places is not None else ():
            for view in (lambda x: (x.file, x.line, x.column and max(x.column, 1)), lambda x: x[:2], lambda x: x.line):
                self._moves[view(old)].add(view(new))

    def find_class(self, module: str, name: str) -> Any:
        """What has just been packed needs no care."""
        opener = pickle.Unpickler if self._inquiry and self._is_fresh else Opener
        return opener.find_class(self, module, name)

    def persistent_load(self, mark: tuple[Any, ...]) -> Any:
        match mark:
            case "known", number:
                return self._known[number]
            case "identity", number:
                return self._identities[number]
            case "span", file, line, column:
                return Span(*self._moved((file, line, column)))
            case "premise", statement, file, line:
                return Premise(statement.decode(), *self._moved((file, line)))
            case "words", words:
                return _LINE.sub(lambda line: str(self._moved(int(line[0]))), words.decode())

    def _moved(self, old: object) -> Any:
        """It fails if a line has been split or two have been joined, since what is said of them may then differ."""
        (new,) = (old,) if self._is_fresh else self._moves[old]
        if sum(new in each for each in self._moves.values()) > 1:
            raise LookupError(old)
        return new
