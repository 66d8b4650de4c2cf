"""What a sentence says of a function: "f is $L$-smooth and convex", or "a $\\mu$-strongly convex function f".

Each property is meant on the whole space and in the Euclidean norm. A phrase that goes on to say more gives nothing.
"""

import re
from collections.abc import Iterator

from rpsym.paper.facts.prose import Parts
from rpsym.paper.facts.words import word_set
from rpsym.paper.structure.scan import Formula
from rpsym.paper.syntax.pieces import Row, spell

# The `placed` words of a sentence are matched as one text.
_CONSTANT = r"(?: with(?: a| the)?(?: lipschitz)? (?:parameter|constant|modulus)s? #(\d+))"
_GRADIENT = "lipschitz(?: continuous)? gradients?"
_PHRASES = {
    "smooth": rf"#(\d+) (?:(?:lipschitz )?smooth|{_GRADIENT})|(?:smooth|{_GRADIENT}){_CONSTANT}",
    "strongly convex": rf"#(\d+) strongly convex|strongly convex{_CONSTANT}",
    "lipschitz": rf"#(\d+) lipschitz(?: continuous)?|lipschitz(?: continuous)?{_CONSTANT}",
    "convex": "(?:strictly )?convex",
    "differentiable": "(?:twice )?(?:continuously )?differentiable",
}
QUALITIES = tuple(_PHRASES)
_ONE = "(?:" + "|".join((*_PHRASES.values(), "smooth|closed|proper|continuous")) + ")"
_LIST = rf"(?>{_ONE}(?:(?: ,)?(?: and)?(?: has| have| with)?(?: an?)? {_ONE})*)"
_ENDS = r"(?= *$| ;|(?: ,)? (?:then|where|we|so|and|@)(?!\w)| , #)"
_GOES_ON = r"(?:satisfying|such that|that (?:satisfies|has|is bounded)|with (?:a |an )?(?:unique )?minim)"
_AFTER = re.compile(
    rf" (?:is|are|be|has|have)(?: an?| both| also| all| each)? (?P<said>{_LIST})"
    rf"(?:(?: functions?)?{_ENDS}|(?: functions?| (?=with)) ?{_GOES_ON})"
)
_BEFORE = re.compile(rf"\b(?:an?|the|any|every|all|for) (?P<said>{_LIST}) functions? $")
# Any other word before the name may say where the property holds, or that it belongs to something else.
_LEADING = word_set(
    "let assume assumed assuming suppose supposing consider if when since because as recall that be is are has have "
    "a an the each every all any for both and also further furthermore moreover additionally addition now first next "
    "throughout we in , : ref assumption function functions loss losses objective component components given fix with "
    "smooth strongly strictly convex lipschitz continuous gradient gradients differentiable twice continuously closed "
    "proper parameter constant modulus"
)
_USUAL = re.compile(r"\\\|\\nabla[^|]*\\\|(_2)?\\le[^|\d]*\\\|[^|]*\\\|(_2)?([^_^].*)?")
_NOUNS = {"smoothness": "smooth", "strong convexity": "strongly convex", "convexity": "convex"}
_NOUNS |= {"lipschitz continuity": "lipschitz"}
_APPEAL = re.compile(rf"\b(?:by|using|from|use|and)(?: the)? (?:#(\d+) )?({'|'.join(_NOUNS)}) of(?: the function)?$")
_DENIED = re.compile(r" (?:is|are|be)(?: \w+){0,3} (?:non|not) ?(?:convex|smooth|lipschitz|differentiable)")
# The quality of a function that a sentence says to lack one of the others.
IRREGULAR = "irregular"
# The cue of a property that a sentence only appeals to.
APPEAL = "appeal"


def is_denied(parts: Parts, at: int) -> bool:
    """As in "f is nonconvex" and "f is possibly not smooth"."""
    return bool(_DENIED.match("".join(f" {each}" if isinstance(each, str) else " #" for each in parts[at + 1 :])))


def placed(parts: Parts) -> list[str]:
    """The words of a sentence, with # and its place for an inline formula, and @ for a display."""
    return [("@" if x.displayed else f"#{k}") if isinstance(x, Formula) else x for k, x in enumerate(parts)]


def appealed_to(parts: Parts, at: int, rows: dict[int, Row]) -> Iterator[tuple[str, Row]]:
    """The property in "by the L-smoothness of f", which holds for that sentence."""
    words = placed(parts)
    found = _APPEAL.search(" ".join(words[:at]))
    if (
        found
        and not {"not", "cannot", "without"} & set(words)
        and re.match(r",|:|@|we|and|gives|yields|implies|$", "".join(words[at + 1 : at + 2]))
    ):
        quality = _NOUNS[found[2]]
        if (found[1] is None) == (quality == "convex") and (found[1] is None or int(found[1]) in rows):
            yield quality, _constant(rows[int(found[1])]) if found[1] else ()


def said_of(parts: Parts, at: int, rows: dict[int, Row]) -> Iterator[tuple[str, Row]]:
    """The properties of the function that the formula at this place names, each with its constant."""
    words = placed(parts)
    before, after = "".join(word + " " for word in words[:at]), "".join(" " + word for word in words[at + 1 :])
    members = re.search(r" for (?:all |every |each |any )?#(\d+)", after)
    if members and (index := rows.get(int(members[1]), ())[:1]) and spell(index) == spell(rows[at][0].sub):
        after = after.replace(members[0], "", 1)
    if not all(word in _LEADING or word[0] in "#@" for word in words[:at]) or "respectively" in words:
        return
    # "That is" may go on to the usual definition of smoothness, and otherwise gives the words a meaning of its own.
    usual = re.search(r"(?: ,)? (?:i e|that is)(?: ,| :)? [#@]", after)
    shown = spell(rows.get(at + len(after[: usual.end()].split()), ())) if usual else ""
    after = after[: usual.start()] if usual and _USUAL.fullmatch(shown) else after
    leading = _BEFORE.search(before) if re.match(rf"{_ENDS}| (?:satisfies|is|has|@)", after) else None
    for said in (found["said"] for found in (leading, _AFTER.match(after)) if found):
        for quality, phrase in _PHRASES.items():
            for found in re.finditer(phrase, said):
                places = [int(each) for each in found.groups() if each]
                yield from [(quality, _constant(rows[places[0]]) if places else ())] * set(places).issubset(rows)
            said = re.sub(phrase, "", said)


def _constant(row: Row) -> Row:
    """The L of "L > 0"."""
    return row[: next((k for k, piece in enumerate(row) if piece.kind == "relation"), len(row))]
