"""Names and calls, and the definitions that give them a meaning.

A definition holds for every value of its parameters and its indices. It is written out in an exact reading, where a
comment gave it, and where it depends on a letter that varies. Otherwise it is offered as an equation.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rpsym.paper.claims import dependence, elementary, laws, slices
from rpsym.paper.claims.context import BadDefinition, Context, Inexact, Value
from rpsym.paper.claims.rivals import modelled
from rpsym.paper.claims.shapes import is_dimension
from rpsym.paper.claims.state import State
from rpsym.paper.facts.ranges import excludes
from rpsym.paper.facts.statement import CHECKED, Range, Statement
from rpsym.paper.infer.kinds import MATRIX, SCALAR, VECTOR, is_capital, key_of
from rpsym.paper.infer.labelling import is_bold
from rpsym.paper.syntax.notation import ACRONYMS
from rpsym.paper.syntax.pieces import inside, outside, spell
from rpsym.paper.syntax.tree import Name, Tree, names_in
from rpsym.paper.syntax.tree import inside as within
from rpsym.paper.tex.vocabulary import DEFINING, PROBABILITIES
from rpsym.terms import functions
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import COMPARING, SLOT, Call, filled
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

ANY_CALL = "?"
_DEEPEST = 30
_WORDED = r"_{\mathrm{"
_BESIDE = 8  # statements
_TIES = 3


@dataclass(frozen=True)
class Definition:
    """`indices` says what each index of the head is where it is used. `parameters` stand in its brackets."""

    statement: Statement
    head: Tree
    indices: dict[str, Tree]
    parameters: tuple[Tree, ...]


def find(
    reading: State,
    name: Name,
    form: str,
    context: Context,
    stated: bool = False,
    among: Sequence[Statement] | None = None,
) -> Definition | None:
    """The latest definition of a name, or with `form` of a function. With `stated`, any equation for it will do."""
    for statement in context.scope.headed(name.text) if among is None else among:
        formula = form != "" and statement.role in ("claim", "remark") and not statement.caveat and not reading.exact
        wanted = statement.role == "definition" or (
            (stated or formula) and statement.role != "aside" and statement.sign.text == "="
        )
        if statement.head is None or not wanted or statement.head.name.text != name.text:
            continue
        try:
            head = reading.evidence.head(statement)
        except InputError:
            continue
        own = head.parts[0] if head.kind == "call" else head
        forms = (head.text, ANY_CALL) if head.kind == "call" else ("",)
        if isinstance(own, Name) and own.template == name.template and form in forms:
            indices = _matched(own, name, statement)
            parameters = head.parts[1:] if head.kind == "call" else ()
            general = (
                statement.role == "definition"
                or stated
                or all(_is_parameter(reading, each, statement, context) for each in parameters)
            )
            if indices is not None and general:
                return Definition(statement, head, indices, parameters)
    return None


def _matched(head: Name, use: Name, statement: Statement) -> dict[str, Tree] | None:
    found: dict[str, Tree] = {}
    for pattern, index in zip(head.indices, use.indices, strict=False):
        (letter, offset), (base, shift) = _offset(pattern), _offset(index)
        setting = statement.setting
        counts = setting.declared.indices.__contains__ if setting.commented else setting.notation.is_index
        ends = {spell(piece.sup) for piece in inside(statement.right) if piece.is_sign(r"\sum", r"\prod")}
        general = isinstance(letter, Name) and (counts(letter.text) or letter.typed in ends)
        general &= statement.role == "definition"
        general &= use.typed not in setting.declared.names
        first = statement.ranges.get(letter.text if letter else "") or Range()
        if general and isinstance(letter, Name) and (base is not None or shift - offset >= first.start):
            number = Tree("number", str(abs(shift - offset)))
            moved = number if shift > offset else Tree("negative", "", (number,))
            value = number if base is None else base if shift == offset else Tree("add", "", (base, moved))
            if found.setdefault(letter.typed, value) != value:
                return None
        elif pattern != index:
            return None
    return found


def _offset(index: Tree) -> tuple[Tree | None, int]:
    """An index as something plus a whole number."""
    match index:
        case Tree("number", text) if text.isdecimal():
            return None, int(text[:9])
        case Tree("add", parts=(base, Tree("number", text))) if text.isdecimal():
            return base, int(text[:9])
        case Tree("add", parts=(base, Tree("negative", parts=(Tree("number", text),)))) if text.isdecimal():
            return base, -int(text[:9])
    return index, 0


def is_tied(reading: State, definition: Definition, context: Context, depth: int = _TIES) -> bool:
    """Whether the right side depends on a moving letter that the left side does not show."""
    try:
        body = reading.evidence.tree(definition.statement, definition.statement.right)
    except InputError:
        return bool(definition.statement.letters & context.moving)
    shown = {each.text for each in names_in(definition.head)[1:]} | {each.text for each in _bound_in(body)}
    used = [each for each in names_in(body) if each.text not in shown]
    if any(each.text in context.moving for each in used):
        return True
    inner = (find(reading, each, "", context, context.differentiating) for each in used if depth)
    return any(
        each and each.statement is not definition.statement and is_tied(reading, each, context, depth - 1)
        for each in inner
    )


def _bound_in(tree: Tree) -> Iterator[Tree]:
    if tree.kind == "big":
        yield from tree.parts[0].parts[0].parts
    for part in tree.parts[:1] if tree.kind in ("either", "first") else tree.parts:
        yield from _bound_in(part)


def _to_unfold(reading: State, name: Name, form: str, context: Context, declared: Term | None) -> Definition | None:
    if name.text in context.moving and not form:
        return None
    tie = find(reading, name, form, context, context.differentiating) if context.moving else None
    if tie and tie.statement not in context.unfolding and is_tied(reading, tie, context):
        return tie
    found = find(reading, name, form, context)
    if found is None or found.statement in context.unfolding:
        return None
    statement = found.statement
    if statement.setting.commented:
        return found
    recursive = name.text in {each.text for each in statement.right if each.kind == "name"} and name.indices
    if not reading.exact or recursive or is_dimension(declared) or (declared is not None and declared.randoms):
        return None
    return found if declared is None or (statement.setting.displayed and statement.sign.text in DEFINING) else None


def name(reading: State, tree: Name, context: Context) -> Term:
    symbols = reading.symbols
    declared = symbols.lookup(tree, context)
    if tree.typed in context.bound and declared is not None:
        return declared
    if (entry := dependence.entry_of_argument(reading, tree, context)) is not None:
        outer = {typed: x for typed, x in context.bound.items() if typed not in (tree.text, entry.text)}
        return name(reading, entry, replace(context, bound=outer, moving=context.moving - {tree.text, entry.text}))
    if found := _to_unfold(reading, tree, "", context, declared):
        return _tied(reading, found, tree, (), context)
    stated = list(symbols.stated(tree, tree.key))
    if context.differentiating and tree.text not in context.moving and any(x.quality == "function" for x in stated):
        declared = None
    if varying := dependence.said_to_vary(reading, tree, context):
        why = f"{tree.typed} is said to depend on {varying[0]}, which it does not show."
        if reading.exact or context.differentiating:
            raise Inexact(why)
        return _as_function(reading, symbols.member(tree, context), varying, why)
    if declared is not None:
        return laws.stated(reading, tree, declared, context)
    if context.differentiating and (found := find(reading, tree, ANY_CALL, context)):
        # Under a derivative, the name of a function alone stands for its value at its own parameters.
        return _written_out(reading, found, tree, [reading.term(each, context) for each in found.parameters], context)
    if context.differentiating and tree.text in ACRONYMS:
        raise Inexact(f"{tree.typed} may depend on the variable, which it does not show.")
    if any(each.quality == "operator" for each in stated):
        raise InputError(f"{tree.typed} is an operator, which may not be linear. Write its arguments in brackets.")
    if any(spell(each.right).startswith(r"\mathbb{C}") for each in stated):
        raise InputError(outside(f"the complex {tree.typed}"))
    if (value := slices.of_name(reading, tree, context)) is not None:
        return value
    if (
        tree.typed == r"\pi"
        and reading.labels.chosen.get(tree.key, SCALAR) == SCALAR
        and elementary.is_pi(reading.scope)
    ):
        return n.Pi()
    if reading.exact and (value := whole_vector(reading, tree, context)) is not None:
        return value
    if reading.exact and (value := symbols.entry(tree, context)) is not None:
        return value
    is_called = context.setting.notation.is_called(tree.key + "*" * dependence.is_limit(tree, context))
    is_function = is_called or any(each.quality == "function" for each in stated)
    if context.differentiating and tree.text not in context.moving and is_function:
        raise Inexact(f"{tree.typed} is a function whose arguments are not shown.")
    if (value := symbols.built_in(tree, context)) is not None:
        return value
    value = symbols.member(tree, context)
    # x_j may be an entry of a variable x, and x may hold a variable x_j. Two names with words below are apart.
    core = _core(tree.text, context.differentiating)
    others = {typed: x for typed, x in context.bound.items() if not (_WORDED in typed and _WORDED in tree.typed)}
    kin = {typed: x for typed, x in others.items() if _core(typed, context.differentiating) == core}
    related = [
        x
        for typed, x in kin.items()
        if isinstance(x, Term) and (symbols.kind(x) != symbols.kind(value) or dependence.may_overlap(typed, tree.typed))
    ]
    if related:
        return _as_function(reading, value, related, f"{tree.typed} may depend on {related[0]}.")
    reading.uses.setdefault(value, (tree, "", (), context))
    return laws.stated(reading, tree, value, context)


def _tied(reading: State, found: Definition, use: Name, arguments: Sequence[Term], context: Context) -> Term:
    """A definition, written out. Under a binder, one that cannot be read is some function of what varies."""
    try:
        return _written_out(reading, found, use, arguments, context)
    except BadDefinition as error:
        is_plain = not (context.differentiating or context.twins or context.unfolding)
        if reading.exact or not (context.moving and is_plain) or found.statement.setting.commented:
            raise
        value = reading.symbols.member(use, context)
        if arguments:
            value = Call(
                f"{SLOT}{found.head.text}", (value, *arguments), reading.symbols.shape(use.key + "(", use.typed)
            )
        varying = [x for _, x in sorted(context.bound.items()) if isinstance(x, Term) and x not in value.children]
        return _as_function(reading, value, varying, error.message) if varying else value


def _as_function(reading: State, value: Term, varying: Sequence[Term], why: str) -> Term:
    return reading.opaque(f"{SLOT}({','.join(SLOT * len(varying))})", [value, *varying], value.shape, why)


def _core(typed: str, caseless: bool) -> str:
    """The bare letter of a name, without its font and its scripts."""
    core = re.sub(r"\\(mathbf|boldsymbol|vec|mathrm)|[{}]", "", re.split("[_^]", typed)[0])
    return core.lower() if caseless else core


def call(reading: State, tree: Tree, context: Context) -> Term:
    head = tree.parts[0]
    assert isinstance(head, Name)
    arguments = [reading.term(part, context) for part in tree.parts[1:]]
    return called(reading, head, tree.text, arguments, context, tree.parts[1:])


def called(
    reading: State, head: Name, form: str, arguments: Sequence[Term], context: Context, typed: Sequence[Tree] = ()
) -> Term:
    if (found := _to_unfold(reading, head, form, context, None)) and _fits(reading, found, arguments, context):
        return _tied(reading, found, head, arguments, context)
    if f := context.setting.declared.functions.get(head.template):
        if len(arguments) != len(f.takes):
            raise InputError(f"{head.typed} is declared with {len(f.takes)} arguments. Declare it again.")
        pairs = zip(f.takes, arguments, strict=True)
        arguments = [reading.shapes.alike((n.Symbol("x", shape), x), "substitute between")[1] for shape, x in pairs]
        if reading.exact:
            reading.symbols.note_declared(f, head)
            which = [reading.symbols.count(each, context) for each in head.indices]
            return functions.Value(f, (*which, *map(reading.shapes.settled, arguments)))
    declared = reading.symbols.lookup(head, context)
    if declared is not None and len(arguments) == 1 and declared.shape[1] == arguments[0].shape[0] != 1:
        return reading.shapes.multiply([declared, arguments[0]])
    plain = find(reading, head, "", context)
    if plain and typed and all(isinstance(each, Name) and each.text in plain.statement.letters for each in typed):
        # J(w) is the defined J, with a reminder of what it depends on.
        return name(reading, head, context)
    if not find(reading, head, form, context) and (value := elementary.sigmoid(reading, head, arguments)) is not None:
        return value
    why = f"{head.typed} is a function without a definition."
    if reading.exact:
        raise Inexact(
            why
            if declared is None
            else f"{head.typed}(...) may be a product or a function. Drop the brackets, or define it."
        )
    key = key_of(Tree("call", form, (head, *typed)))
    shown = head.template + form
    shown = f"{{{shown}}}'" if head.text in context.twins else shown
    shape, flags = reading.symbols.flags(head, key, shown)
    if f:
        shape, reading.symbols.how[shown] = f.dims, "declared"
    elif len(head.text) > 1 and head.text.startswith(r"\mathrm") and shape != n.SCALAR:
        shape = reading.symbols.shape(key, repr((shown, [each.shape for each in arguments])))
    elif not head.text.startswith(r"\mathrm") and not head.subs:
        for first, argument in zip(reading.arguments.setdefault(shown, arguments), arguments, strict=True):
            if isinstance(argument, n.Ones | n.Eye) or isinstance(first, n.Ones | n.Eye):
                reading.shapes.unify(zip(first.shape, argument.shape, strict=True))
    flags |= {"nonnegative"} if head.text in (*PROBABILITIES, r"\binom") or COMPARING.search(form) else set()
    indices = [reading.symbols.number(index, context) for index in head.indices][: head.template.count(SLOT)]
    reading.obstacles[why] = None
    value = reading.shapes.settled(Call(shown, (*indices, *arguments), shape, flags, len(indices)))
    reading.uses.setdefault(value, (head, form, tuple(arguments), context))
    if len(arguments) == 1 and reading.symbols.kind(value) == VECTOR == reading.symbols.kind(arguments[0]):
        _note_linear(reading, head, arguments[0], value, context)
    return value


def _note_linear(reading: State, head: Name, argument: Term, value: Term, context: Context) -> None:
    """A bold capital that the link also multiplies with as a matrix is linear, so A(x) is A x."""
    link = reading.scope.link
    if not (is_bold(head.text) and is_capital(head.text)) or reading.labels.chosen.get(head.key) != MATRIX:
        return
    with suppress(InputError):
        parts = (part for side in (link.left, link.right) for part in within(reading.evidence.tree(link, side)))
        if any(part.kind == "product" and not part.text and head in part.parts[:-1] for part in parts):
            product = reading.shapes.multiply([name(reading, head, context), argument])
            reading.note(reading.shapes.relate("=", value, product))


def _fits(reading: State, found: Definition, arguments: Sequence[Term], context: Context) -> bool:
    """Whether each argument is the value at which the function is defined, or takes the place of a free letter."""
    statement = found.statement
    for parameter, argument in zip(found.parameters, arguments, strict=True):
        if not _is_parameter(reading, parameter, statement, context) and reading.term(parameter, context) != argument:
            return False
        if isinstance(parameter, Name) and (value := constant(argument)) is not None:
            own = reading.scope.facts.beside(statement, _BESIDE, statement.setting.sentence)
            if any(excludes(each, parameter.typed, value) for each in own if each.role == "condition"):
                return False
    return True


def _is_parameter(reading: State, parameter: Tree, statement: Statement, context: Context) -> bool:
    if not isinstance(parameter, Name) or statement.role not in ("definition", "claim", "remark"):
        return False
    if statement.role == "definition" and (statement.setting.commented or statement.sign.text in DEFINING):
        return True
    # The x' beside an x is a second point.
    is_second = parameter.mark == r"\prime" and sum(piece.text == parameter.text for piece in statement.left) == 2
    plain = (
        (is_second or not parameter.mark) and not parameter.text.startswith((r"\hat", r"\bar")) and not parameter.parts
    )
    return plain and any(piece.text == parameter.text for piece in inside(statement.right))


def _written_out(reading: State, found: Definition, use: Name, arguments: Sequence[Term], context: Context) -> Term:
    statement = found.statement
    if statement.unread or len(context.unfolding) > _DEEPEST:
        why = statement.unread or "it is nested too deeply."
        raise BadDefinition(f"the definition of {use.typed} at line {statement.place.line} cannot be used: {why}")
    inner = reading.under(statement, context)
    bound: dict[str, Value] = {}
    changes: dict[n.Symbol | n.Index, object] = {}
    for letter, index in found.indices.items():
        own = statement.setting.declared.names.get(letter)
        if reading.exact and isinstance(own, n.Index) and reading.symbols.is_position(index, context):
            changes[own], bound[letter] = reading.symbols.position(index, own.dim, context), own
        elif reading.exact and isinstance(index, Name) and index.typed in context.bound:
            bound[letter] = context.bound[index.typed]
        else:
            bound[letter] = reading.symbols.number(index, context)
    moving = set()
    for parameter, argument in zip(found.parameters, arguments, strict=True):
        if not (isinstance(parameter, Name) and _is_parameter(reading, parameter, statement, context)):
            continue
        own = statement.setting.declared.names.get(parameter.typed)
        if isinstance(own, n.Symbol) and not is_dimension(own):
            bound[parameter.typed] = own
            changes[own] = reading.shapes.alike((own, argument), "substitute between")[1]
        else:
            bound[parameter.typed] = argument
        moving.add(parameter.text)
    inner = inner.binding(bound, frozenset(moving))
    try:
        # Where the definition is used with its own letters, and none of them varies, it reads as it is typed.
        letters = frozenset((*found.indices, *moving, *context.moving))
        same = not context.moving and all(str(value) == name for name, value in bound.items())
        tree = reading.evidence.tree(
            statement,
            statement.right,
            frozenset() if same and not changes and letters.isdisjoint(context.bound) else letters,
        )
        reading.prepare(tree if found.parameters or statement.setting.commented else use, "=", tree, inner)
        body = reading.term(tree, inner)
    except BadDefinition:
        raise
    except InputError as error:
        cause = f"the definition of {use.typed} at line {statement.place.line} cannot be read: {error.message}"
        raise BadDefinition(cause) from None
    reading.unfolded[statement] = None
    reading.doubts |= {statement.doubt: None} if statement.doubt and statement.is_worded else {}
    changes = {old: new for old, new in changes.items() if old != new}
    for old, new in changes.items():
        _check_substitution(body, old, new, use)
    value = substitute(body, changes)
    for parameter, argument in zip(found.parameters, arguments, strict=True):
        is_entered = (parameter.text, argument) in reading.entered
        is_lost = dependence.is_lost(parameter, *map(reading.shapes.settled, (argument, value)))
        if is_lost and not (is_entered or statement.setting.commented):
            raise BadDefinition(f"the definition of {use.typed} at line {statement.place.line} hides a parameter.")
    shown = use.typed + (filled(found.head.text, [str(each) for each in arguments]) if found.parameters else "")
    hidden = value.indices or statement.role in CHECKED or not (reading.exact or statement.setting.commented)
    return value if hidden else n.Defined(shown, value, shown)


def _check_substitution(body: Term, old: n.Symbol | n.Index, new: object, use: Name) -> None:
    if not (isinstance(old, n.Symbol) and isinstance(new, Term)):
        return
    averaged = (part for part in walk(body) if isinstance(part, n.Expect | n.Variance))
    if (new.randoms or old.law) and any(old in part.body.free for part in averaged):
        raise InputError(
            f"the expectation in {use.typed} may or may not cover a random argument. Write it out in full."
        )
    if data := modelled(body, old):
        raise InputError(
            f"{data[0]} depends on {old}, so in {use.typed} it may change or be fixed data. "
            "Define the function with another letter for its parameter, or write the value out."
        )


def instance(reading: State, value: Term, among: Sequence[Statement] | None = None) -> tuple[Statement, Term] | None:
    """What the paper defines a symbol or an opaque call to be, by the statements in force or `among` these."""
    use, form, arguments, context = reading.uses[value]
    with suppress(InputError):
        found = find(reading, use, form, context, among=among)
        if found and _fits(reading, found, arguments, context):
            body = _written_out(
                reading, found, use, arguments, replace(context, differentiating=False, moving=frozenset())
            )
            return found.statement, reading.shapes.alike((value, body), "compare")[1]
    return None


def whole_vector(reading: State, tree: Name, context: Context) -> Term | None:
    """The vector u, where a comment defines u_i."""
    for index in context.setting.declared.indices if not tree.parts else ():
        own = context.setting.declared.names[index]
        member = replace(tree, parts=(Name("name", index, typed=index),), subs=1, typed=f"{tree.text}_{index}")
        if member.typed in context.setting.declared.spelled and isinstance(own, n.Index):
            entry = name(reading, member, context.binding({index: own}))
            return n.Defined(tree.typed, n.Entries(entry, (own,)), tree.typed) if entry.is_scalar else None
    return None
