"""The built-in forms to which a paper gives another meaning, as in "let \\|.\\| be any norm". They become opaque."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rpsym.paper.facts.statement import Statement, letters_of
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.pieces import Piece, inside, spell
from rpsym.terms.errors import InputError

LOGARITHM, BASE, DAGGER, BARS = "log", "base", r"^\dagger", "bars"
GENERIC = "constants"  # They may be others at each place.
_VARYING = re.compile(r"line to line|(each|every) (occurrence|appearance)|generic (\w+ )?constant|place to place")
OWN = "the paper gives this notation a meaning of its own."
# A sentence that has a word of each group changes the form.
_WORDED = {
    LOGARITHM: ({"base", "bits"}, {"logarithm", "logarithms", "logs", "entropy", "information"}),
    BASE: ({"base", "binary"}, {"logarithm", "logarithms", "logs"}),
    DAGGER: ({"adjoint", "hermitian", "conjugate"}, {"adjoint", "transpose"}),
    BARS: ({"entrywise", "elementwise", "componentwise", "wise"}, {"absolute"}),
}
_RENAMING = re.compile(r"(empirical|weighted|normali[sz]ed) norm|operator norm from")
_INVERSE = re.compile("inverse|moore|penrose")
_USUAL = {"euclidean", "frobenius", "standard", "usual", "canonical"}
_OTHER = {"a", "arbitrary", "any", "general", "some", "dual"}


def enclosure(bracket: str, subscript: str) -> str:
    """The name of a norm or an inner product."""
    return f"{bracket}_{subscript}"


def note_forms(statements: Sequence[Statement], words: Sequence[str], forms: set[str]) -> None:
    """Add the forms that one sentence changes."""
    forms |= {form for form, groups in _WORDED.items() if all(not group.isdisjoint(words) for group in groups)}
    forms |= {GENERIC} if _VARYING.search(" ".join(words)) else set()
    raised = (x for x in statements if x.is_subject and spell(x.left[0].sup) == "+")
    if any(raised) and {"be", "is", "denote", "denotes"} & set(words) and not _INVERSE.search(" ".join(words)):
        forms.add("^+")
    others = {spell(each.left) for each in statements} & {r"\ell_1", r"\ell_{\infty}", r"\ell_p"}
    # As in "we write |x| and ||x|| for the l_1 and l_2 norms".
    bars, named = (
        [x for each in statements if (x := spell(each.left)).startswith(y)] for y in (("|", r"\|"), r"\ell_")
    )
    others = set() if len(bars) == len(named) and (r"\|\cdot\|", r"\ell_2") in zip(bars, named, strict=True) else others
    said = bool(others) or any(a in _OTHER and b == "norm" for a, b in pairwise(words)) or "banach" in words
    bare = any(spell(each.left).startswith(r"\|") for each in statements)
    if others and {"equip", "equipped", "endow", "endowed"} & set(words) and not bare:
        forms.add(enclosure(r"\|", ""))
    for statement in statements if _USUAL.isdisjoint(words) else ():
        if said and spell(statement.left) == r"\|\cdot\|":
            forms.add(enclosure(r"\|", ""))
        elif _is_renamed(statement, words):
            forms.add(enclosure(r"\|", spell(statement.left[-1].sub)))
        elif (group := _enclosed(statement)) and _defines_anew(statement, group):
            forms.add(enclosure(group.text, spell(group.sub)))


def _is_renamed(statement: Statement, words: Sequence[str]) -> bool:
    """Whether its sentence calls it empirical or weighted, or a norm between other spaces."""
    is_norm = statement.role == "aside" and bool(statement.left) and statement.left[-1].is_sign(r"\|")
    return is_norm and bool(_RENAMING.search(" ".join(words)))


def _enclosed(statement: Statement) -> Piece | None:
    if not (statement.left and statement.left[0].is_sign(r"\|", r"\langle", r"\lVert")):
        return None
    try:
        row = grouped(statement.left)
    except InputError:
        return None
    return row[0] if len(row) == 1 and row[0].is_group(r"\|", r"\langle") else None


def _defines_anew(statement: Statement, group: Piece) -> bool:
    """Whether a definition of it has a letter or an inverse that its own subscript does not show."""
    own = [piece for piece in group.parts[0] if not piece.is_sign(",")]
    defines = statement.sign.text == ":=" or (
        statement.sign.text == "=" and statement.cue.startswith(("let", "defin", "denot"))
    )
    if not (defines and own) or not all(piece.kind == "name" and not piece.scripted for piece in own):
        return False
    shown = letters_of((*own, *group.sub))
    is_index = statement.setting.notation.is_index
    more = (x for x in letters_of(statement.right) - shown if not (is_index(x) or x.startswith(r"\mathrm")))
    inverses = (any(spell(piece.sup) == "-1" for piece in inside(row)) for row in (statement.right, group.sub))
    # The usual norms are defined by a sum, an integral or an extremum.
    usual = any(piece.is_sign(r"\sum", r"\int") or piece.note in ("sup", "max") for piece in inside(statement.right))
    return (any(more) and not usual and not own[0].text.rstrip("}")[-1].isupper()) or len(set(inverses)) > 1
