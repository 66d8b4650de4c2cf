"""Indices, points and ranges that the data choose. What holds in law at each fixed one need not hold at these."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from rpsym.links.means import is_mean, outside_means
from rpsym.links.probabilities import probability
from rpsym.paper.claims.laws import says_random
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import naming
from rpsym.paper.facts.cases import has_mean, is_likely_for_each
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, Statement, letters_of
from rpsym.paper.syntax.pieces import Piece, inside, spell
from rpsym.paper.tex.vocabulary import PROBABILITIES, VARIABLES
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call, is_chance
from rpsym.terms.traversal import walk

_DEEPEST = 3  # definitions
_EXTREMA = ("argmin", "argmax", "min", "max", "inf", "sup")
_SELECTED = re.compile(
    r"\b(stopping|hitting|selected|largest|smallest|highest|lowest|best|worst|m(ax|in)imi[sz]\w+"
    r"|(first|last) (time|index|step|round|iteration))\b"
)
_DRAWN = re.compile(r"\b(random|randomly|poisson|sampled|drawn|minibatch)\b")
_FITTED = re.compile(r"\b(empirical|erm|estimator|fitted|trained|learned)\b")
_OF_A_SAMPLE = re.compile(r"\b(i i d|iid|independent|identically)\b")


def data_of(reading: Reading, formula: n.Node) -> frozenset[str]:
    """The letters that it shows only under its means and its probabilities."""
    outside = {y for x in outside_means(formula) if not _is_of_law(x) for y in walk(x)}
    return _letters(reading, _averaged(formula)) - _letters(reading, outside)


def is_drawn(scope: Scope, letter: str, data: frozenset[str]) -> bool:
    """Whether a set, or the end of a range, is random."""
    own = _introductions(scope, letter, letter)
    return (letter in data and letter in VARIABLES) or any(
        x.sign.text == r"\sim" or _DRAWN.search(naming.description(scope, x)) or _selects(scope, x, data) for x in own
    )


def beyond_its_members(reading: Reading, link: n.Relation, sources: Sequence[Statement]) -> Statement | None:
    """A source that gives the law of each member of a family, of which the link has one that the data choose."""
    for family, index, choice in _chosen_members(reading, link):
        for source in filter(_gives_a_law, sources):
            shown = {piece.text for piece in inside((*source.left, *source.right))}
            is_since = source.setting.sentence is choice.setting.sentence or choice.precedes(source)
            if family & shown and not (index in shown and is_since):
                return source
    return None


def has_chosen_member(reading: Reading, link: n.Relation) -> bool:
    return any(_chosen_members(reading, link))


def is_chosen_point(reading: Reading, fact: n.Relation, sources: Sequence[Statement], x: n.Symbol, point: Term) -> bool:
    """Whether the fact holds in law at each fixed x, and the point depends on what is random in it."""
    is_likely = any(is_likely_for_each(each, x.name) for each in sources)
    if not (is_likely or any(x in part.free for part in walk(fact) if _is_of_law(part))):
        return False
    calls = [y for y in (walk(fact) if is_likely else _averaged(fact)) if isinstance(y, Call)]
    # What is random in a call: a sample beside the point, or the function itself, as an estimate or an f_i is.
    beside = {_flat(y) for call in calls if x in call.free for y in call.args[call.indices_count :] if _is_other(y, x)}
    functions = _letters(reading, (y for y in calls if not y.is_member or "hat" in y.name))
    named = [y for each in sources for y in inside((*each.left, *each.right)) if y.text in functions]
    drawn = {y.spelling for y in named if y.sub or "hat" in y.text}
    for name in _names(point):
        for own in _introductions(reading.scope, _letter(reading, name), str(name)):
            shown = {_flat(y.spelling) for y in _behind(reading.scope, own, 1)}
            # A sum over all the f_i is not random.
            direct = {y.spelling for y in _behind(reading.scope, own, 0)}
            is_summed = any(y.is_sign(r"\sum") for y in inside(own.right))
            if shown & beside or (direct & drawn and not is_summed):
                return True
            if _FITTED.search(naming.description(reading.scope, own)):
                return True
    return "hat" in str(point)


def _chosen_members(reading: Reading, link: n.Relation) -> Iterator[tuple[frozenset[str], str, Statement]]:
    """For each under a mean or a probability: the letter of its family, its index, and what chooses that."""
    calls = [x for x in _averaged(link) if isinstance(x, Call) and x.indices_count]
    data = data_of(reading, link) if calls else frozenset()
    for call in calls:
        indices = (x for each in call.args[: call.indices_count] for x in _names(each))
        for index in (x for x in indices if isinstance(x, Call) or x in link.free):
            for own in _introductions(reading.scope, letter := _letter(reading, index), str(index)):
                if _selects(reading.scope, own, data):
                    yield _letters(reading, [call]), letter, own


def _introductions(scope: Scope, letter: str, name: str) -> Iterator[Statement]:
    """What says what the name is, back to where it was last brought in."""
    for statement in scope.about([letter]):
        is_own = statement.role not in CHECKED or statement.head is not None
        if is_own and _flat(spell(statement.left)) == _flat(name):
            yield statement
            if statement.renews:
                return


def _selects(scope: Scope, statement: Statement, data: frozenset[str]) -> bool:
    """Whether it makes its name depend on the data, in words or by a formula."""
    if _SELECTED.search(naming.description(scope, statement)):
        return True
    pieces = list(_behind(scope, statement, _DEEPEST))
    names = [piece for piece in pieces if piece.kind == "name"]
    if not any(piece.note in _EXTREMA or piece.kind == "relation" for piece in pieces):
        return any(x.text in data and (x.text in VARIABLES or letters_of(x.sub)) for x in names)
    # Only the usual letters for parameters are known not to be data.
    if any(x.note in _EXTREMA[:2] for x in pieces) and any(x.sub and not x.text.startswith("\\") for x in names):
        return True
    letters = {piece.text for piece in names} - letters_of(statement.left)
    is_random = any(says_random(each, x) for x in sorted(letters) for each in scope.about([x]))
    return is_random or any(x in data or x in VARIABLES or "hat" in x for x in letters)


def _behind(scope: Scope, statement: Statement, depth: int) -> Iterator[Piece]:
    """The pieces of its formula, and of the definitions of the names in that. A mean is fixed, whatever it is of."""
    is_best = statement.sign.text == r"\in" and any(piece.note in _EXTREMA for piece in statement.right[:1])
    if not (is_best or statement.head) or has_mean(statement):
        return
    yield from inside(statement.right)
    typed = {piece.spelling for piece in inside(statement.right)}
    for letter in sorted(letters_of(statement.right) - letters_of(statement.left)) if depth else ():
        for own in scope.headed(letter)[:1]:
            if own.role == "definition" and own.head and (depth > 1 or own.head.name.spelling in typed):
                yield from _behind(scope, own, depth - 1)


def _gives_a_law(statement: Statement) -> bool:
    if statement.role in ("mention", "aside", "declaration"):
        return statement.sign.text == r"\sim" or bool(_OF_A_SAMPLE.search(" ".join(statement.setting.prose)))
    texts = {piece.text for piece in inside((*statement.left, *statement.right))}
    is_of_law = has_mean(statement) or not texts.isdisjoint(("P", *PROBABILITIES, r"\mathrm{Var}", r"\mathrm{Cov}"))
    return is_of_law and statement.role != "definition"


def _is_of_law(part: n.Node) -> bool:
    return is_mean(part) or is_chance(part) or probability(part) is not None


def _is_other(argument: Term, point: n.Symbol) -> bool:
    return bool(argument.free) and point not in argument.free


def _names(term: Term) -> list[n.Symbol | Call]:
    return [x for x in walk(term) if isinstance(x, n.Symbol) or (isinstance(x, Call) and x.is_member)]


def _letter(reading: Reading, name: n.Symbol | Call) -> str:
    return min(_letters(reading, [name]), default=name.name)


def _averaged(formula: n.Node) -> list[n.Node]:
    return list(dict.fromkeys(x for part in walk(formula) if _is_of_law(part) for x in walk(*part.children)))


def _letters(reading: Reading, parts: Iterable[n.Node]) -> frozenset[str]:
    named = (x for x in parts if isinstance(x, n.Symbol | Call))
    return frozenset(letter for x in named for letter in reading.symbols.letters.get(x.name, ()))


def _flat(typed: object) -> str:
    return re.sub("[{} ]", "", str(typed))
