"""What a check asked of its paper, and whether another paper gives the same answers.

A check never holds the paper's own objects, only stand-ins for them. Each attribute that it reads from one, and each
method that it calls, is a question, and is noted with its answer. An answer may bring in further objects. If an edited
paper gives the same answers to the same questions, the check would do just what it did before.

So nothing has to list what a verdict depends on. Code that reads more than it needs makes the cache miss, and cannot
make it stale. Such code becomes one question, with a small answer, as a method of a watched class or with `@question`.

Answers say nothing of places in files, nor of the random identities of symbols. Those are collected on the side.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, is_dataclass
from fractions import Fraction
from functools import cache, partial, wraps
from importlib import import_module
from types import MethodType
from typing import Any, ClassVar, NamedTuple, ParamSpec, TypeVar

from rpsym.records.document import Step
from rpsym.records.reasons import Span
from rpsym.terms.encoding import fingerprint
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Node

_P = ParamSpec("_P")
_T = TypeVar("_T")
_ATOMS = frozenset((type(None), bool, int, float, str, Fraction))
_FUNCTION = -1
# Whom it is put to, or _FUNCTION; the name; and the arguments, or None for an attribute.
Question = tuple[int, str, tuple[Any, ...] | None]
Asked = list[tuple[Question, object]]


class Watched:
    """A part of a paper. The members in `CHANGING` keep state, so they are asked afresh each time."""

    CHANGING: ClassVar[tuple[str, ...]] = ()


class Plain:
    """A frozen value that holds nothing watched, and whose repr says all about it but its place."""

    __slots__ = ()


class Earlier(NamedTuple):
    """An argument that was itself given as an answer, by its number."""

    number: int


_earlier = cache(Earlier)


@cache
def _function(name: str) -> Any:
    module, _, function = name.partition(":")
    return getattr(import_module(module), function)


def question(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Make a function of a watched object one question. Its module is imported to ask it again."""
    name = f"{function.__module__}:{function.__name__}"

    @wraps(function)
    def asking(*arguments: Any) -> Any:
        first = arguments[0]
        plain: Callable[..., Any] = function
        return first._inquiry.call(_FUNCTION, name, *arguments) if type(first) is StandIn else plain(*arguments)

    return asking  # type: ignore[return-value]


class StandIn:
    def __init__(self, inquiry: Inquiry, number: int) -> None:
        self._inquiry, self._number = inquiry, number

    def __getattr__(self, name: str) -> Any:
        inquiry, number = self._inquiry, self._number
        original = inquiry.known[number]
        if callable(getattr(type(original), name, None)) and type(getattr(original, name)) is MethodType:
            found: Any = partial(inquiry.call, number, name)
        else:
            found = inquiry.ask((number, name, None))
        if name not in original.CHANGING and type(found) is not list:
            vars(self)[name] = found
        return found


