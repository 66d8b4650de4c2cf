"""Find the meaning of a letter with scripts. A declared name is matched before indexing or powers."""

from collections.abc import Iterator
from dataclasses import replace

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.tex.pieces import Piece, Row, brief, inside, spell
from rpsym.tex.scope import Broken, Family, Meaning, OpenIndex, Scope, Undeclared
from rpsym.tex.shapes import multiply

_TRANSPOSES = (r"\top", "T", r"\mathrm{T}", r"\mathsf{T}", r"\mathbf{T}", r"\mathrm{t}", r"\mathsf{t}", r"\prime")
_BOLD = (r"\mathbf", r"\boldsymbol", r"\vec")
_LABELS = ("*", r"\star", ")", r"\prime")


def is_transpose(piece: Piece) -> bool:
    return piece.text in _TRANSPOSES and not piece.scripted


def lookup(name: Piece, scope: Scope) -> tuple[Meaning, Piece] | None:
    """The meaning of the longest declared part of the name, and a piece with the scripts that are left."""
    for sup, sup_left in _superscripts(name.sup):
        for sub, sub_left in _subscripts(name.sub):
            meaning = _declared(replace(name, sub=sub, sup=sup), scope)
            if meaning is None:
                continue
            if isinstance(meaning, Broken):
                raise InputError(meaning.cause)
            if _are_labels(name.text, meaning, sub_left, sup_left, scope):
                return None
            return meaning, replace(name, sub=sub_left, sup=sup_left)
    return None


def _superscripts(sup: Row) -> Iterator[tuple[Row, Row]]:
    yield sup, ()
    for cut in reversed(range(1, min(len(sup), 12))):
        if all(map(is_transpose, sup[cut:])) or (sup[cut - 1].is_sign(*_LABELS) and not sup[cut].is_sign("+")):
            yield sup[:cut], sup[cut:]
    if sup:
        yield (), sup


def _subscripts(sub: Row) -> Iterator[tuple[Row, Row]]:
    yield sub, ()
    if len(sub) > 1 and sub[-1].kind == "name":
        yield sub[: -2 if sub[-2].is_sign(",") else -1], sub[-1:]
    if sub:
        yield (), sub


def _declared(name: Piece, scope: Scope) -> Meaning | None:
    key = spell((name,))
    if not name.scripted:
        return scope.names.get(key)
    for numbers in (False, True):
        template, positions = scope.template(name, numbers)
        family = scope.names.get(spell((template,))) if positions else None
        if isinstance(family, Family):
            return family.at([position(p, i.dim, scope) for p, i in zip(positions, family.indices, strict=True)])
        if family is not None or key in scope.names:
            break
    if family is None and key in scope.names:
        scripts = [piece for piece in inside(name.sub + name.sup) if piece.kind == "name"]
        summed = [piece.text for piece in scripts if scope.is_bound(piece)]
        word = len(scripts) > max(2, len(summed)) and all(piece.kind == "name" for piece in name.sub)
        if summed and not word:
            raise InputError(
                f"{key} is declared as one quantity, but here {summed[0]} runs over a range. "
                f"Put `% rpsym index {summed[0]} over n`, with its range, before that declaration."
            )
    return family or scope.names.get(key)


def _are_labels(base: str, meaning: Meaning, sub: Row, sup: Row, scope: Scope) -> bool:
    """Whether the scripts that are left make another name, as opposed to an entry, a power or a transpose."""
    if sub:
        if not isinstance(meaning, n.Term) or meaning.is_scalar:
            return True
        marks = [piece for piece in sub if not piece.is_sign(",")]
        if any(not (scope.is_index(piece) or piece.kind == "number" or piece.is_sign(":")) for piece in marks):
            return True
        if any(piece.kind == "number" for piece in marks) and (
            (base, "numbered") in scope.marked or any(piece.text == "0" for piece in marks)
        ):
            return True
        if len(_positions(sub, meaning)) != (1 if 1 in meaning.shape else 2):
            return True
    if not sup:
        return False
    if sup[0].is_sign("*", r"\star") or (sup[0].is_sign("(") and sup[-1].is_sign(")", r"\top")):
        return True
    if sup[0].is_sign(r"\prime") and isinstance(meaning, n.Term):
        return meaning.is_scalar or (meaning.is_square and ("", "primed") in scope.marked)
    if len(sup) == 1 and sup[0].kind == "name" and not is_transpose(sup[0]) and sup[0].text not in scope.names:
        return not (isinstance(meaning, n.Term) and meaning.is_square and len(sup[0].note) == 1)
    return any((base, "^" + piece.text) in scope.marked for piece in sup if not is_transpose(piece))


