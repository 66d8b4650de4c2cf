"""The mean of a product splits if its factors are called independent, and members that are called i.i.d. are alike."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations

from rpsym.links.appeals import ALIKE, INDEPENDENT, STATIONARY, appeals
from rpsym.links.degrees import degree
from rpsym.links.linear import factors
from rpsym.links.means import atoms, is_mean, put
from rpsym.links.premises import Fact
from rpsym.links.ranges import parted
from rpsym.links.recurrences import indices_in
from rpsym.paper.claims.laws import says_random
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import naming, strays
from rpsym.paper.facts.statement import Statement, letters_of
from rpsym.paper.syntax.pieces import spell
from rpsym.paper.syntax.standard import bare_letter
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import RANGE, SLOT, TOTAL, Call, Fixed, Granted, Over, hides
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

APART = "is independent of the other members"
OF_ONE_LAW = "has the law of the other members"
_MOST = 6
_FITTED = re.compile(r"\\(wide)?(hat|tilde|bar)")
_DEPENDENT = re.compile(r"\b(walk|motion|chain|partial sums?|cumulative|fixed|weights?|weakly)\b")
_INDICES = (*"ijklmnst", r"\ell")


def _means(link: n.Relation) -> list[Over]:
    return [part for part in walk(link) if isinstance(part, Over) and is_mean(part)]


def products(reading: Reading, link: n.Relation) -> Iterator[Fact]:
    """A sentence calls only some pairs independent, and not always for good, so these facts are borrowed."""
    means = [each for each in _means(link) if "|" not in each.label]
    stated = [pair for pair in reading.scope.facts.independent if all(map(reading.scope.holds, pair))] if means else []
    stated = [pair for pair in stated if not strays.is_of_other_case(reading.scope, pair[0])]
    pairs = {frozenset(spell(each.left) for each in pair): pair[0] for pair in stated}

    is_appealed = appeals(reading.scope, INDEPENDENT)

    def letters(term: Term) -> set[str]:
        named = (x for each in atoms(term) for x in _outside_indices(each) if isinstance(x, n.Symbol | Call))
        return {letter for x in named for letter in reading.symbols.letters.get(x.name, ())}

    def names(term: Term) -> set[str]:
        """As they are typed, since x_t may be independent of what x_{t+1} is not."""
        members = {x for x in atoms(term) if isinstance(x, Call) and x.is_member}
        rest = (letters(x) for x in atoms(term) if x not in members)
        return {re.sub(r"_\{(\w)\}", r"_\1", str(x).replace(" ", "")) for x in members}.union(*rest)

    def grounds(a: Term, b: Term) -> tuple[Statement, ...]:
        needed = [frozenset((x, y)) for x in names(a) for y in names(b)]
        found = [pairs[each] for each in needed if each in pairs]
        # Independence of each of two things is not independence of both together.
        joint = len(found) == len(needed) and len({each.setting.sentence for each in found}) == 1
        # x_i and x_j are one variable where i = j.
        numbered = all(constant(each) is not None for x in (a, b) for each in indices_in(x))
        apart = names(a).isdisjoint(names(b)) and (numbered or letters(a).isdisjoint(letters(b)))
        return tuple(found) if joint and apart else ()

    for mean in means[:_MOST]:
        for whole, a, b in _splits(mean, letters):
            found = grounds(a, b)
            is_apart = is_appealed and not found and _may_be_apart(reading, letters(a), letters(b), whole)
            if found or is_apart:
                needs: tuple[n.Relation, ...] = (Granted(a, f"is independent of {SLOT}", (b,)),) * is_apart
                split = n.Mul if a.is_scalar or b.is_scalar else n.MatMul
                parts = split(replace(mean, body=a), replace(mean, body=b))
                yield Fact(n.Compare("=", replace(mean, body=whole), parts), found, True, borrowed=True, needs=needs)
        members = {x for x in walk(mean.body) if isinstance(x, Call) and x.is_member}
        family = [a for a, b in stated if a is b and len(members) == 1 and letters(*members) == {a.left[0].text}]
        others = (x for x in mean.body.free if isinstance(x, n.Symbol))
        needs = granted(reading, members, APART) if is_appealed and not family else ()
        if (family or needs) and all(_is_constant(reading, x) for x in others):
            yield from _of_a_family(mean, family[:1], needs)
        yield from _of_a_sum(reading, mean, link, [a for a, b in stated if a is b])


def granted(reading: Reading, members: Collection[Call], text: str) -> tuple[n.Relation, ...]:
    """The condition for an appeal, if the members are of one family that the paper gives no formula."""
    letters = {letter for x in members for letter in reading.symbols.letters.get(x.name, ())}
    is_apt = len({x.name for x in members}) == 1 and not any(map(reading.scope.headed, letters))
    about = reading.scope.about(letters)
    is_apt &= not any(x.sign.text == r"\sim" and "_" in spell(x.right) for x in about)
    is_apt &= not any(map(_DEPENDENT.search, naming.texts_on(reading.scope, frozenset(letters))))
    first = min(members, key=str, default=None)
    return (Granted(first, text),) if first is not None and is_apt and not re.search(r"\^|hat|bar", first.name) else ()


def _may_be_apart(reading: Reading, own: set[str], other: set[str], product: Term) -> bool:
    """Whether no letter of one factor is in the other, or is defined from a letter that is in the other."""

    def behind(letters: set[str]) -> set[str]:
        formulas = (x for letter in letters for x in reading.scope.headed(letter))
        return {bare_letter(x) for x in letters.union(*(x.letters for x in formulas))}

    return bool(own and other) and behind(own).isdisjoint(behind(other)) and not any(map(is_mean, walk(product)))


def alike(reading: Reading, mean: Over) -> Iterator[Fact]:
    """A mean of the members with one index is that of the first ones, if one sentence calls them all i.i.d."""
    indices, members = set(indices_in(mean)), [x for x in walk(mean.body) if isinstance(x, Call) and x.indices_count]
    terms = parted(indices.pop())[0] if len(indices) == 1 and mean.label == TOTAL else []
    if len(terms) != 1 or not isinstance(i := terms[0], n.Symbol) or i not in mean.free or i.name not in _INDICES:
        return
    first = substitute(mean, {i: n.as_term(1 - parted(min(indices_in(mean), key=str))[1])})
    others = (x for x in _outside_indices(mean.body) if isinstance(x, n.Symbol))
    is_plain = all(x.is_member for x in members) and not hides(mean, i.name)
    if is_plain and all(x != i and _is_constant(reading, x) for x in others):
        letters = frozenset(letter for x in members for letter in reading.symbols.letters.get(x.name, ()))
        is_appealed = appeals(reading.scope, ALIKE) or appeals(reading.scope, STATIONARY)
        if source := naming.called_alike(reading.scope, letters):
            yield Fact(n.Compare("=", mean, first), (source,), True, borrowed=True)
        elif is_appealed and (needs := granted(reading, members, OF_ONE_LAW)):
            yield Fact(n.Compare("=", mean, first), (), True, borrowed=True, needs=needs)


def _outside_indices(node: n.Node) -> Iterator[n.Node]:
    yield node
    for child in (
        node.args[node.indices_count :]
        if isinstance(node, Call)
        else ()
        if isinstance(node, n.Symbol)
        else node.children
    ):
        yield from _outside_indices(child)


def _is_constant(reading: Reading, x: n.Symbol) -> bool:
    """A plain letter that no sentence calls random or a stopping time, and that is defined from no member."""
    about = reading.scope.about([x.name])
    words = (word for each in about if each.role == "mention" for word in each.setting.prose)
    random = any(says_random(each, x.name) for each in about) or "stopping" in words
    random |= any(each.head and each.head.name.text == x.name and "_" in spell(each.right) for each in about)
    return not (random or "{" in x.name)


def _splits(mean: Over, letters: Callable[[Term], set[str]]) -> Iterator[tuple[Term, Term, Term]]:
    """Products that the mean may hold once it is multiplied out, each with its two factors."""
    if isinstance(mean.body, n.MatMul):
        yield mean.body, mean.body.left, mean.body.right
    if mean.body.is_scalar:
        powers = [x if power == 1 else x**power for x, power in factors(mean.body, 1)]
        for letter in sorted(letters(mean.body)):
            own, rest = ([x for x in powers if (letter in letters(x)) == wanted] for wanted in (True, False))
            if own and rest:
                yield mean.body, reduce(n.Mul, own), reduce(n.Mul, rest)
    for a, b in combinations(list(dict.fromkeys(atoms(mean.body)))[:_MOST], 2):
        if a.shape[1] == b.shape[1] == 1:
            yield (a * b, a, b) if a.is_scalar or b.is_scalar else (a @ b.T, a, b.T)


def _of_a_family(mean: Over, sources: Sequence[Statement], needs: tuple[n.Relation, ...]) -> Iterator[Fact]:
    """The mean of a product over the members of an independent family."""
    body = mean.body
    if isinstance(body, n.Apply) and body.function == "exp":
        sums = [x for x, power in factors(body.arg, 1) if isinstance(x, Over) and x.kind == "sum" and power == 1]
        if len(sums) == 1 and set(sums[0].variables).isdisjoint(body.free):
            body = replace(sums[0], kind="product", body=n.Apply("exp", put(body.arg, sums[0], sums[0].body)))
    if isinstance(body, Over) and body.kind == "product" and body.label == RANGE:
        split = replace(body, body=replace(mean, body=body.body))
        yield Fact(n.Compare("=", mean, split), tuple(sources), True, borrowed=True, needs=needs)


def _of_a_sum(reading: Reading, mean: Over, link: n.Relation, families: Sequence[Statement]) -> Iterator[Fact]:
    """The mean of a quadratic in a sum of independent terms has no cross terms, once each is centred."""
    sums = [x for x in dict.fromkeys(_outside_means(mean.body)) if isinstance(x, Over) and x.label == RANGE]
    if len(sums) != 1 or sums[0].kind != "sum" or hides(sums[0].body, sums[0].variables[0].name):
        return
    total, y = sums[0], symbol("y", sums[0].shape)
    body, shown = put(mean.body, total, y), set(atoms(link, into_means=False))
    shown |= {x for each in _outside_means(link) if isinstance(each, Over) for x in atoms(each, into_means=False)}
    varying = [x for x in atoms(total, into_means=False) if not is_mean(x)]
    members = [x for each in varying if each not in shown for x in walk(each) if isinstance(x, Call) and x.is_member]
    letters = frozenset(letter for x in members for letter in reading.symbols.letters.get(x.name, ()))
    source = next((x for x in families if letters == {x.left[0].text} and _is_whole(reading, x, total)), None)
    source = source or (naming.called_alike(reading.scope, letters) if letters else None)
    fixed = [x for x in (*atoms(body, into_means=False), *varying) if x != y and not is_mean(x)]
    fixed = [x for x in dict.fromkeys(fixed) if x in shown or set(members).isdisjoint(walk(x))]
    named = [x for each in (body, total) for x in _outside_indices(each) if isinstance(x, n.Symbol | Call)]
    is_plain = all(x.args == total.variables and "^" not in x.name for x in members)
    is_plain &= not any(_FITTED.match(x.name) or _is_defined_from(reading, x, letters) for x in named)
    is_plain &= all(_is_constant(reading, x) for x in named if isinstance(x, n.Symbol) and x != y)
    is_plain &= all(x in shown or isinstance(x, n.Symbol) for x in fixed) and all(
        x.label == mean.label for x in walk(mean.body) if isinstance(x, Over) and is_mean(x)
    )
    is_appealed = source is None and appeals(reading.scope, INDEPENDENT)
    needs = granted(reading, members, APART) if is_appealed else ()
    if not (source or needs) or not is_plain or degree(body, y) != 2:
        return

    def at(point: Term) -> Term:
        value: Term = substitute(body, {y: point})
        return value

    centre = replace(mean, body=total.body)
    noise = total.body - centre
    square = (at(noise) + at(-noise)) / 2 - at(n.as_term(0, y.shape))
    spread: Term = replace(total, body=replace(mean, body=square))
    if y.is_scalar:
        weight = (at(n.as_term(1)) + at(n.as_term(-1))) / 2 - at(n.as_term(0))
        spread = weight * replace(total, body=replace(mean, body=noise * noise))
    value = replace(mean, body=at(replace(total, body=centre))) + spread
    sources = (source,) if source else ()
    yield Fact(n.Compare("=", mean, value), sources, True, borrowed=True, needs=(*needs, *map(Fixed, fixed)))


def _is_whole(reading: Reading, family: Statement, total: Over) -> bool:
    """Whether the family is still what the paper last called it, and the sum ends where its list does."""
    last = naming.last_word(reading.scope, family.left[0].text)
    is_listed = not family.left[1:] or spell(family.left[-1].sub) == str(total.limits[1])
    return is_listed and last is not None and last.setting.sentence is family.setting.sentence


def _is_defined_from(reading: Reading, named: n.Symbol | Call, letters: frozenset[str]) -> bool:
    own = (x for letter in reading.symbols.letters.get(named.name, ()) for x in reading.scope.headed(letter))
    return any(x.role == "definition" and letters & letters_of(x.right) for x in own)


def _outside_means(node: n.Node) -> Iterator[n.Node]:
    """Up to the first operators."""
    if not is_mean(node):
        yield node
        for child in () if isinstance(node, n.Symbol | Call | Over) else node.children:
            yield from _outside_means(child)
