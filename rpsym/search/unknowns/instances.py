"""Apply what holds for all values at the points and the members that a goal speaks of."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rpsym.kernel.certificate import Statement
from rpsym.kernel.conditions import conditions
from rpsym.kernel.rules import quantifiers, ranges, structure
from rpsym.search.matrices import rewriting
from rpsym.search.state import DEAD_END, FULL, QUICK, SOLVER, General, Search, calls
from rpsym.search.unknowns.parts import distinct, of_kind, offset, parts, stated
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Symbol, Term
from rpsym.terms.ranges import ForAll, Range, counter
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk

Choice = dict[Symbol, Term]
_MOST_INSTANCES = 12
_MOST_GUESSES = 6
_ROUNDS = 5
_HIGHEST_POWER = 4


def learn(search: Search, fact: ForAll) -> None:
    def specialise(search: Search, values: tuple[Term, ...]) -> bool:
        return search.apply(quantifiers.specialise, fact, values, effort=SOLVER)

    if all((each.variables, each.statement) != fact.fields for each in search.general):
        search.general.append(General(fact.variables, fact.statement, specialise))


def learn_step(search: Search, step: Statement) -> bool:
    """An earlier step holds at all the members and points at which its hypotheses do."""
    values = of_kind(Value, walk(step.claim))
    fixed = {x for hypothesis in step.hypotheses for x in hypothesis.free}
    counted = [x for value in values if value.is_member for x in value.point.free]
    points = [value.point for value in values if value.function.takes and value.point not in fixed]
    chosen = dict.fromkeys(x for x in (*counted, *points) if isinstance(x, Symbol) and not x.law)
    variables = tuple(x for x in chosen if x in step.claim.free)
    if not variables or step.conditions or isinstance(step.claim, ForAll):
        return False

    def specialise(search: Search, values: tuple[Term, ...]) -> bool:
        with search.trying(SOLVER):
            return search.theory.use_step(step, dict(zip(variables, values, strict=True)), lambda _: None)

    search.general.append(General(variables, step.claim, specialise))
    return True


def set_aside(search: Search) -> None:
    """A side proof has a goal of its own, and instances that were drawn for another would only crowd it."""
    drawn = {fact for fact in search.instances.values() if getattr(fact, "op", "=") != "="}
    search.scalar_facts = [fact for fact in search.scalar_facts if fact not in drawn]
    search.instances = {key: fact for key, fact in search.instances.items() if fact and fact not in drawn}
    search.met = {each for each in search.met if not isinstance(each, tuple)}


def explain(search: Search, term: Value | n.Ordinal | n.Unit) -> None:
    """What holds of a member, an index or a basis vector by its declaration."""
    if isinstance(term, Value):
        for fact in search.conclude(quantifiers.declared, term) if term.function.member.flags else ():
            search.learn(fact)
    elif isinstance(term, n.Ordinal):
        search.scalar_facts += search.conclude(quantifiers.positions, term.index)
        for k in range(2, _HIGHEST_POWER + 1):
            for equation in search.conclude(ranges.telescopes, (t := counter(term.index)) ** k, t, term.index):
                rewriting.adopt(search, equation)
    else:
        i = n.Index("i", term.dim, identity=0)
        if search.shows(length := Eq(n.Unit(i, term.dim).T @ n.Unit(i, term.dim), 1), QUICK):
            for equation in search.conclude(structure.instance, length, {i: term.position}):
                rewriting.orient(search, search.theory.equation(equation))


def at(search: Search, general: General, values: Sequence[Term]) -> bool:
    """Learn one instance. Says whether it is a new one."""
    with suppress(*DEAD_END):
        key = general.statement, *(search.theory.form(value).key for value in values)
        if key not in search.instances:
            search.instances[key] = None
            if general.specialise(search, tuple(values)):
                special = substitute(general.statement, dict(zip(general.variables, values, strict=True)))
                search.instances[key] = special
                for fact in (*conditions(special), special):
                    search.learn(fact)
                return True
    return False


def for_goal(search: Search, goal: n.Node) -> None:
    """Go on until the recurrences link all the members that the goal has."""
    if not search.general or isinstance(goal, ForAll):
        return
    own = parts(search, goal.arg if isinstance(goal, n.Property) else goal)
    thorough = search.effort == FULL and not isinstance(goal, n.Property)
    key = "instances", len(search.general), goal if thorough else frozenset(of_kind(Value, own))
    if key in search.met:
        return
    search.met.add(key)
    drawn = set(search.instances.values())
    given = parts(search, *(fact for fact in stated(search) if fact not in drawn)) if thorough else []
    targets = of_kind(Value, [*own, *given])
    span = [value.point for value in targets if value.is_member]
    guesses = [*own, *given] if thorough else []
    for _ in range(_ROUNDS):
        before = len(search.instances)
        for general in list(search.general):
            with suppress(*DEAD_END):
                for choice in itertools.islice(_choices(search, general, targets, guesses), _MOST_INSTANCES):
                    if _stays_within(search, general, choice, span):
                        at(search, general, [choice[x] for x in general.variables])
        new = [fact for fact in list(search.instances.values())[before:] if fact is not None]
        more = [value for value in of_kind(Value, parts(search, *new)) if value not in targets]
        # A point made from a point, such as z - grad f(z), would lead on for ever.
        more = [value for value in more if value.is_member or getattr(value.point, "is_member", False)]
        if not more:
            break
        targets += more


def patterns(general: General) -> list[Value]:
    """The values in the statement that move with its variables."""
    free = {*general.statement.free, *general.variables}
    return [
        value
        for value in of_kind(Value, walk(general.statement))
        if any(x in value.free for x in general.variables)
        and all(x in free or x not in value.free for x in _counters(general))
    ]


def _counters(general: General) -> list[Symbol]:
    return [whole.variable for whole in of_kind(Range, walk(general.statement))]


def _choices(search: Search, general: General, targets: list[Value], guesses: list[n.Node]) -> Iterator[Choice]:
    pairs = [
        (mine, theirs)
        for pattern in patterns(general)
        for target in targets
        if target.function == pattern.function
        for mine, theirs in zip(pattern.args, target.args, strict=True)
    ]
    own = [whole.high for whole in of_kind(Range, walk(general.statement)) if whole.high is not None]
    pairs += [(mine, whole.high) for mine in own for whole in of_kind(Range, guesses) if whole.high is not None]
    pairs = list(dict.fromkeys(pairs))

    def extended(choice: Choice) -> Iterator[Choice]:
        if not (left := [x for x in general.variables if x not in choice]):
            yield choice
            return
        for x in left:
            fitting = [(mine, theirs) for mine, theirs in pairs if [y for y in left if y in mine.free] == [x]]
            solved = (_solved(search, substitute(mine, choice), x, theirs) for mine, theirs in fitting)
            if values := [value for value in solved if value is not None]:
                break
        else:
            x, values = left[0], list(_guesses(left[0], guesses))
        for value in distinct(search, values):
            yield from extended({**choice, x: value})

    return extended({})


def _solved(search: Search, pattern: Term, x: Symbol, target: Term) -> Term | None:
    """The x at which c + x or c - x is the target."""
    if pattern == x:
        return target
    if pattern.shape == x.shape:
        with suppress(*DEAD_END):
            rest = substitute(pattern, {x: n.as_term(0, x.shape)})
            for value in (target - rest, rest - target):
                if search.same(substitute(pattern, {x: value}), target):
                    return search.tidied(value)
    return None


def _guesses(x: Symbol, nodes: list[n.Node]) -> Sequence[Term]:
    """For a variable that stands in no function: the symbols, members and norms' arguments of its shape."""
    if "integer" in x.flags:
        return [each for each in of_kind(Symbol, nodes) if "integer" in each.flags][:_MOST_GUESSES]
    named = [each for each in nodes if isinstance(each, Symbol | Value | n.Minimum) and not each.is_whole]
    inside = [call.arg for call in calls(nodes, "norm")]
    return [each for each in dict.fromkeys((*named, *inside)) if each.shape == x.shape][:_MOST_GUESSES]


def _stays_within(search: Search, general: General, choice: Choice, span: list[Term]) -> bool:
    """A recurrence is followed down to x[t], or to the earliest member that is spoken of, and no further up."""
    places = [substitute(value.point, choice) for value in patterns(general) if value.is_member]
    gaps = [offset(search, place, places[0]) for place in places]
    if None in gaps or len(set(gaps)) < 2:
        return True
    first, last = (places[gaps.index(end(gap or 0 for gap in gaps))] for end in (min, max))
    below, above = ([gap for each in span if (gap := offset(search, each, end)) is not None] for end in (first, last))
    starts_at_a_name = dict(search.value(first).terms).get((), 0) >= 0
    return max(above, default=-1) >= 0 and (starts_at_a_name or min(below) <= 0)