class Inquiry:
    """One check's questions, from the `roots`. `digests` lasts as long as the paper, and saves work."""

    def __init__(self, roots: Sequence[Watched], digests: dict[int, tuple[object, bytes]]) -> None:
        self.asked: Asked = []
        # The objects, the places and the identities of symbols in the answers, in the order of meeting them.
        self.known: list[Any] = []
        self.places: list[Span] = []
        self.identities: dict[int, int] = {}
        self._numbers: dict[int, int] = {}
        self._digests = digests
        self._stand_ins: dict[int, StandIn] = {}
        self._answers: dict[Question, Any] = {}
        for root in roots:
            self._number(root)

    def agrees(self, asked: Asked) -> bool:
        """Whether the answers are the same here. The questions after the first that differs may make no sense."""
        return all(self._answer(question)[1] == noted for question, noted in asked)

    def number(self, value: object) -> int | None:
        """Its place among the `known`, if it has one."""
        if isinstance(value, Step) and id(value) not in self._numbers:
            return next((at for at, each in enumerate(self.known) if value == each), None)
        return value._number if type(value) is StandIn else self._numbers.get(id(value))

    def call(self, number: int, name: str, *arguments: object) -> Any:
        return self.ask((number, name, tuple(map(self._argument, arguments))))

    def ask(self, question: Question) -> Any:
        number, name, _ = question
        if question not in self._answers or (number != _FUNCTION and name in self.known[number].CHANGING):
            value, noted = self._answer(question)
            self.asked.append((question, noted))
            self._answers[question] = self.disguised(value)
        found = self._answers[question]
        if isinstance(found, InputError):
            raise found
        return list(found) if type(found) is list else found

    def disguised(self, value: Any) -> Any:
        """The value with a stand-in for each watched object."""
        if isinstance(value, Watched):
            number = self._numbers[id(value)]
            return self._stand_ins.get(number) or self._stand_ins.setdefault(number, StandIn(self, number))
        if not isinstance(value, tuple | list) or id(value) in self._digests:
            return value
        parts = map(self.disguised, value)
        return type(value)(*parts) if hasattr(value, "_fields") else type(value)(parts)

    def _answer(self, question: Question) -> tuple[Any, object]:
        number, name, arguments = question
        try:
            value = _function(name) if number == _FUNCTION else getattr(self.known[number], name)
            if arguments is not None:
                value = value(*map(self._original, arguments))
        except InputError as error:
            return error, (type(error).__name__, error.message)
        if type(value) in _ATOMS:
            return value, value
        value = list(value) if hasattr(value, "__next__") else value
        noted = self._noted(value)
        if id(value) in self._digests:
            # It may come back as an argument, and a cache of the paper may know it by its address.
            self._numbers.setdefault(id(value), len(self.known))
            self.known.append(value)
        return value, noted

    def _number(self, value: object) -> int:
        number = self._numbers.setdefault(id(value), len(self.known))
        if number == len(self.known):
            self.known.append(value)
        return number

    def _noted(self, value: Any, frozen: bool = False) -> object:
        """An answer as small, plain data. In a `frozen` one, no stand-in could be put for a watched object."""
        if isinstance(value, Watched) and not frozen:
            return (self._number(value),)
        if type(value) in _ATOMS:
            return value
        if id(value) in self._digests:
            return self._digests[id(value)][1]
        if isinstance(value, Plain) or (type(value) is tuple and value and all(isinstance(x, Plain) for x in value)):
            self._digests[id(value)] = value, hashlib.blake2b(repr(value).encode(), digest_size=12).digest()
            return self._digests[id(value)][1]
        if type(value) in (tuple, list):
            return [each if type(each) in _ATOMS else self._noted(each, frozen) for each in value]
        if isinstance(value, Node | Step):
            digest, identities = value.own if isinstance(value, Step) else fingerprint(value)
            numbers = [self.identities.setdefault(each, len(self.identities)) for each in identities]
            return digest, numbers, (self._number(value), self._noted(value.span)) if isinstance(value, Step) else ()
        if hasattr(value, "file") and hasattr(value, "column"):
            self.places.append(Span(value.file, value.line, value.column))
            return getattr(value, "text", "")
        if isinstance(value, tuple | list):
            return [self._noted(each, frozen) for each in value]
        if isinstance(value, set | frozenset):
            return self._noted(sorted(value, key=repr), frozen=True)
        if isinstance(value, dict):
            return self._noted(list(value.items()), frozen=True)
        if is_dataclass(value) and not isinstance(value, Watched):
            return type(value).__name__, [self._noted(getattr(value, each.name), frozen=True) for each in fields(value)]
        raise TypeError(f"a {type(value).__name__} cannot be part of an answer")

    def _argument(self, value: Any) -> object:
        if type(value) in _ATOMS:
            return value
        if (number := self.number(value)) is not None:
            return _earlier(number)
        if isinstance(value, Plain) or hasattr(value, "_fields"):
            return value
        if isinstance(value, dict):
            return _Pairs(tuple(value.items()))
        if isinstance(value, set | frozenset):
            return frozenset(map(self._argument, value))
        if isinstance(value, Iterable):
            return tuple(map(self._argument, value))
        raise TypeError(f"a {type(value).__name__} cannot be part of a question")

    def _original(self, argument: Any) -> Any:
        if type(argument) is Earlier:
            return self.known[argument.number]
        if type(argument) is _Pairs:
            return dict(argument.items)
        return type(argument)(map(self._original, argument)) if type(argument) in (tuple, frozenset) else argument


class _Pairs(NamedTuple):
    items: tuple[tuple[Any, Any], ...]
