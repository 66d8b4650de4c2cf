"""The goals that a link becomes among the prover's own functions, sequences, ranges and means."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from rpsym.kernel.budget import Unsupported
from rpsym.links import linear, premises
from rpsym.links.assumptions import Assumptions
from rpsym.links.means import atoms, is_mean
from rpsym.links.moves import is_general_in
from rpsym.links.premises import Fact
from rpsym.links.proofs import Goal
from rpsym.links.ranges import plus
from rpsym.links.recurrences import Steps, indices_in
from rpsym.links.slopes import chained
from rpsym.links.translation import Label, Translation, applied, labels
from rpsym.paper.claims.reading import Reading
from rpsym.paper.claims.regularity import regularity
from rpsym.paper.facts import problems
from rpsym.paper.facts.statement import CHECKED, SUPPOSED, Statement
from rpsym.paper.syntax.pieces import spell
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.errors import InputError
from rpsym.terms.functions import Function
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import RANGE, SLOT, Call, Fixed, Over, start_of_series
from rpsym.terms.ranges import ForAll
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk

_WORK = 80_000
_MOST_FACTS = 7
_STARRED = re.compile(r".*[_^]\{?(\*|\\star|\\ast)\}?")
_LEAST = {"minimizer", "minimiser", "minimum", "minimizes", "minimises", "optimum", "optimal"}
_LEAST_VALUE = re.compile(r"= \\mathrm\{(min|inf)\}(_(\w|\{[^,]*\\in\\mathbb\{R\}(\^\w)?\}))?\w(\(\w\))?$")
_CALLED_LEAST = re.compile(
    r"^(?!.*\b(over|on|local|subject|constrain\w*|conjugate)\b).*\b(minimum|optimal value|lower bound(ed)?)\b"
)
_AT_A_STEP = re.compile(rf"\\mathbb\{{E\}}_\{{?([{SLOT}kt])(?:[-+]1)?\}}?")
_KNOWN = (
    r"(?:\\math(?:cal|scr)\{[FGH]\}|[a-zU-Z]|\\(?:xi|zeta|theta)|\\mathbf\{[a-z]\})(?:[_^](?:[^{}]|\{[^{}=<>\\]*\}))*"
)
_GIVEN = re.compile(rf"\\mathbb\{{E\}}\^\{{\|{_KNOWN}(?:,(?:{_KNOWN}|\\dots))*\}}")
Given = list[tuple[n.Relation, Fact]]


class Unknowns:
    def __init__(self, reading: Reading, link: n.Compare, assume: Assumptions, banned: set[Statement]) -> None:
        self._banned = banned
        self._reading, self._link, self._assume = reading, link, assume
        self._claim = chained(link)
        self._regularity = cache(partial(regularity, reading))
        self._stars = [x for x in link.free if isinstance(x, n.Symbol) and _STARRED.fullmatch(x.name)]
        self.fixed = frozenset(map(chained, assume.fixed(link))).union(self._stars if labels(link) else ())

    def goals(self, facts: Sequence[Fact], fails: bool) -> Iterator[Goal]:
        """`fails` says that the link alone fails in a random instance, so that it needs a fact or a property."""
        claim, given = self._claim, self._chosen(facts)
        endless = any(isinstance(part, Over) and start_of_series(part.label) is not None for part in walk(claim))
        ranged, means = any(map(_is_range, walk(claim))), labels(claim)
        alone = self._is_regular(claim) or endless or len(means) > 1
        alone |= not fails and (ranged or (bool(means) and claim.op != "="))
        stated = [(each, fact) for each, fact in given if _is_supposed(fact) or _is_definition(fact)]
        # The fewer facts, the cheaper the search, and a proof from none of the claims is the better one.
        for count in dict.fromkeys((0, len(stated), len(given))):
            some = [each for each, _ in given[:count]]
            more = any(isinstance(x, ForAll) or self._is_regular(x) or (means and labels(x) - means) for x in some)
            if alone or more:
                with suppress(Unsupported, InputError):
                    yield self._goal(claim, given[:count])
        # At one point of a sum or a mean, each function of a family has its own properties.
        while self._is_regular(claim) and (operators := linear.operators(claim)):
            over, outside = operators[0], {x for x in atoms(claim, into_means=False) if not is_mean(x)}
            if over.kind == "integral" or (is_mean(over) and (len(labels(claim)) > 1 or not outside <= self.fixed)):
                return
            claim, point = linear.pointwise(claim, over)
            if is_mean(over) and labels(claim):
                return
            renamed = dict(zip(over.variables, point, strict=True))
            given = [
                (substitute(each, renamed), fact)
                for each, fact in given
                if all(is_general_in(fact, x, over) for x in over.variables if x in each.free)
            ]
            if not linear.operators(claim):
                with suppress(Unsupported, InputError):
                    goal = self._goal(claim, given)
                    fixed = self._assume.conditions(self._assume.fixed(self._link), self._link, [])
                    yield replace(goal, conditions=(*goal.conditions, *fixed))

    def _is_regular(self, relation: n.Relation) -> bool:
        calls = (applied(part)[0] for part in walk(relation) if isinstance(part, Call) and not part.is_member)
        return any(self._regularity(call).qualities for call in calls)

    def _chosen(self, facts: Sequence[Fact]) -> Given:
        """The facts that speak of little but what the link and its definitions do. The claims among them come last."""
        steps = Steps(self._reading, self._claim, self.fixed)
        if steps.first is not None:
            letters = frozenset(filter(self._reading.scope.link.setting.notation.is_index, "ijkmnst"))
            usable = (
                x for x in premises.gather(self._reading, self._link, letters) if self._banned.isdisjoint(x.sources)
            )
            facts = [replace(each, relation=self._reading.shapes.settled(each.relation)) for each in list(usable)]
        stated = [(steps.general(chained(fact.relation), fact, facts), fact) for fact in facts if not fact.moving]
        recurrent = {_head(each) for each, fact in stated if isinstance(each, ForAll) and _is_definition(fact)}
        stated = [(each, fact) for each, fact in stated if not (fact.instance and _head(each) in recurrent)]
        # A fact about means says nothing of a link that has none.
        stated = [(each, fact) for each, fact in stated if labels(self._claim) or not labels(each)]
        own, present = _names(self._claim), set(walk(self._claim))
        found = [
            (each, fact)
            for each, fact in stated
            if _is_definition(fact) and (_is_wanted(each, present) or _head(each) in own & recurrent)
        ]
        own = own.union(*(_names(each) for each, _ in found))
        calls = (
            applied(x)[0]
            for each in (self._claim, *(each for each, _ in found))
            for x in walk(each)
            if isinstance(x, Call)
        )
        constants = [x for call in calls for x in self._regularity(call).qualities.values() if x is not None]
        own = own.union(*map(_names, constants))
        found += [
            (each, fact)
            for each, fact in stated
            if not _is_definition(fact) and _names(each) & own and len(_names(each) - own) <= _is_supposed(fact)
        ]
        return sorted(found, key=lambda pair: not (_is_supposed(pair[1]) or _is_definition(pair[1])))[:_MOST_FACTS]

    def _goal(self, claim: n.Compare, given: Given) -> Goal:
        translate = Translation(claim, self.fixed, self._known(given), self._regularity, self._is_conditional)
        counted = any(_is_range(x) for x in walk(claim)) or any(isinstance(each, ForAll) for each, _ in given)
        indexing = {x for each in indices_in(claim) for x in each.free}
        for x in (x for x in claim.free if isinstance(x, n.Symbol) and x.is_scalar and "dimension" not in x.flags):
            if counted and ("integer" in x.flags or (x in indexing and x.name in ("T", "K", "N"))):
                translate.naturals[x] = replace(x, flags=x.flags | {"integer", "nonnegative"})
        plain = translate(claim)
        hypotheses: dict[n.Relation, Fact | None] = {}
        for each, fact in given:
            with suppress(Unsupported, InputError):
                hypotheses.setdefault(translate(each), fact)
        used = {x for each in (plain, *hypotheses) for x in each.free}
        constants = (self._regularity(applied(x)[0]).qualities.values() for x in walk(claim) if isinstance(x, Call))
        named = walk(claim, *(each for each, _ in given), *(x for each in constants for x in each if x is not None))
        named = walk(*named, *(x for x in used if isinstance(x, n.Symbol)))
        for atom in (x for x in named if isinstance(x, Term) and self._assume.may_be_positive(x)):
            if isinstance(atom, n.Symbol) and atom in indexing and not (counted or _is_counted(atom, claim)):
                continue
            if set(atom.free) <= {*claim.free, *used} and set((value := translate(atom)).free) <= used:
                hypotheses.setdefault(value > 0, None)
        hypotheses |= dict.fromkeys(self._least(list(translate.regular)))
        naturals = [x >= 0 for x in translate.naturals if "nonnegative" not in x.flags and _is_counted(x, claim)]
        granted = {
            condition: unknown
            for condition, unknown in translate.conditions.items()
            if not (isinstance(condition, Fixed) and isinstance(condition.arg, n.Symbol))
            or _is_averaged(condition.arg, claim, given)
        }
        return Goal(plain, hypotheses, (), tuple(naturals), _WORK if given else _WORK // 3, granted, translate.regular)

    def _is_conditional(self, label: str) -> bool:
        """Whether a mean is given the past or some variables. An event or another law has no tower rule."""
        # An iterate outside the total mean is more likely a slip than a constant.
        if any(isinstance(x, Call) and x.is_member and x.free and self._varies(x) for x in self.fixed):
            return False
        if found := _AT_A_STEP.fullmatch(label):
            return found[1] == SLOT or self._reading.scope.link.setting.notation.is_index(found[1])
        given = self._reading.means.get(label, (frozenset(), frozenset()))[1]
        values = {x.name for x in self.fixed if isinstance(x, n.Symbol)}
        return bool(_GIVEN.fullmatch(label)) and given.isdisjoint(values)

    def _varies(self, member: Call) -> bool:
        return any(isinstance(x, Call) and x.name == member.name and x not in self.fixed for x in walk(self._claim))

    def _known(self, given: Given) -> dict[Label, frozenset[Term]]:
        """What a fact shows outside a conditional mean is known to that mean."""
        known: dict[Label, frozenset[Term]] = {}
        for fact in (fact for _, fact in given if len(labels(fact.relation)) == 1):
            (label,) = labels(fact.relation)
            named = (
                x
                for x in self._assume.fixed(fact.relation)
                if isinstance(x, n.Symbol) or getattr(x, "is_member", False)
            )
            known[label] = known.get(label, frozenset()).union(named)
        return known

    def _calls_it_least(self, statement: Statement, function: str) -> bool:
        """As "x^* = argmin f(x)" and "let x^* be the minimiser of f" do."""
        if "min" in statement.typed:
            return f"{function}(" in statement.typed and "+" not in statement.typed
        beside = (x for x in self._reading.scope.about([function]) if x.setting.sentence is statement.setting.sentence)
        return bool(_LEAST.intersection(statement.setting.prose)) and any(x.typed == function for x in beside)

    def _is_least_value(self, star: n.Symbol) -> bool:
        """Whether f^* is called or defined the least value of f, and not on some set only."""
        own = (x for x in self._reading.scope.about([star.name.partition("^")[0]]) if spell(x.left) == star.name)
        said = [(x.typed, " ".join(x.setting.prose)) for x in own if x.role not in CHECKED]
        return any(_LEAST_VALUE.search(typed) or _CALLED_LEAST.search(words) for typed, words in said[:1])

    def _least(self, functions: list[Function]) -> Iterator[n.Relation]:
        """A point that the paper calls a minimiser may be taken to minimise the one function, as a condition.

        That is not so if the paper poses a problem with constraints.
        """
        for x in self._stars if len(functions) == 1 and "_" not in functions[0].name else ():
            f, scope = functions[0], self._reading.scope
            letters = self._reading.symbols.letters.get(x.name, frozenset())
            if problems.is_constrained(scope, f.name) or problems.is_in_a_part(scope, letters, x.name):
                continue
            own = (each for each in scope.about(letters) if spell(each.left) == x.name and each.role not in CHECKED)
            called = any(self._calls_it_least(each, f.name) for each in own)
            u = symbol("u", f.takes[0])
            if x.is_scalar and x.name.partition("^")[0] == f.name and self._is_least_value(x):
                yield ForAll((u,), x <= f(u))
            elif called and x.shape == f.takes[0]:
                convex = f.is_differentiable and ("convex" in f.flags or f.strongly_convex is not None)
                yield n.Compare("=", f.grad(x), n.Zeros(*x.shape)) if convex else ForAll((u,), f(x) <= f(u))


def _is_wanted(definition: n.Relation, present: set[n.Node]) -> bool:
    """Whether the link has its left side. If it is a recurrence, it has to lead to another member there."""
    if not isinstance(definition, n.Compare) or definition.lhs not in present:
        return False
    earlier = {part for part in walk(definition.rhs) if isinstance(part, Call) and part.name == _head(definition)}
    members = {(x.name, *(plus(each, 0) for each in x.args)) for x in present if isinstance(x, Call) and x.is_member}
    return not earlier or any((x.name, *(plus(each, 0) for each in x.args)) in members for x in earlier)


def _is_definition(fact: Fact) -> bool:
    return fact.instance or (len(fact.sources) > 0 and all(each.role == "definition" for each in fact.sources))


def _is_supposed(fact: Fact) -> bool:
    return any(each.role in SUPPOSED for each in fact.sources)


def _is_range(part: n.Node) -> bool:
    return isinstance(part, Over) and part.label == RANGE and part.kind in ("sum", "product")


def _head(relation: n.Relation) -> str:
    inner = relation.statement if isinstance(relation, ForAll) else relation
    return str(getattr(getattr(inner, "lhs", None), "name", ""))


def _names(node: n.Node) -> set[str]:
    indices = {x for each in indices_in(node) for x in each.free}
    named = (x for x in walk(node) if isinstance(x, n.Symbol | Call) and x not in indices and "integer" not in x.flags)
    return {applied(x)[0].name if isinstance(x, Call) else x.name for x in named}


def _is_counted(x: n.Symbol, node: n.Node) -> bool:
    """Whether it stands anywhere but in an index, where it goes without saying that it is a natural."""
    parts = node.args[node.indices_count :] if isinstance(node, Call) else node.children
    return node == x or any(_is_counted(x, part) for part in parts if x in part.free)


def _is_averaged(x: n.Symbol, claim: n.Relation, given: Given) -> bool:
    means = (part for part in walk(claim) if isinstance(part, Over) and is_mean(part))
    return any(_is_counted(x, each) for each in (*(mean.body for mean in means), *(each for each, _ in given)))
