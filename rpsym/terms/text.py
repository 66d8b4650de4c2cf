"""Formulas as plain text, in the notation of a script."""

from rpsym.terms import nodes as n
from rpsym.terms.opaque import Call, Fixed, Over, as_slope, filled, heading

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
        case Fixed(arg):
            return f"{arg} is fixed under the mean"
        case n.Index(name):
            return name
        case n.Law():
            given = zip(node.__match_args__[1:], node.fields[1:], strict=True)
            return _call(node.kind, *(f"{name}={value}" for name, value in given if value is not None))
        case n.Term():
            return _term(node)[0]
    raise TypeError(type(node))


def _call(name: str, *arguments: object) -> str:
    return f"{name}({', '.join(map(str, arguments))})"


def _over(mean: n.Expect | n.Variance) -> tuple[object, ...]:
    """The symbols that are integrated, unless it goes without saying that they all are."""
    return (mean.over or ([],)) if mean.named or mean.randoms else ()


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
            return _call("unit", position, *([dim] if isinstance(position, int) else []))
        case n.Transpose(arg):
            return f"{_within(arg, _ATOM)}.T"
        case n.Entry(arg, positions):
            return f"{_within(arg, _ATOM)}[{', '.join(map(str, positions))}]"
        case n.Apply(arg=arg):
            return term.operator.text.format(arg)
        case n.Sum(body, index):
            return _call("Sum", body, index)
        case n.Entries(body, over):
            return _call("entries", body, *over)
        case n.Expect(body) | n.Variance(body):
            return _call("E" if isinstance(term, n.Expect) else "Var", body, *_over(term))
        case n.Grad() if (slope := as_slope(term)) is not None:
            return text(slope)
        case n.Grad(body, variable, at):
            return _call("grad", body, variable, *([] if at == variable else [f"at={at}"]))
        case n.Minimum(body, variable, constraints, arg):
            limits = [f"subject_to={list(constraints)}"] if constraints else []
            return _call("argmin" if arg else "Min", body, variable, *limits)
        case Call(name, args):
            return filled(name, list(map(text, args)))
        case Over(limits=limits, body=body):
            return f"{heading(term, list(map(text, limits)))}[{body}]"
    raise TypeError(type(term))
