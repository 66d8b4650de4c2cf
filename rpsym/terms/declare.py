"""Declarations: dimensions, quantities, indices, random symbols, functions and names."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from rpsym.terms.errors import InputError
from rpsym.terms.functions import OUTCOME, Function, Value
from rpsym.terms.nodes import SCALAR, Defined, Dim, Index, Law, Node, Shape, Symbol, Term, as_term, described
from rpsym.terms.sizes import as_dim, dimensions

ENTRY_FLAGS = ("positive", "nonnegative")
MATRIX_FLAGS = ("symmetric", "psd", "pd", "diagonal", "invertible", "orthonormal", "projector")
_IMPLIED = {
    "dimension": ("integer", "positive", "nonnegative"),
    "positive": ("nonnegative",),
    "pd": ("psd", "symmetric", "invertible"),
    "psd": ("symmetric",),
    "projector": ("psd", "symmetric"),
    "diagonal": ("symmetric",),
}
Latex = str | Sequence[str] | None


def symbol(
    name: str, shape: Shape, flags: Iterable[str] = (), law: Law | None = None, latex: str | None = None
) -> Symbol:
    """A new symbol, with its flags checked against its shape and completed by those that they imply."""
    rows, columns = shape = as_dim(shape[0]), as_dim(shape[1])
    flags = set(flags)
    for flag in sorted(flags):
        if flag in ("integer", "dimension"):
            fits, needs = shape == SCALAR, "a scalar"
        elif flag in ENTRY_FLAGS:
            fits, needs = 1 in shape, "a scalar or a vector"
        elif flag == "orthonormal":
            fits, needs = not _wider(rows, columns), "a matrix with no more columns than rows"
        elif flag in MATRIX_FLAGS:
            fits, needs = rows == columns, "a square matrix"
        else:
            raise InputError(
                f"{flag} is not a flag. Choose from {', '.join((*ENTRY_FLAGS, 'integer', *MATRIX_FLAGS))}."
            )
        if not fits:
            raise InputError(f"{name} is {rows} x {columns}, but only {needs} can be {flag}. Drop the flag.")
    if law and flags:
        raise InputError(f"{name} is random, so its law says all about it. Drop the flag {min(flags)}.")
    if law and law.kind == "haar" and _wider(rows, columns):
        raise InputError(f"{name} is {rows} x {columns}, so its columns cannot be orthonormal. Swap the sizes.")
    flags.update(implied for flag in tuple(flags) for implied in _IMPLIED.get(flag, ()))
    return Symbol(_name(name), shape, frozenset(flags), law, latex)


def stated_flags(symbol: Symbol | Function) -> list[str]:
    """The flags of a symbol, without those that others imply."""
    return sorted(symbol.flags - {implied for flag in symbol.flags for implied in _IMPLIED.get(flag, ())})


def described_function(f: Function) -> str:
    """All that its declaration says, in the words of a script."""
    shapes = ["scalar" if shape == SCALAR else f"{shape[0]} x {shape[1]}" for shape in (f.dims, *f.takes)]
    kind = f"function of {' and '.join(shapes[1:])}" if f.takes else f"{'random ' * f.is_random}{f.kind}"
    given = {"over": f.over, "smooth": f.smooth, "strongly_convex": f.strongly_convex, "lipschitz": f.lipschitz}
    return ", ".join(
        [kind, shapes[0], *stated_flags(f), *(f"{name}={x}" for name, x in given.items() if x is not None)]
    )


def orders_sizes(symbol: Symbol | Function) -> bool:
    """Whether the symbol exists only if it has no more columns than rows."""
    return "orthonormal" in symbol.flags or (
        isinstance(symbol, Symbol) and symbol.law is not None and symbol.law.kind == "haar"
    )


def restricting(formulas: Iterable[Node], file: str) -> tuple[Symbol, ...]:
    """The declarations that restrict the sizes in these formulas of a script, directly or through other sizes."""
    symbols = list(dict.fromkeys(x for formula in formulas for x in formula.free if isinstance(x, Symbol)))
    found: dict[Symbol, None] = {}
    for size in symbols:
        for tall, only_in in size.restrictions:
            if only_in in (None, file) and tall not in found:
                found[tall] = None
                symbols.extend(x for side in tall.shape for x in dimensions(side))
    return tuple(found)


def _noted(made: Symbol) -> Symbol:
    """Tell the dimensions of a script's symbol what it says of them, since no step need mention the symbol.

    Scripts share the dimensions of a module that they import, so what one of them declares is confined to its file.
    """
    frame = sys._getframe()
    while frame.f_back and frame.f_globals is globals():
        frame = frame.f_back
    module = frame.f_globals.get("__name__")
    if "dimension" in made.flags:
        vars(made).update(module=module)
    elif orders_sizes(made) and made.shape[1] not in (1, made.shape[0]):
        sizes = list(dict.fromkeys(x for side in made.shape for x in dimensions(side)))
        shared = module is not None and all(size.module == module for size in sizes)
        for size in sizes:
            vars(size).update(restrictions=(*size.restrictions, (made, None if shared else frame.f_code.co_filename)))
    return made


def _wider(rows: Dim, columns: Dim) -> bool:
    return isinstance(rows, int) and isinstance(columns, int) and columns > rows


def _name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f'a declaration starts with a name in quotes, such as "x", not with {name!r}.')
    return name


def _each(names: str, latex: Latex, make: Callable[[str, str | None], Any]) -> Any:
    parts = _name(names).replace(",", " ").split()
    if latex is None:
        forms: Sequence[str | None] = [None] * len(parts)
    else:
        forms = ([latex] if len(parts) == 1 else latex.split()) if isinstance(latex, str) else latex
    if len(forms) != len(parts):
        raise InputError(f"latex= must give one form for each of the {len(parts)} names. Pass a list.")
    made = tuple(make(name, form) for name, form in zip(parts, forms, strict=True))
    return made[0] if len(made) == 1 else made


def _chosen(**flags: bool) -> list[str]:
    return [flag for flag, chosen in flags.items() if chosen]


def dims(names: str, *, latex: Latex = None) -> Any:
    """Symbolic positive integers."""
    return _each(names, latex, lambda name, form: _noted(symbol(name, SCALAR, ["dimension"], latex=form)))


def scalars(
    names: str, *, positive: bool = False, nonnegative: bool = False, integer: bool = False, latex: Latex = None
) -> Any:
    """Real numbers."""
    flags = _chosen(positive=positive, nonnegative=nonnegative, integer=integer)
    return _each(names, latex, lambda name, form: symbol(name, SCALAR, flags, latex=form))


def vector(name: str, size: Dim, *, positive: bool = False, nonnegative: bool = False, latex: Latex = None) -> Any:
    """A column. The flags hold entry by entry."""
    flags = _chosen(positive=positive, nonnegative=nonnegative)
    return _each(name, latex, lambda name, form: symbol(name, (size, 1), flags, latex=form))


def matrix(
    name: str,
    rows: Dim,
    columns: Dim,
    *,
    symmetric: bool = False,
    psd: bool = False,
    pd: bool = False,
    diagonal: bool = False,
    invertible: bool = False,
    orthonormal: bool = False,
    projector: bool = False,
    latex: Latex = None,
) -> Any:
    """A matrix. `psd`, `pd` and `projector` imply symmetric; `orthonormal` is A.T @ A = I."""
    flags = _chosen(
        symmetric=symmetric,
        psd=psd,
        pd=pd,
        diagonal=diagonal,
        invertible=invertible,
        orthonormal=orthonormal,
        projector=projector,
    )
    return _each(name, latex, lambda name, form: _noted(symbol(name, (rows, columns), flags, latex=form)))


def index(names: str, size: Dim, *, latex: Latex = None) -> Any:
    """Indices that run over 1..size."""
    return _each(names, latex, lambda name, form: Index(name, as_dim(size), form))


def law(
    kind: str, shape: Shape, var: object = 1, mean: object = None, cov: object = None, kurtosis: object = None
) -> Law:
    """A law for a symbol of the given shape, with its parameters checked."""
    side = shape[0] if shape[1] == 1 else shape[1]
    given = {"var": var, "mean": mean, "cov": cov, "kurtosis": kurtosis}
    allowed: dict[str, list[Shape]] = {
        "var": [SCALAR],
        "mean": [SCALAR, shape],
        "cov": [(side, side)],
        "kurtosis": [SCALAR],
    }
    terms = {name: as_term(value) for name, value in given.items() if value is not None}
    for name, term in terms.items():
        if term.randoms:
            raise InputError(
                f"{name}={term} is random, but different random symbols are independent. "
                "Write the quantity as a formula in independent ones, such as Z @ b + noise."
            )
        if term.indices:
            raise InputError(f"{name}={term} depends on the index {term.indices[0]}. Give a vector or matrix instead.")
        if term.shape not in allowed[name]:
            rows, columns = allowed[name][-1]
            remedy = " A covariance matrix goes in cov=." if name == "var" else ""
            raise InputError(f"{name} must be {rows} x {columns} here, not {described(term)}.{remedy}")
    return Law(kind, terms.pop("var", as_term(1)), **terms)


def _random(kind: str, names: str, sizes: tuple[Dim, ...], latex: Latex, **parameters: object) -> Any:
    if len(sizes) > 2:
        raise InputError(f"{names} has {len(sizes)} sizes, but a matrix has two. Give parameters by name, as in var=2.")
    rows, columns = (*map(as_dim, sizes), 1, 1)[:2]
    chosen = law(kind, (rows, columns), **parameters)
    return _each(names, latex, lambda name, form: _noted(symbol(name, (rows, columns), law=chosen, latex=form)))


def gaussian(
    name: str, *shape: Dim, var: object = 1, mean: object = None, cov: object = None, latex: Latex = None
) -> Any:
    """Independent normals. `cov` is the covariance of a vector, or of each independent row."""
    return _random("gaussian", name, shape, latex, var=var, mean=mean, cov=cov)


def rademacher(name: str, *shape: Dim, var: object = 1, latex: Latex = None) -> Any:
    """Independent entries of plus or minus sqrt(var)."""
    return _random("rademacher", name, shape, latex, var=var)


def iid(name: str, *shape: Dim, var: object = 1, kurtosis: object = None, latex: Latex = None) -> Any:
    """Independent entries of any one law with mean 0, this variance and, if given, E x^4 = kurtosis * var^2."""
    return _random("iid", name, shape, latex, var=var, kurtosis=kurtosis)


def haar(name: str, rows: Dim, columns: Dim, *, latex: Latex = None) -> Any:
    """Uniform among the matrices with orthonormal columns."""
    return _random("haar", name, (rows, columns), latex)


def naturals(names: str, *, latex: Latex = None) -> Any:
    """Integers from 0 up."""
    return scalars(names, nonnegative=True, integer=True, latex=latex)


def uniform_index(name: str, size: Dim, *, latex: Latex = None) -> Any:
    """A random index, uniform on 1..size and independent of all else."""
    uniform = Law("uniform", as_term(as_dim(size)))
    return _each(name, latex, lambda name, form: symbol(name, SCALAR, law=uniform, latex=form))


def checked(f: Function) -> Function:
    """The function with its flags checked against its shapes and completed."""
    constants = [x for x in (f.smooth, f.strongly_convex, f.lipschitz) if x is not None]
    if f.kind != "function":
        return replace(f, flags=symbol(f.name, f.dims, f.flags).flags)
    if (f.flags or constants) and not f.has_gradient:
        raise InputError(f"{f} has flags, which only a scalar function of one argument can have. Use ForAll instead.")
    for constant in constants:
        if not constant.is_scalar or constant.randoms or constant.indices:
            raise InputError(f"a constant of {f} must be one fixed scalar, and {described(constant)} is not.")
    return replace(f, flags=f.flags | ({"differentiable"} if f.smooth is not None else set()))


def _shape(sizes: object, name: str) -> Shape:
    sizes = sizes if isinstance(sizes, tuple | list) else (sizes,)
    if len(sizes) > 2:
        raise InputError(f"{name} has {len(sizes)} sizes, but a matrix has two. Give flags by name.")
    rows, columns = (*map(as_dim, sizes), 1, 1)[:2]
    return rows, columns


def function(
    name: str,
    *shapes: Dim | Shape,
    returns: Dim | Shape = 1,
    over: Dim | None = None,
    differentiable: bool = False,
    convex: bool = False,
    strongly_convex: object = None,
    smooth: object = None,
    lipschitz: object = None,
    latex: Latex = None,
) -> Any:
    """Any function of arguments with these shapes, or with `over` a family. The flags hold on the whole space."""
    if not shapes:
        raise InputError(f'{name} needs the shape of each argument, as in function("f", d) or function("f", 1).')
    given = {"smooth": smooth, "strongly_convex": strongly_convex, "lipschitz": lipschitz}
    for flag in (flag for flag, value in given.items() if isinstance(value, bool)):
        raise InputError(f"{flag}= takes the constant, as in {flag}=c, not {given[flag]}.")
    constants = [None if value is None else as_term(value) for value in given.values()]
    flags = frozenset(_chosen(differentiable=differentiable, convex=convex))
    takes, size = tuple(_shape(shape, name) for shape in shapes), None if over is None else as_dim(over)
    fields: Any = "function", _shape(returns, name), takes, flags, size, *constants, None
    return _each(name, latex, lambda name, form: checked(Function(name, *fields, form)))  # type: ignore[call-arg]


def _of_values(
    kind: str, names: str, sizes: tuple[Dim, ...], random: bool, latex: Latex, flags: Mapping[str, bool]
) -> Any:
    def made(name: str, form: str | None) -> Function | Term:
        source = OUTCOME if random else None
        f = checked(
            Function(name, kind, _shape(sizes, name), (), frozenset(_chosen(**flags)), source=source, latex=form)
        )
        return f if kind == "sequence" else Value(f, ())

    if "dimension" in flags:
        raise InputError(f"{names} cannot be a size. Drop the flag dimension.")
    return _each(names, latex, made)


def sequence(name: str, *sizes: Dim, random: bool = False, latex: Latex = None, **flags: bool) -> Any:
    """A scalar, vector or matrix for each integer. The flags are those of `scalars`, `vector` and `matrix`."""
    return _of_values("sequence", name, sizes, random, latex, flags)


def random_variable(name: str, *sizes: Dim, latex: Latex = None, **flags: bool) -> Any:
    """Any law with finite moments of every order. It may depend in any way on others of its kind."""
    return _of_values("variable", name, sizes, True, latex, flags)


def define(name: str, expression: object, *, latex: str | None = None) -> Term:
    """A name that prints as itself and means the expression."""
    return Defined(_name(name), as_term(expression), latex)
