"""The function that `to_numpy` gives: generated text, and the checks of a call."""

from __future__ import annotations

import inspect
from collections import ChainMap
from collections.abc import Iterator
from typing import Any

import numpy as np

from rpsym.code import source
from rpsym.code.admission import Admission, Values
from rpsym.code.expressions import Code, Variable, code, in_order
from rpsym.code.parameters import Parameter, Parameters, Reading, is_whole, length, sides, variable
from rpsym.code.source import Writer
from rpsym.code.translate import Translation, translated
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.notation import Notation
from rpsym.terms.traversal import walk

_ENTRYWISE = n.Add | n.Neg | n.Mul | n.Div | n.Pow | n.Defined


class NumpyFunction:
    """A formula as a function of arrays. `source` is its Python text."""

    def __init__(self, term: n.Term, listed: tuple[Parameter, ...]) -> None:
        self._term, self._listed = term, listed
        parameters = Parameters(listed)
        translation = translated(term, parameters)
        self.__name__, names, self.source, integers = _written(term, parameters, translation)
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
        )
        self._admission = Admission(parameters, names, integers)
        self._broadcast = _broadcast(term, listed)
        namespace: dict[str, Any] = {}
        exec(compile(self.source, "<to_numpy>", "exec"), namespace)
        self._function = namespace[self.__name__]
        self.__doc__ = self._function.__doc__

    def __call__(self, /, *positional: object, **named: object) -> Any:
        values = self._admission.arrays(positional, named)
        varied = [x for x, value in values.items() if value.ndim and not sides(x)]
        shape = self._admission.grid([values[x] for x in varied], varied)
        if self._broadcast.issuperset(varied) and not self._admission.integers.intersection(varied):
            value = self._at(values)
            return np.array(np.broadcast_to(value, shape) if varied else value, dtype=float)[()]
        if 0 in shape:
            raise InputError(f"the array for {varied[0]} is empty. Give at least one value.")
        grids = {x: np.broadcast_to(values[x], shape) for x in varied}
        curve = [self._at(values | {x: grid[at] for x, grid in grids.items()}) for at in np.ndindex(shape)]
        if len(set(map(np.shape, curve))) > 1:
            raise InputError(f"the size of the result changes with {varied[0]}. Give one value at a time.")
        return np.array(curve, dtype=float).reshape(shape + np.shape(curve[0]))

    def _at(self, values: Values) -> Any:
        self._admission.check_sizes(values)
        try:
            return self._function(*values.values())
        except (np.linalg.LinAlgError, ZeroDivisionError, IndexError) as error:
            cause = "an entry lies outside its vector or matrix" if isinstance(error, IndexError) else str(error)
            raise InputError(f"{self._term!s:.200} does not exist at these values: {cause.lower()}.") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._term, self._listed)

    def __repr__(self) -> str:
        return f"<NumPy function {self.__name__}{self.__signature__}>"


def _broadcast(term: n.Term, listed: tuple[Parameter, ...]) -> set[n.Node]:
    """The scalars that reach the result through arithmetic alone, so that NumPy takes an array for each as it is."""

    def others(x: n.Node) -> Iterator[n.Declared]:
        if isinstance(x, Notation) and x.kind in ("sigmoid", "tanh", "maximum", "minimum"):
            parts: tuple[n.Node, ...] = x.args
        elif isinstance(x, _ENTRYWISE) or (isinstance(x, n.Apply) and x.operator.takes == "scalar"):
            parts = x.children
        else:
            yield from () if isinstance(x, n.Symbol) else x.free
            return
        yield from (each for part in parts for each in others(part))

    return set[n.Node](listed).difference(others(term)) if term.is_scalar else set()


def _size(reading: Reading) -> Code:
    def integer(size: n.Dim) -> Code:
        return translated(n.as_term(size), Parameters(())).root

    found = length(reading.argument, reading.axis)
    found = code("{} - {}", found, integer(reading.rest)) if reading.rest != 0 else found
    return code("{} // {}", found, integer(reading.factor)) if reading.factor != 1 else found


def _variables(root: Code) -> list[Variable]:
    return [x.form for x in in_order(root) if isinstance(x.form, Variable) and not x.form.counts_a_loop]


def _written(
    term: n.Term, parameters: Parameters, translation: Translation
) -> tuple[str, list[str], str, frozenset[n.Node]]:
    """The name of the function, those of its arguments, its text, and the arguments that have to be integers."""
    used, integers = dict.fromkeys(_variables(translation.root)), set(translation.integers)
    readings: list[tuple[Reading, Code]] = []
    for reading in reversed(parameters.readings):
        if variable(reading.dimension) in used:
            readings.insert(0, (reading, size := _size(reading)))
            used |= dict.fromkeys(_variables(size))
            integers.update(x for part in (reading.rest, reading.factor) for x in n.as_term(part).free)
    arguments = list(map(variable, parameters.listed))
    _check_complete(term, [x for x in used if x not in arguments and x.owner not in parameters.known])

    dimensions = (x for _, _, side in parameters.axes for x in n.as_term(side).free if isinstance(x, n.Symbol))
    writer = Writer(dict.fromkeys([*arguments, *map(variable, dimensions)]), translation.names)
    name = writer.fresh(term.name if isinstance(term, n.Defined) else "formula")
    names = {x: writer.names[variable(x)] for x in parameters.listed}
    lines = list(_conversions({x: name for x, name in names.items() if variable(x) in used}, integers))
    known: ChainMap[Code, str] = ChainMap()
    lines += [f"{writer.names[variable(x.dimension)]} = {writer.block(size, known, [])}" for x, size in readings]
    lines.append(f"return {writer.block(translation.root, known, lines)}")

    def spelled(size: n.Dim) -> str:
        text = writer.block(translated(n.as_term(size), Parameters(())).root, ChainMap(), [])
        return f"({text})" if " " in text else text

    shapes = [
        f"{name} is {' x '.join(map(spelled, sides(x)))}" if sides(x)[1:] else f"{name} has length {spelled(*sides(x))}"
        for x, name in names.items()
        if sides(x)
    ]
    summary = ", ".join(shapes) + "." * bool(shapes)
    return name, list(names.values()), source.module(name, list(names.values()), summary, lines), frozenset(integers)


def _check_complete(term: n.Term, missing: list[Variable]) -> None:
    if missing:
        names = [x.name for x in walk(term) if isinstance(x, Parameter) and variable(x) in missing]
        them = "them" if names[1:] else "it"
        raise InputError(f"to_numpy() has no value for {', '.join(names)}. Add {them} to the list of symbols.")


def _conversions(names: dict[Parameter, str], integers: set[n.Node]) -> Iterator[str]:
    reals = [name for x, name in names.items() if x not in integers]
    together = f"{', '.join(reals)} = (np.asarray(each, dtype=float) for each in ({', '.join(reals)}))"
    if len(reals) > 2 and len(together) < 112:
        yield together
    else:
        yield from (f"{name} = np.asarray({name}, dtype=float)" for name in reals)
    yield from (f"{name} = int({name})" for x, name in names.items() if x in integers and is_whole(x))
