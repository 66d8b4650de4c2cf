"""Formulas as plain text, in the notation of a script."""

from rpsym.terms import nodes as n
from rpsym.terms import sizes
from rpsym.terms.functions import VALUE, Function, Value
from rpsym.terms.layouts import Kron, Selector
from rpsym.terms.notation import Notation, slopes_in
from rpsym.terms.opaque import Call, Fixed, Moments, Over, as_slope, filled, heading
from rpsym.terms.probability import Conditional, Covariance, Independent
from rpsym.terms.ranges import ForAll, Range

_SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(5)
_RELATIONS = {"=": "{} = {}", "loewner": "Loewner({}, {})"}


def text(node: n.Node) -> str:
    match node:
        case n.Compare(op, lhs, rhs):
            return _RELATIONS.get(op, f"{{}} {op} {{}}").format(text(lhs), text(rhs))
        case n.Property("exists", n.Expect(body) as mean):
            return _call("integrable", body, *_over(mean))
        case n.Property(kind, arg):
            return _call(kind, arg)
        case Fixed(arg, label):
            return f"{arg} is fixed under {label or 'the mean'}"
        case Moments(arg):
            return f"{arg} has finite moments"
        case ForAll(variables, statement):
            return _call("ForAll", _listed(variables), statement)
        case Independent(left, right):
            return _call("independent", _listed(left), _listed(right))
        case n.Index(name) | Function(name):
            return name
        case n.Law("uniform", size):
            return _call("uniform_index", size)
        case n.Law():
            given = zip(node.__match_args__[1:], node.fields[1:], strict=True)
            return _call(node.kind, *(f"{name}={value}" for name, value in given if value is not None))
        case n.Term():
            return _term(node)[0]
    raise TypeError(type(node))


def _call(name: str, *arguments: object) -> str:
    return f"{name}({', '.join(map(str, arguments))})"


def _listed(items: tuple[n.Node, ...]) -> str:
    return str(items[0] if len(items) == 1 else list(items))


def _given(terms: tuple[n.Term, ...]) -> list[str]:
    return [f"given={_listed(terms)}"] if terms else []


def _value(value: Value) -> str:
    f = value.function
    own = len(value.args) - len(f.takes)
    name = f.name + "".join(f"[{position}]" for position in value.args[:own])
    return _call(name + f".{value.part}" * (value.part != VALUE), *value.args[own:]) if f.takes else name


def _notation(term: Notation) -> str:
    match term.kind, term.args:
        case "block", _:
            return _call("block", list(map(list, term.rows)))
        case "l1" | "sup", (arg,):
            return _call("norm", arg, 1 if term.kind == "l1" else "oo")
        case "Max", (n.Minimum(n.Neg(body), variable, constraints, is_point),):
            return _call("argmax" if is_point else "Max", body, variable, *_subject_to(constraints))
        case "jacobian", (table,):
            of, variable, at, is_hessian = slopes_in(table)
            return _call(
                "hessian" if is_hessian else "jacobian", of, variable, *([] if at == variable else [f"at={at}"])
            )
        case "logpdf" | "entropy", (mean, spread, *point):
            return _call(term.kind, _call("Normal", mean, spread), *point)
        case "KL", parameters:
            return _call("KL", _call("Normal", *parameters[:2]), _call("Normal", *parameters[2:]))
    return _call(term.kind, *term.args)


def _subject_to(constraints: tuple[n.Relation, ...]) -> list[str]:
    return [f"subject_to={list(constraints)}"] if constraints else []


def _over(mean: n.Expect | n.Variance) -> tuple[object, ...]:
    """The symbols that are integrated, unless it goes without saying that they all are."""
    return (mean.over or ([],)) if mean.named or mean.randoms else ()


def _has_its_size(position: n.Position) -> bool:
    return isinstance(position, n.Index) or (isinstance(position, n.Symbol) and position.is_uniform)


def _within(term: n.Term, level: int) -> str:
    shown, binds = _term(term)
    return shown if binds >= level else f"({shown})"


def _term(term: n.Term) -> tuple[str, int]:
    """The text, and how tightly it binds."""
    match term:
        case n.Number(value):
            return str(value), _ATOM if value.denominator == 1 else _PRODUCT
        case n.Add((first, *rest)):
            later = (
                f" - {_within(part.arg, _PRODUCT)}" if isinstance(part, n.Neg) else f" + {_within(part, _PRODUCT)}"
                for part in rest
            )
            return _within(first, _SUM) + "".join(later), _SUM
        case n.Neg(arg):
            shown, binds = _term(arg)
            return (f"-{shown}", min(binds, _SIGN)) if binds >= _PRODUCT else (f"-({shown})", _SIGN)
        case n.Mul(left, right) | n.MatMul(left, right) | n.Div(left, right):
            sign = {n.Mul: "*", n.MatMul: "@", n.Div: "/"}[type(term)]
            return f"{_within(left, _PRODUCT)} {sign} {_within(right, _SIGN)}", _PRODUCT
        case n.Pow(base, exponent):
            return f"{_within(base, _ATOM)}**{_within(exponent, _ATOM)}", _POWER
    return _atom(term), _ATOM


def _atom(term: n.Term) -> str:
    match term:
        case n.Symbol(name) | n.Defined(name):
            return name
        case n.Eye() | n.Zeros() | n.Ones():
            return _call(type(term).__name__.lower(), *term.fields)
        case n.Unit(position, dim):
            return _call("unit", position, *([] if _has_its_size(position) else [dim]))
        case n.Transpose(arg):
            return f"{_within(arg, _ATOM)}.T"
        case n.Entry(arg, positions):
            return f"{_within(arg, _ATOM)}[{', '.join(map(str, positions))}]"
        case n.Apply(arg=arg):
            return term.operator.text.format(arg)
        case n.Sum(body, index):
            return _call("Sum", body, index)
        case Range(kind, body, variable, low, high):
            return _call(
                "Sum" if kind == "sum" else "Prod", body, f"({variable}, {low}, {'oo' if high is None else high})"
            )
        case n.Pi():
            return "pi"
        case Kron(left, right):
            return _call("kron", left, right)
        case Selector(whole, offset, part):
            return f"eye({whole})[:, {offset}:{sizes.total(offset, part)}]"
        case Notation():
            return _notation(term)
        case n.Ordinal(index):
            return index.name
        case Value():
            return _value(term)
        case Conditional(body, given):
            return _call("E", body, *_given(given))
        case Covariance(left, right, given):
            return (
                _call("Var", left, *_given(given))
                if left == right and given
                else _call("Cov", left, right, *_given(given))
            )
        case n.Entries(body, over):
            return _call("entries", body, *over)
        case n.Expect(body) | n.Variance(body):
            return _call("E" if isinstance(term, n.Expect) else "Var", body, *_over(term))
        case n.Grad() if (slope := as_slope(term)) is not None:
            return text(slope)
        case n.Grad(body, variable, at):
            return _call("grad", body, variable, *([] if at == variable else [f"at={at}"]))
        case n.Minimum(body, variable, constraints, arg):
            return _call("argmin" if arg else "Min", body, variable, *_subject_to(constraints))
        case Call(name, args):
            return filled(name, list(map(text, args)))
        case Over(limits=limits, body=body):
            return f"{heading(term, list(map(text, limits)))}[{body}]"
    raise TypeError(type(term))
