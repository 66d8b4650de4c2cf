"""What a sentence makes of each of its formulas, and what its words say about the names in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from rpsym.paper.facts.words import (
    GLUE,
    MOODS,
    NOUNS,
    QUALIFIERS,
    SQUARES,
    SUBORDINATE,
    Mood,
    affirmed,
    properties,
    word_set,
)
from rpsym.paper.structure.scan import Formula
from rpsym.paper.syntax.pieces import Row

Parts = Sequence[str | Formula]
_ARTICLES = ("a", "an", "the", "any", "some", "every", "all", "two", "each")
_LINKING = ("is", "are", "be", "denote", "denotes")
_ENDS = word_set(", ; : ( ) with of that which whose in for such so then if to we on by from where as at")
_JOINING = word_set("times plus minus over with by from to on onto")
_AT = ("at", "around", "near", "about", "from", "until")
_NAMES = (["name"], ["name", "(", "name", ")"])
_ASSURING = word_set("can easy straightforward easily readily")
_DOUBTING = word_set("if once not no only whether provided unless suppose hope")
_SQUARE = re.compile(rf"\b(hessian( matrix)?|({'|'.join(SQUARES)}) matrix)(?P<more> (?!(and|matrix)$|\w+ed\b)\w)?")
_ACROSS = re.compile(r"# with #|\b(against|between|test|convolution\w*|with entries)\b")
_REACH = 7
_AIM_REACH = 12


@dataclass(frozen=True)
class Bearing:
    """The mood of a formula, and the word that set it. With `trailing`, it qualifies the display before it.

    It is `direct` if only glue stands between that word and the formula, and `qualified` if words after it weaken it.
    """

    mood: Mood
    cue: str = ""
    trailing: bool = False
    direct: bool = True
    qualified: bool = False
    # Whether it names a point at which something else is looked at, as in "continuous at t = 0".
    is_point: bool = False


def bearings(parts: Parts, related: set[int]) -> dict[int, Bearing]:
    """The bearing of each formula, by its place in the sentence. `related` are the places of those with a relation."""
    found: dict[int, Bearing] = {}
    main = current = Bearing("state")
    # Whether the clause has said something since its cue, and whether the last display is still being qualified.
    filled = after_display = False
    cued = 0
    for at, part in enumerate(parts):
        before = parts[at - 1] if at else ""
        if isinstance(part, Formula):
            direct = _is_direct(parts, at, cued)
            if part.displayed:
                far = current.mood in ("aim", "deny", "solve") and at - cued > _AIM_REACH
                spent = filled and current.mood != "aim" and before not in ("and", "that", "by", "as", "if")
                stale = current.cue in ("with", "take", "taking", "set", "write", "choose", "substituting") and (
                    before != current.cue or (before == "with" and not current.trailing)
                )
                stale |= far or before == "case"
                # A sentence that starts with "when" or "setting" has its main clause still to come.
                opened = current.cue in SUBORDINATE and current.cue in parts[:3] and not parts[at + 1 :]
                stale |= opened and (filled or not direct or before == ",")
                closed = current.mood == "for" or stale or (spent and _closes(parts, at, related))
                current = (
                    main if closed and current is not main and not stale else Bearing("state") if closed else current
                )
                # "Using ..." and "by ..." lead to a claim.
                found[at] = current = Bearing("state" if current.mood == "reason" else current.mood, current.cue)
                main, filled, after_display = current, True, True
            else:
                # "For" speaks of a formula that follows soon.
                if current.mood == "for" and at - max([cued, *found]) > _REACH:
                    current = main
                found[at] = current
                filled |= (at in related and current.mood != "for") or current.mood == "if"
            found[at] = replace(found[at], direct=direct, qualified=_is_qualified(parts, at), is_point=before in _AT)
        elif part == ";" and not current.trailing:
            main = current = Bearing("state")
        elif part in MOODS and (mood := _mood(parts, at, current)):
            leads_on = mood == "state" or before in ("and", "while", "whereas", ";")
            after_display &= not (leads_on and (mood == "state" or not current.trailing))
            current, cued = Bearing(mood, part, after_display), at
            main, filled = (main, filled) if mood in ("for", "reason") else (current, False)
            main = Bearing("state") if mood in ("for", "reason") and filled and main.mood == "if" else main
        elif part == ")" or (part in (",", ":") and current.mood in ("for", "reason") and not _lists(parts, at)):
            current = main if current.mood in ("for", "reason") else current
        elif part == "," and current.mood == "if" and filled and not _lists(parts, at):
            main = current = Bearing("state")
        elif (
            part == ","
            and current.mood == "assume"
            and cued < at - 2
            and isinstance(parts[min(at + 1, len(parts) - 1)], Formula)
        ) or (part not in (",", ":", *MOODS) and current.mood == "if" and current is main):
            filled = True
    return found


def _is_direct(parts: Parts, at: int, cued: int) -> bool:
    words = takewhile(lambda part: isinstance(part, str), reversed(parts[cued + 1 : at]))
    return all(word in GLUE or properties([str(word)])[0] for word in words)


def _is_qualified(parts: Parts, at: int) -> bool:
    """As in "x = 0 or", "x < 1 with high probability" and "w_i = 1 for treated units"."""
    after = list(takewhile(lambda part: part not in (",", ";", "then", "where", "be"), parts[at + 1 : at + _REACH]))
    words = list(takewhile(lambda part: isinstance(part, str), after))
    worded = words[:1] == ["for"] and len(words) == len(after) and not GLUE.issuperset(words[:2])
    return parts[at - 1 : at] == ["or"] or worded or "otherwise" in after or not QUALIFIERS.isdisjoint(words[:4])


def _mood(parts: Parts, at: int, current: Bearing) -> Mood | None:
    word, before = parts[at], parts[at - 1] if at else ""
    after = parts[at + 1] if at + 1 < len(parts) else ""
    mood = MOODS[str(word)]
    if (word, after) in (("let", "us"), ("let", "s"), ("so", "that")) or (before, word) == ("this", "case"):
        return "state" if current.mood != "aim" else None
    if word == "as" and before in ("soon", "long") and current.mood in ("state", "reason"):
        return "if"
    if current.mood in ("define", "assume", "aim", "deny", "solve"):
        # These go on with the clause, as in "define f by" and "suppose that x has".
        if word in ("as", "by"):
            return current.mood
        if word in ("have", "has", "holds", "which", "so") and (before != "we" or current.mood == "aim"):
            return None
    if (before, word) in (("square", "roots"), ("well", "defined")) or (
        word == "sufficient" and str(after).startswith("statistic")
    ):
        return None
    if word == "event" and list(parts[max(at - 2, 0) : at]) in (["on", "the"], ["under", "the"]):
        return "if" if current.mood in ("state", "reason") and (after == "that" or isinstance(after, Formula)) else mood
    if word == "event" and isinstance(after, str) and after.isalpha() and after not in (*MOODS, *GLUE, *_ENDS):
        return None  # as in "event times"
    if word in ("show", "prove", "verify") and not _ASSURING.isdisjoint(parts[:at][-2:]):
        return "state" if current.mood in ("state", "reason", "for") and _DOUBTING.isdisjoint(parts) else mood
    if word == "apply":
        return mood if before == "and" and current.mood != "deny" else None
    if before == "not" and mood == "assume":
        return None
    if mood == "assume" and {"work", "works", "analyses", "literature", "authors"} & set(parts[:at][-3:]):
        return "deny"
    if word == "assumption" and after != "that":
        return "reason"
    if word == "given" and (after == "by" or after == "as"):
        return "state"
    if word in ("with", "set", "take", "taking", "write", "case", "under", "given", "call", "or", "not"):
        # These are cues only right before a formula, or where their subject makes them so.
        if not isinstance(after, Formula) and not (word == "not" and before in ("is", "does", "do", "need", "may")):
            return mood if word in ("case", "under") and at == 0 else None
        if word == "write" and ((before != "we" and at) or (isinstance(after, Formula) and after.displayed)):
            return "state"
    if mood == "for" and word != "for" and current.mood == "for":
        return None
    return mood


def _lists(parts: Parts, at: int) -> bool:
    """Whether a comma stands in a list of formulas that goes on to an "and" or a "then"."""
    for part in parts[at + 1 : at + 8]:
        if part in ("and", "then"):
            return True
        if part != "," and not (isinstance(part, Formula) and not part.displayed):
            break
    return False


def _closes(parts: Parts, at: int, related: set[int]) -> bool:
    """Whether a display starts a clause of its own, as it does in "Setting $x = 0$, ..."."""
    before = parts[at - 1]
    if isinstance(before, Formula):
        return not before.displayed
    return before in (",", ":") or any(k in related for k in range(at))


def described(parts: Parts, at: int, rows: dict[int, Row], related: bool) -> Iterator[tuple[str, Row]]:
    """The nouns and properties that the words give to the names in a formula. A size comes with its formula."""
    start = at
    while start > 1 and parts[start - 1] in ("and", ",") and _is_names(parts[start - 2], rows.get(start - 2)):
        start -= 2
    end = at
    while end + 2 < len(parts) and parts[end + 1] in ("and", ",") and _is_names(parts[end + 2], rows.get(end + 2)):
        end += 2
    before = _phrase(
        parts, range(start - 1 - (start > 1 and parts[start - 1] == "," and parts[start - 2] in NOUNS), -1, -1), rows
    )[::-1]
    # In "the inverse of A is ..." and "B times A is ...", the words are about something else than A.
    joined = start > 1 and parts[start - 1] in _JOINING and isinstance(parts[start - 2], Formula)
    owned = (start > 0 and parts[start - 1] == "of") or (
        joined and parts[end + 1 : end + 2] in (["is"], ["are"], ["be"])
    )
    if (
        owned
        and start > 1
        and parts[start - 2] == "symmetry"
        and {"by", "using", "from"} & set(parts[: start - 2][-2:])
    ):
        yield "symmetric", ()
    # In "v is a unit vector $...$" the phrase is about v.
    phrases = [] if before and before[0] > 1 and parts[before[0] - 1] in _LINKING[:3] and related else [before]
    if end + 1 < len(parts) and not owned:
        linked = parts[end + 1] in _LINKING
        if parts[end + 1] in ("depend", "depends"):
            yield "function", ()
        after = _phrase(parts, range(end + 1 + linked, len(parts)), rows)
        trailing = [parts[k] for k in after]
        following = parts[after[-1] + 1] if after and after[-1] + 1 < len(parts) else ""
        # As in "with U orthogonal".
        linked |= (
            start > 0 and parts[start - 1] == "with" and set(properties(list(map(str, trailing)))[1]) <= {",", "and"}
        )
        goes_on = isinstance(following, Formula) and not following.displayed and trailing[-1:] not in (["and"], [","])
        if (linked or (related and trailing[:1] not in ([], ["and"]))) and not {"space", "field"} & set(
            map(str, trailing)
        ):
            phrases += [after] if not goes_on else []
    for phrase in phrases:
        words = [part for k in phrase if isinstance(part := parts[k], str)]
        nouns = [NOUNS[word] for word in words if word in NOUNS][-1:]
        flags, left = properties(words)
        flags = flags if phrase is before else affirmed(words)
        flags = [] if flags and _is_other_than_square(words, parts[phrase[-1] + 1 :]) else flags
        nouns = ["matrix"] if nouns == ["operator"] and (flags or "linear" in words) else nouns
        nouns = ["operator"] if not nouns and "projection" in words and "convex" in parts else nouns
        # Before a name, only the words that stand right by it are about it.
        if phrase is before and not nouns and (left[-1:] == words[-1:]):
            continue
        yield from ((quality, ()) for quality in (*nouns, *flags))
        for k in phrase:
            if k in rows and (any(piece.is_sign(r"\times") for piece in rows[k]) or nouns == ["vector"]):
                yield "size", rows[k]


def _is_other_than_square(words: Sequence[str], later: Parts) -> bool:
    """Whether a noun for a symmetric matrix only qualifies another noun, or the matrix is of one thing with another."""
    found = _SQUARE.search(" ".join(words))
    rest = " ".join(part if isinstance(part, str) else "#" for part in later)
    return found is not None and bool(found["more"] or _ACROSS.search(rest))


def _is_names(part: str | Formula, row: Row | None) -> bool:
    return (
        isinstance(part, Formula)
        and row is not None
        and [x.kind if x.kind == "name" else x.text for x in row] in _NAMES
    )


def _phrase(parts: Parts, places: range, rows: dict[int, Row]) -> list[int]:
    """The places of the words of one noun phrase, with the formula that gives its size."""
    found: list[int] = []
    for at in places[:_REACH]:
        part, following = parts[at], parts[at + 1] if at + 1 < len(parts) else ""
        if isinstance(part, Formula):
            sized = any(p.is_sign(r"\times") for p in rows.get(at, ())) and all(p.kind != "relation" for p in rows[at])
            if part.displayed or not (sized or following in ("dimensional", "vector")):
                break
        elif part == "of" and following == "size" and places.step > 0:
            continue
        elif (part in _ENDS and not (part == "," and found and properties([str(parts[at - 1])])[0])) or (
            part in _LINKING or (part in MOODS and part not in ("not", "or", *_ARTICLES))
        ):
            break
        found.append(at)
        if part in _ARTICLES and places.step < 0:
            break
    return found