def undeclared(name: Piece, scope: Scope) -> Undeclared:
    """The error for a name without a meaning. It names what has to be declared, without entries and powers."""
    base = scope.names.get(name.text)
    letters = [piece for piece in name.sub if not piece.is_sign(",")]
    missing = [piece.text for piece in letters if not scope.is_index(piece)]
    fits = isinstance(base, n.Term) and not base.is_scalar and len(letters) == (1 if 1 in base.shape else 2)
    if fits and missing and all(letter in ("i", "j", "k", "l") and letter not in scope.names for letter in missing):
        return Undeclared(missing[0], index=True)
    bold = next((font for font in _BOLD if isinstance(scope.names.get(f"{font}{{{name.text}}}"), n.Term)), "")
    if base is None and bold and letters and not missing:
        marks = "ij"[: len(letters)]
        entries = f"{name.text}_{{{marks}}} = {bold}{{{name.text}}}_{{{marks}}}"
        line = f"`% rpsym define {entries}` if it stands for those entries, after a `% rpsym index` line"
        return Undeclared(name.text, line=line)
    if isinstance(base, n.Term) and not base.is_scalar and not name.sub and spell(name.sup) == "t":
        key = spell((name,))
        return Undeclared(key, line=f"`% rpsym define {key} = {name.text}^\\top` if it is a transpose, or else a `let`")
    sup = name.sup
    if base is None or (name.sub and spell((replace(name, sup=()),)) not in scope.names):
        labelled = sup and (sup[0].is_sign("*", r"\star", "(") or len(sup[0].note) > 1)
        sup = sup if labelled else ()
    while len(sup) > 1 and is_transpose(sup[-1]):
        sup = sup[:-1]
    entry = base is None and not missing
    return Undeclared(spell((replace(name, sub=() if entry else name.sub, sup=sup),)))


def position(piece: Piece, dim: n.Dim, scope: Scope) -> n.Position:
    meaning = scope.names.get(spell((piece,)))
    if isinstance(meaning, OpenIndex):
        return meaning.over(dim)
    if isinstance(meaning, n.Index):
        return meaning
    if piece.kind == "number" and piece.text.isdecimal() and len(piece.text) < 10 and not piece.scripted:
        return int(piece.text)
    if piece.kind == "name" and meaning is None:
        raise Undeclared(spell((piece,)), index=True)
    raise InputError(f"{brief((piece,))} is not an index, so it cannot pick an entry. Use a declared index.")


def _positions(sub: Row, term: n.Term) -> list[Piece]:
    marks = [piece for piece in sub if not piece.is_sign(",")]
    if len(marks) == 1 and marks[0].kind == "number" and len(marks[0].text) == 2 and 1 not in term.shape:
        return [replace(marks[0], text=digit) for digit in marks[0].text]
    return marks


def entry(term: n.Term, sub: Row, scope: Scope) -> n.Term:
    """An entry, or with a colon a row or a column."""
    marks = _positions(sub, term)
    if term.is_scalar or len(marks) not in ((1, 2) if 1 in term.shape else (2,)):
        raise InputError(f"the subscript {brief(sub)} does not pick an entry of {n.described(term)}. Check its shape.")
    rows, columns = term.shape
    if len(marks) == 1:
        return n.Entry(term, (position(marks[0], columns if rows == 1 else rows, scope),))
    if marks[0].is_sign(":"):
        return multiply([term, n.Unit(position(marks[1], columns, scope), columns)])
    if marks[1].is_sign(":"):
        return multiply([n.Transpose(n.Unit(position(marks[0], rows, scope), rows)), term])
    return n.Entry(term, (position(marks[0], rows, scope), position(marks[1], columns, scope)))
