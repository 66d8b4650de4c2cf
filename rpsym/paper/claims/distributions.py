"""What the law that a paper gives a name says of its first two moments, and of its density."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from rpsym.paper.claims import densities, laws
from rpsym.paper.claims.context import Context
from rpsym.paper.claims.state import State
from rpsym.paper.facts import strays
from rpsym.paper.facts.laws import may_be_law
from rpsym.paper.facts.statement import Statement, letters_of
from rpsym.paper.infer.spaces import lesser_value
from rpsym.paper.syntax import standard
from rpsym.paper.syntax.pieces import Row, inside, spell, split
from rpsym.paper.syntax.tree import Name, Tree, names_in
from rpsym.paper.tex.tokens import joined
from rpsym.terms import nodes as n
from rpsym.terms.analysis import logpdf
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, TOTAL, Over

_NEAR = 30  # statements
_RIVALS = frozenset(("prior", "posterior", "variational", "null", "alternative", "initially", "proposal"))
_OTHERWISE = re.compile(r"discrete|integer|mean|parametri[sz]|logit|precision|negative|index|\bstep")
_CHANGED = re.compile(r"\b(conditional\w*|conditioned|observing|(re)?scaled|truncated|follows an?|group)\b|^given\b")
# The names of a law, the number of its parameters, and its mean and its variance.
_FAMILIES: tuple[tuple[str, int, Callable[..., tuple[Term, Term]]], ...] = (
    ("poisson pois poi", 1, lambda rate: (rate, rate)),
    ("binomial binom bin", 2, lambda m, p: (m * p, m * p * (1 - p))),
    ("uniform unif u", 2, lambda a, b: ((a + b) / 2, (b - a) ** 2 / 12)),
    ("iid wn", 2, lambda mean, variance: (mean, variance)),
    ("beta", 2, lambda a, b: (a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1)))),
)
_MOMENTS = {(name, count): moments for names, count, moments in _FAMILIES for name in names.split()}


def _named(law: Tree) -> str:
    return standard.plain(law.parts[0].typed).lower() if law.kind == "call" and isinstance(law.parts[0], Name) else ""


def _stated(reading: State, name: Name, context: Context) -> Iterator[tuple[Statement, Row, Tree]]:
    """The last law of this very name, with what that is given."""
    for statement in context.scope.about([name.text]):
        own, *given = split(statement.left, lambda piece: piece.is_sign("|", r"\mid"))
        if statement.sign.text == r"\sim" and spell(own) == name.typed and statement.role in ("declaration", "claim"):
            is_usable = statement.role == "declaration" or given
            if is_usable and laws.is_as_typed(statement, context) and not (statement.unread or statement.caveat):
                yield statement, given[0] if given else (), reading.evidence.tree(statement, statement.right)
            return


def _is_random(letter: str, context: Context) -> bool:
    """So is a parameter with a prior, and what is defined from something random."""
    about = context.scope.about
    own = [x for x in about([letter]) if x.left and x.left[0].text == letter]
    letters = {letter}.union(*(x.letters for x in own if x.role == "definition"))
    has_prior = any("prior on" in " ".join(x.setting.prose) for x in own if x.role == "mention")
    return has_prior or any(laws.says_random(each, x) for x in letters for each in about([x]))


def _is_the_only_law(statement: Statement, link: Statement) -> bool:
    """Whether no word tells of a second law, and every sum of the link stays among the members that have this one."""
    ends = [letters_of(x.sup) for x in inside((*link.left, *link.right)) if x.is_sign(r"\sum") and x.sup]
    is_within = all(own and all(end <= own.end or not own.end for end in ends) for own in statement.ranges.values())
    sentences = [x.setting.sentence for x in (statement, link) if x.setting.sentence]
    inline = [joined(x.tokens) for each in sentences for x in each.parts if not (isinstance(x, str) or x.displayed)]
    own = re.escape(spell(statement.left[:1]).partition("_")[0])
    is_split = sum(bool(re.match(rf"{own}(_\S+)? ?\\sim", x)) for x in set(inline)) > 1
    is_changed = any(_CHANGED.search(" ".join(each.words)) or _RIVALS.intersection(each.words) for each in sentences)
    return is_within and not (is_split or is_changed)


def moments(reading: State, value: Term) -> Iterator[tuple[n.Compare, Statement]]:
    """A law whose parameters are random gives only conditional moments, and so none here."""
    name, form, _, context = reading.uses[value]
    with suppress(InputError):
        for statement, given, law in _stated(reading, name, context) if not form else ():
            if given or any(_is_random(each.text, context) for each in names_in(law)[1:]):
                return
            if not _is_the_only_law(statement, context.scope.link) or strays.is_of_other_case(context.scope, statement):
                return
            inner = reading.under(statement, replace(context, differentiating=False))
            if standard.is_law(law):
                densities.prepare(reading, law, name, inner)
                normal = densities.parameters(reading, law, inner)
                value, mean = reading.shapes.alike((value, normal.mean), "compare")
                spread = reading.shapes.settled(normal.cov)
            elif standard.is_bernoulli(law) and value.is_scalar and lesser_value(statement) == 0:
                reading.prepare(law.parts[1], r"\ge", Tree("number", "0"), inner)
                mean = reading.term(law.parts[1], inner)
                spread = mean * (1 - mean)
            elif value.is_scalar and (formulas := _MOMENTS.get((_named(law), len(law.parts) - 1))):
                # Farther on, the letter may stand for any variable.
                is_near = context.scope.is_local(statement) and context.scope.follows(statement, _NEAR)
                if not (is_near or context.scope.is_cited(statement)):
                    return
                for part in law.parts[1:]:
                    reading.prepare(part, r"\ge", Tree("number", "0"), inner)
                parameters = [reading.term(part, inner) for part in law.parts[1:]]
                is_listed = any(piece.is_sign(r"\{") for piece in statement.right)
                if (
                    is_listed
                    or not all(x.is_scalar for x in parameters)
                    or _OTHERWISE.search(" ".join(statement.setting.prose))
                ):
                    return
                mean, spread = formulas(*parameters)
            else:
                return
            square, outer = (reading.shapes.multiply([x, x if x.is_scalar else x.T]) for x in (value, mean))
            for body, moment in ((value, mean), (square, reading.shapes.add([spread, outer]))):
                yield n.Compare("=", Over("mean", TOTAL, (), (), body), moment), statement


def note_density(reading: State, tree: Tree, value: Term, context: Context) -> None:
    """p(y | m) is the density of the normal law of y, if it is given all that is random in that law, and no more."""
    head, point, *others = tree.parts
    is_barred = tree.text.startswith((rf"({SLOT}\mid", f"({SLOT};", f"({SLOT})"))
    if head.text != "p" or head.parts or not (is_barred and isinstance(point, Name) and value.is_scalar):
        return
    if not all(isinstance(each, Name) for each in others) or not may_be_law("p", context.scope.about(["p"])):
        return
    with suppress(InputError):
        for statement, given, law in _stated(reading, point, context):
            shown = {each.typed for other in others for each in names_in(other)[:1]}
            own = {each.typed: each.text for each in names_in(law)[1:]}
            needed = {
                typed for typed, letter in own.items() if _is_random(letter, context) or letter in letters_of(given)
            }
            is_marginal = not shown and bool({"evidence", "marginal"} & {*context.scope.link.setting.prose})
            if standard.is_law(law) and needed <= shown <= set(own) and not (context.twins or is_marginal):
                inner = reading.under(statement, context)
                densities.prepare(reading, law, point, inner)
                normal = densities.parameters(reading, law, inner)
                at = reading.shapes.alike((normal.mean, reading.term(point, context)), "compare")[1]
                density = n.Apply("exp", logpdf(densities.settled(reading, normal), at))
                reading.derived.setdefault(n.Compare("=", value, density), statement)
