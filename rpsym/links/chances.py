"""The laws of probability for p(a | b): it is a quotient of joint densities, and a variable can be summed out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

from rpsym.links.linear import evaluated, factors
from rpsym.links.means import text_of
from rpsym.links.probabilities import Item, Probability, probability
from rpsym.paper.facts import naming
from rpsym.paper.facts.laws import IMPROPER, OF_LAWS, may_be_law
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Statement
from rpsym.paper.facts.words import word_set
from rpsym.paper.syntax.standard import is_over_all, named_space
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, Call, Granted, Over, hides, is_chance
from rpsym.terms.traversal import walk

_OF_PROPOSALS = word_set("proposal proposals kernel metropolis moves")
_OF_MOVES = word_set("transition transitions markov")
_OF_LEAKS = word_set("substochastic subprobability killed rate rates intensity generator")
_OF_FUNCTIONS = IMPROPER | OF_LAWS | _OF_PROPOSALS | _OF_MOVES | word_set("function functions normalising normalizing")
_OF_DATA = word_set("data true empirical")
_NOT_COUNTED = word_set("continuous infinite")
_SPAN = re.compile(r"(.*)_\{(\d):([a-zA-Z])([+-]\d)?\}")
_OF_A_DENSITY = re.compile(r"\bkernel of (an?|the) (\w+ ){1,2}(density|distribution)")
_ONE = n.as_term(1)
Histories = dict[Item, tuple[Item, ...]]


class Chances:
    """`more` are formulas that the link may be turned into."""

    def __init__(self, link: n.Relation, scope: Scope, more: Sequence[n.Relation] = ()) -> None:
        self._link = link
        calls = [part for part in walk(link, *more) if isinstance(part, Call) and _parted(part)]
        # Only a bar shows a pi to be a law, as it does in a policy or a posterior.
        is_law = any(call.name.startswith(r"\pi") and r"\mid" in call.name for call in calls)
        self._calls = calls = [call for call in calls if is_law or not call.name.startswith(r"\pi")]
        self._scope, self._histories = scope, _histories(calls)
        self._hold = bool(calls) and not _has_twins(calls, link) and _are_laws(calls, link, scope)

    def laws(self) -> Iterator[n.Compare]:
        """A link with no bar gets no quotients, since its p(x, y) may be a kernel, whose arguments have an order."""
        barred = {_head(call) for call in self._calls if r"\mid" in call.name and self._hold}
        for call in (call for call in self._calls if _head(call) in barred):
            if (joint := product_of(_joints(call, self._histories))) != call:
                yield n.Compare("=", call, joint)

    def priors(self) -> Iterator[tuple[Term, Term, n.Relation]]:
        """A p(z) beside p_a(x | z) may be the marginal of p_a. Each comes with that, and with this as a condition."""
        found = [x for x in map(_parted, self._calls) if x] if self._hold else []
        for prior in (x for x in found if x.head == "p" and not (x.given or x.parameters.terms)):
            models = [x for x in found if x.head.startswith("p_") and set(x.given) == set(prior.own)]
            is_alone = not naming.is_called(self._scope, frozenset("p"), _OF_DATA) and not any(
                x.head == "p" and x.call != prior.call for x in found
            )
            if models and is_alone and len({(x.head, x.call.args[: x.call.indices_count]) for x in models}) == 1:
                marginal = _joint(models[0], prior.own)
                if marginal not in self._calls:
                    yield prior.call, marginal, Granted(prior.call, f"is {SLOT}", (marginal,))

    def summed_out(self, over: Over) -> Term | None:
        if not _is_over_all(over) or naming.may_be_part(self._scope, named_space(over.label)):
            return None
        if not self._hold:
            return evaluated(over, self._mass) if any(r"\mid" in call.name for call in self._calls) else None
        heads = set(map(_head, self._calls))
        if any(isinstance(x, Call) and _parted(x) and _head(x) not in heads for x in walk(over)):
            return None
        value = partial(_summed_out, histories=self._histories)
        return evaluated(over, value) if (whole := value(over)) is None else whole

    def _mass(self, total: Over) -> Term | None:
        """A kernel has no joint law, but still adds up to 1."""
        found = _parted(total.body)
        if not (found and found.given and total.body in self._calls):
            return None
        letter = found.head.partition("_")[0]
        is_law = may_be_law(letter, self._scope.about([letter])) and not naming.is_called(
            self._scope, frozenset([letter]), _OF_LEAKS
        )
        is_law &= not any(x in y.free for x in total.variables for item in found.given for y in item.terms)
        return _ONE if is_law and _summed_out(replace(total, body=found.of(found.own)), {}) == _ONE else None


def _are_laws(calls: Sequence[Call], link: n.Relation, scope: Scope) -> bool:
    """The paper has to speak of chance, and to call these letters nothing else. A kernel has no joint law either."""
    letters = {"p", "q", "P", r"\pi"} & {_head(call).partition("_")[0] for call in calls}
    about = scope.about(letters)
    about += tuple(x for letter in sorted(letters) for x in naming.called_otherwise(scope, letter) if x not in about)
    # Beside a p(a | b), a plain p that is called a number or a point is another name.
    if any(r"\mid" in call.name for call in calls):
        about = tuple(x for x in about if not _is_plain_name(x))
    theirs = (each.setting.sentence for each in about if each.role in ("mention", "aside", "definition"))
    # The kernel of a density is that density up to a factor.
    texts = (_OF_A_DENSITY.sub("", " ".join(each.words)) for each in (*scope.sentences, *theirs) if each)
    near = {word for text in texts for word in text.split()}
    has_target = any(isinstance(part, Call) and part.name.startswith(r"\pi(") for part in walk(link))
    # A joint density is no kernel, and shows that those beside it are of one law.
    has_joint = any((found := _parted(call)) is not None and found.own[1:] and found.given for call in calls)
    if (
        near & _OF_PROPOSALS
        or (near & _OF_MOVES and not has_joint)
        or ("q" in letters and (has_target or scope.facts.says(["metropolis"])))
    ):
        return False
    values = frozenset(x.name for call in calls if "=" in call.name for x in call.free)
    if values and naming.is_called(scope, values, _NOT_COUNTED):
        return False
    is_shown = any(r"\mid" in call.name or is_chance(call) for call in calls) or scope.facts.says(OF_LAWS)
    return is_shown and all(may_be_law(letter, about) for letter in letters)


def _is_plain_name(statement: Statement) -> bool:
    is_bare = len(statement.left) == 1 and statement.left[0].text in ("p", "q") and statement.role != "aside"
    return is_bare and _OF_FUNCTIONS.isdisjoint(statement.setting.prose) and r"\frac{\mathrm{d}" not in statement.typed


def _head(call: Call) -> str:
    return call.name.partition("(")[0]


def _parted(term: n.Node) -> Probability | None:
    """If its variables are names, and all differ."""
    found = probability(term)
    named = found and all(each.terms[1:] or isinstance(each.terms[0], n.Symbol | Call) for each in found.items)
    return found if found and named and len(set(found.items)) == len(found.items) else None


def _has_twins(calls: Sequence[Call], link: n.Relation) -> bool:
    """Two values of one variable, as in q(x' | x), have no joint density that the notation could mean.

    A variable that is primed only to be summed out is no second value, unless the first stands beside it.
    """
    bound = {x for part in walk(link) for x in part.bound}
    for found in filter(None, map(_parted, calls)):
        variables = [each.terms[0] for each in found.items]
        for x in (x for x in variables if re.search(r"prime|\*|star", str(x))):
            if x not in bound or any(y != x and str(x).startswith(str(y).partition("^")[0]) for y in variables):
                return True
    return False


def _histories(calls: Sequence[Call]) -> Histories:
    """Each x_{1:t} of which the link also has x_{1:t-1} and x_t."""
    items = {x.text: x for found in filter(None, map(_parted, calls)) for x in found.items}
    found: Histories = {}
    for text, item in items.items():
        if span := _SPAN.fullmatch(text):
            name, first, last, shift = span[1], span[2], span[3], int(span[4] or 0)
            before, end = (last + (f"{k:+}" if k else "") for k in (shift - 1, shift))
            parts = [items.get(text_of(each)) for each in (f"{name}_{{{first}:{before}}}", f"{name}_{{{end}}}")]
            found |= {item: tuple(filter(None, parts))} if all(parts) else {}
    return found


def _split(items: Iterable[Item], histories: Histories) -> list[Item]:
    return [y for x in items for y in (_split(histories[x], histories) if x in histories else [x])]


def _joint(like: Probability, items: Iterable[Item]) -> Term:
    return like.of(sorted(items, key=lambda each: (str(each.terms[0]), each.text)))


def _joints(term: Term, histories: Histories) -> Counter[Term]:
    """The factors of a product with their powers, once each density is a quotient of joint ones."""
    powers: Counter[Term] = Counter()
    for factor, power in factors(term, 1):
        if found := _parted(factor):
            for items, own in ((found.items, power), (found.given, -power)):
                powers.update({_joint(found, set(_split(items, histories))): own} if items else {})
        else:
            powers[factor] += power
    return powers


def product_of(powers: Counter[Term]) -> Term:
    above, below = ([x for x, power in powers.items() for _ in range(sign * power)] for sign in (1, -1))
    return reduce(n.Div, below, reduce(n.Mul, above) if above else _ONE)


def _is_over_all(over: Over) -> bool:
    """A sum with limits may leave out some values."""
    return (
        over.kind in ("sum", "integral")
        and over.is_scalar
        and is_over_all(over.label, [x.name for x in over.variables])
    )


def _summed_out(over: Over, histories: Histories) -> Term | None:
    powers, own = _joints(over.body, histories), set(over.variables)
    moving = [x for x, power in powers.items() if power and not own.isdisjoint(x.free)]
    if len(moving) != 1 or powers[moving[0]] != 1 or (joint := _parted(moving[0])) is None:
        return None
    # A letter runs over the values of a variable by standing for it, or in an event such as Y = y.
    forms = (SLOT, f"{SLOT}= {SLOT}")[: 1 + (over.kind == "sum" or joint.head[0] in "pq")]
    summed = [x for x in joint.items if x.terms[-1] in own and x.form in forms]
    rest = [x for x in joint.items if x not in summed]
    others = [x for each in (*rest, joint.parameters) for x in each.terms] + [
        x for each in summed for x in each.terms[:-1]
    ]
    others += joint.call.args[: joint.call.indices_count]
    if sorted(map(str, own)) != sorted(str(x.terms[-1]) for x in summed) or any(
        not own.isdisjoint(x.free) for x in others
    ):
        return None
    if any(hides(joint.call, x.name) for x in own):
        return None
    del powers[joint.call]
    powers.update([_joint(joint, rest)] if rest else [])
    return product_of(powers)
