"""The letters that a link leaves free where they can only pick an entry. Each stands for every place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rpsym.paper.claims.context import Context
from rpsym.paper.claims.state import State
from rpsym.paper.infer.kinds import MATRIX, SCALAR, VECTOR
from rpsym.paper.syntax.tree import Name, Tree, inside
from rpsym.terms import nodes as n


def with_free_indices(reading: State, sides: Sequence[Tree], context: Context) -> Context:
    parts = [part for side in sides for part in inside(side)]
    letters = [each for part in parts for each in _picking(reading, part)]
    if any(part.text == r"\delta" and len(part.parts) == 2 and set(part.parts) & set(letters) for part in parts):
        letters += [each for part in parts if part.text == r"\delta" for each in part.parts]
    bound = {each for part in parts if part.kind == "big" for each in part.parts[0].parts[0].parts}
    found: dict[str, n.Index] = {}
    for letter in letters:
        free = isinstance(letter, Name) and letter.typed == letter.text and letter not in bound
        if free and letter.text not in (*found, *context.setting.declared.spelled):
            if letter.text not in reading.places:
                reading.places[letter.text] = n.Index(letter.text, reading.shapes.open_size(), letter.text)
            found[letter.text] = reading.places[letter.text]
            reading.symbols.how[letter.text] = "inferred"
            reading.doubts[f"{letter.text} may stand for some places only."] = None
    return context.binding(found)


def _picking(reading: State, tree: Tree) -> Iterator[Tree]:
    """The subscripts of a bracket, and those of an entry in which a derivative is taken."""
    if tree.kind == "entry" and all(each.kind != "label" for each in tree.parts[1:]):
        yield from tree.parts[1:]
    variables = [each for each in tree.parts[1:] if isinstance(each, Name)] if tree.kind == "derivative" else []
    if any(_is_entry(reading, each) for each in variables):
        yield from (index for each in variables for index in each.parts)
        yield from tree.parts[0].parts if isinstance(tree.parts[0], Name) and not tree.parts[0].mark else ()


def _is_entry(reading: State, name: Name) -> bool:
    if name.mark or name.subs not in (1, 2) or reading.labels.chosen.get(name.key) != SCALAR:
        return False
    whole, kind = replace(name, parts=(), subs=0, typed=name.text), VECTOR if name.subs == 1 else MATRIX
    return reading.labels.chosen.get(whole.key) == kind or reading.labels.takes(whole, kind, stated=True)
