"""The edits of the source that might turn one term into another, those of the smallest part first.

These are guesses: a term may be typed in several places, and may or may not need brackets. `fixes` reads each one back.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from math import prod

from rpsym.links.passages import Span, Text, fresh
from rpsym.links.typists import Typist, rows_in
from rpsym.paper.syntax.notation import TRANSPOSES
from rpsym.paper.syntax.pieces import Row, spell
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.likeness import factors, likeness, product, signed, summands, without, written
from rpsym.terms.nodes import Term
from rpsym.terms.traversal import constant


@dataclass(frozen=True)
class Retyping:
    """`text` takes the place of the span. For a person, the term `old` becomes `new`, either of which may be empty."""

    span: Span
    text: Text
    old: Text
    new: Text


def retypings(typist: Typist, old: Term, new: Term) -> Iterator[list[Retyping]]:
    """Groups of guesses. Those of a later group change a larger part."""
    if likeness(old) == likeness(new):
        return
    new, inner = _tidied(new), None
    before, after = summands(old), summands(new)
    if len(before) > 1 or len(after) > 1:
        gone, come = without(before, after), without(after, before)
        if len(gone) == len(come) == 1:
            inner = gone[0], come[0]
        elif len(gone) == 1 and not come:
            yield list(_dropped_summand(typist, gone[0]))
        elif come and not gone:
            yield list(_added_summands(typist, old, come, after))
    elif signed(old)[0] != signed(new)[0]:
        if likeness(signed(old)[1]) == likeness(signed(new)[1]):
            yield list(_flipped(typist, old))
    elif signed(old)[1] is not old:
        inner = signed(old)[1], signed(new)[1]
    elif len(before := factors(old)) + len(after := factors(new)) > 2:
        gone, come = without(before, after), without(after, before)
        if len(gone) == len(come) == 1:
            inner = gone[0], come[0]
        elif gone and not come:
            yield list(_dropped_factors(typist, gone))
        elif come and not gone:
            yield list(_added_factors(typist, before, come, after))
        elif len(before) == len(after):
            moved = [at for at, pair in enumerate(zip(before, after, strict=True)) if len(set(map(likeness, pair))) > 1]
            with suppress(InputError, IndexError):
                yield list(_replaced(typist, *(product(x[moved[0] : moved[-1] + 1]) for x in (before, after))))
    elif type(old) is type(new) and len(before := list(written(old))) == len(after := list(written(new))):
        differing = [(a, b) for a, b in zip(before, after, strict=True) if likeness(a) != likeness(b)]
        inner = differing[0] if len(differing) == 1 else None
    if inner:
        yield from retypings(typist, *inner)
    # A change within the body of a macro is not made by writing the body out.
    macros = typist.passage.macros
    yield [x for x in _replaced(typist, old, new) if not inner or macros(x.old.tokens) <= macros(x.new.tokens)]


def _tidied(term: Term) -> Term:
    """With its numbers gathered, as a person would write it."""
    if isinstance(term, n.Pow) and constant(term.exponent) == 1:
        return term.base
    if isinstance(term, n.Add):
        numbers = [value for part in summands(term) if (value := constant(part)) is not None]
        rest = [part for part in summands(term) if constant(part) is None]
        rest += [n.as_term(sum(numbers))] if sum(numbers) else []
        return term if len(numbers) < 2 or not rest else n.Add(tuple(rest)) if rest[1:] else rest[0]
    if isinstance(term, n.Mul):
        parts = list(map(signed, factors(term)))
        numbers = [value for _, part in parts if (value := constant(part)) is not None]
        rest = [part for _, part in parts if constant(part) is None]
        number = prod(numbers, start=Fraction(1))
        top, bottom = n.as_term(number.numerator), n.as_term(number.denominator)
        whole = product([*([] if number == 1 else [top if number.denominator == 1 else n.Div(top, bottom)]), *rest])
        return n.Neg(whole) if sum(negative for negative, _ in parts) % 2 else whole
    return term


def _places(typist: Typist, term: Term) -> Iterator[tuple[Span, Text]]:
    return ((span, text) for span in typist.spans(term) if (text := typist.passage.text(span)))


def _replaced(typist: Typist, old: Term, new: Term) -> Iterator[Retyping]:
    for span, own in _places(typist, old):
        if not own.has_layout:
            plain = typist.typed(new, span)
            yield from (Retyping(span, x, own, x) for x in (plain, typist.bracketed(new, span)))
            yield Retyping(span, "{" + plain + "}", own, plain)
    for span in typist.spans(signed(old)[1]):
        if (sign := typist.passage.sign_before(span)) is not None:
            text = typist.summand(new, span)
            text = Text(text.source.lstrip(), text.tokens)
            yield from (replace(x, text=text, new=text) for x in _deleted(typist, Span(sign, span.stop)))


def _flipped(typist: Typist, term: Term) -> Iterator[Retyping]:
    for span, own in _places(typist, signed(term)[1]):
        if (at := typist.passage.sign_before(span)) is None:
            yield from (Retyping(span, x, own, "-" + own) for x in ("-" + own, "{-" + own + "}"))
        elif typist.passage.words[at] == "+":
            yield Retyping(Span(at, at + 1), fresh("-"), "+" + own, "-" + own)
        else:
            yield from (Retyping(Span(at, at + 1), fresh(sign), "-" + own, sign + own) for sign in ("", "+"))


def _dropped_summand(typist: Typist, term: Term) -> Iterator[Retyping]:
    for span, _ in _places(typist, signed(term)[1]):
        sign = typist.passage.sign_before(span)
        start, plus = span.start if sign is None else sign, typist.passage.words[span.stop : span.stop + 1] == ["+"]
        yield from _deleted(typist, Span(start, span.stop + (plus and sign is None)))


def _deleted(typist: Typist, span: Span) -> Iterator[Retyping]:
    if (own := typist.passage.text(span)) and not own.has_layout:
        yield Retyping(span, Text(), own, Text())


def _added_summands(typist: Typist, old: Term, come: Sequence[Term], after: Sequence[Term]) -> Iterator[Retyping]:
    earlier = without(after[: after.index(come[0])], come)
    for span, own in _places(typist, signed((earlier or summands(old))[-1])[1]):
        more = sum((typist.summand(part, span) for part in come), Text())
        ways = [own + more] if isinstance(old, n.Add) else [own + more, "(" + own + more + ")", "{" + own + more + "}"]
        yield from (Retyping(span, text, Text(), more) for text in ways)


def _dropped_factors(typist: Typist, gone: Sequence[Term]) -> Iterator[Retyping]:
    with suppress(InputError):
        for span in typist.spans(product(gone)):
            words = typist.passage.words
            dots = [word in (r"\cdot", r"\times", r"\,") for word in (words[span.start - 1], *words[span.stop :][:1])]
            yield from _deleted(typist, Span(span.start - (dots == [True, False]), span.stop + dots[-1]))


def _added_factors(
    typist: Typist, before: Sequence[Term], come: Sequence[Term], after: Sequence[Term]
) -> Iterator[Retyping]:
    at = after.index(come[0])
    with suppress(InputError):
        for anchor, leads in [*((x, True) for x in before[at : at + 1]), *((x, False) for x in before[:at][-1:])]:
            for span, own in _places(typist, anchor):
                more = typist.factor(product(come), span)
                for kept in [own, "(" + own + ")"] if isinstance(anchor, n.Add) else [own]:
                    text = typist.beside(more, kept) if leads else typist.beside(kept, more)
                    yield from (Retyping(span, x, own, text) for x in (text, "{" + text + "}"))


def transposings(typist: Typist, side: Row) -> Iterator[Retyping]:
    """One transpose more or less. This needs no terms, which a link whose shapes clash does not have."""
    passage, mark = typist.passage, typist.transpose()
    for row in rows_in(side):
        if len(row) == 1 and (span := passage.find(row)) and (own := passage.text(span)):
            if row[0].kind == "name":
                text = ("(" + own + ")" if row[0].sup else own) + mark
                yield Retyping(span, text, own, text)
            if spell(row[0].sup) in TRANSPOSES:
                bare = passage.find((replace(row[0], sup=()),))
                yield from [Retyping(span, plain, own, plain)] if bare and (plain := passage.text(bare)) else []
