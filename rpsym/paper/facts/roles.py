"""Make statements of the chains of one formula: each relation sign gets its role and its reach."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise

from rpsym.paper.facts import summands
from rpsym.paper.facts.prose import Bearing
from rpsym.paper.facts.statement import FOREVER, SUPPOSED, Head, Role, Setting, Statement, head_of, letters_of
from rpsym.paper.facts.words import SEQUELS, SUBORDINATE, properties
from rpsym.paper.syntax.brackets import depths, outer_items
from rpsym.paper.syntax.chains import Chain, chains_of
from rpsym.paper.syntax.pieces import Piece, Row, inside, spell, split, unpunctuated
from rpsym.paper.syntax.standard import DIVERGENCES, ENTROPIES, plain
from rpsym.paper.tex.vocabulary import CLAIMS, DEFINING
from rpsym.terms.errors import InputError

_SETS = (r"\in", r"\sim", r"\subset", r"\subseteq", r"\notin")
_ONE_WAY = "only one direction of an equivalence with several formulas on a side is checked."
_HERE = re.compile("this (sub)?section")
_REASONED = re.compile(r"\b(by|using) (the )?(bayes|chain rule|product rule)")
_CHOOSING = ("set", "take", "choose", "with", "assume", "let")
_GENERAL = ("E", "min", "max", "inf", "sup")
_IN_LAW = ("d", "D", "L", "law", r"\mathcalD", r"\mathcalL")


@dataclass(frozen=True)
class Reach:
    """The formulas from which a statement holds, and at which its sentence and its paragraph end."""

    start: int
    sentence: int
    paragraph: int


class Roles:
    """`mode` is "given" after that comment. `seen` are the names that the paper has used, and gains those defined.

    A defined name is there once more, with = after it.
    """

    def __init__(self, setting: Setting, bearing: Bearing, reach: Reach, seen: set[str], mode: str = "") -> None:
        self._setting = setting
        self._bearing = bearing
        self._reach = reach
        self._seen = seen
        self._mode = mode
        self._made: dict[Chain, list[Statement]] = {}
        self._found: list[Statement] = []

    def statements(self, chains: Sequence[Chain], notes: Sequence[Row]) -> list[Statement]:
        for chain in chains:
            self._made[chain] = self._chain(chain)
            self._seen |= {each.head.key for each in self._made[chain] if each.head and each.role == "definition"}
            self._seen |= {each.head.key + "=" for each in self._made[chain] if each.head and each.role == "definition"}
        for chain, links in self._made.items():
            for cell in chain.conditions:
                self._beside(cell.row, "condition", links)
            for row in chain.reasons:
                self._beside(row, "remark", links)
            if chain.arrow:
                self._implication(chain, links)
        for row in notes:
            self._beside(row, "remark", [link for links in self._made.values() for link in links])
        return self._found

    def _chain(self, chain: Chain) -> list[Statement]:
        links: list[Statement] = []
        sides = [unpunctuated(tuple(side)) for side in chain.sides]
        if not chain.signs and self._setting.displayed:
            hidden = (
                p for p in inside(sides[0]) if p.kind == "unknown" or (p.kind == "fault" and p.note == "relation")
            )
            if (piece := next(hidden, None)) and (piece.kind == "fault" or 0 < sides[0].count(piece) < len(sides[0])):
                cause = (
                    piece.text
                    if piece.kind == "fault"
                    else f"{piece.text} is not known, and may be a relation. Define it in a context file."
                )
                self._found.append(Statement("claim", (), piece, (), self._setting, self._setting.at, unread=cause))
        for at, sign in enumerate(chain.signs):
            left, right = sides[at : at + 2]
            if sign.text == "=" and sign.note.strip("\\") in _IN_LAW:
                sign = replace(sign, text=r"\overset{d}{=}")
            role, head, swapped = self._role(chain, at, sign.text, left, right)
            if swapped:
                left, right = right, left
            made = Statement(
                role, left, sign, right, self._setting, head=head, caveat=chain.caveat, before=tuple(links)
            )
            made.last = at + 1 == len(chain.signs)
            self._scope(made, chain)
            if sign.note in ("?", "!"):
                made.caveat = f"the {sign.note} on its sign says that it is not claimed."
            if sign.note == "c":
                made.doubt = "the c on its sign may mean up to a constant."
            if names := summands.named(made, self._seen):
                made.role = made.role if names[0].doubt else "definition"
                self._add(names)
            parts = list(spread(made))
            links += parts
            self._found += parts
        return links

    def _role(self, chain: Chain, at: int, sign: str, left: Row, right: Row) -> tuple[Role, Head | None, bool]:
        """The role of a link, the name that it is about, and whether that stands on its right."""
        setting, mood = self._setting, self._bearing.mood
        block = setting.block.kind
        if setting.block.is_figure and not setting.displayed:
            return "aside", None, False
        head = head_of(left, setting.notation, setting.commented) if at == 0 or sign in DEFINING else None
        if sign in DEFINING or sign == r"\gets":
            other = head_of(right, setting.notation)
            if other and (sign == "=:" or (head is None and other.key not in self._seen)):
                return "definition", other, True
            if head or sign == r"\gets":
                return "definition" if head else "aside", head, False
        if sign in _SETS and not (sign == r"\in" and _interval(right)):
            listed = all(piece.kind == "name" or piece.is_sign(",", r"\dots") for piece in left)
            # The law of a product, or of what has a definition, follows from other laws.
            derived = spell(left) + "=" in self._seen or any(a.kind == b.kind == "name" for a, b in pairwise(left))
            listed &= not (derived and sign == r"\sim" and mood == "state" and plain(spell(right)).startswith("N("))
            return "declaration" if listed or at or not setting.displayed else "claim", None, False
        listing = any(piece.is_sign(",") for piece, level in zip(right, depths(right), strict=True) if not level)
        if sign == "=" and listing and letters_of(left):
            return "declaration", None, False
        head = head if sign in ("=", r"\equiv") else None
        known = (
            head is None
            or head.key in self._seen
            or head.key.replace("^2", "") in self._seen
            or spell((head.name,)) in setting.declared.spelled
            or self._is_standard(head, right)
        )
        # Without a word that defines, f(x) = 0 is an equation, and a script on a declared name picks an entry.
        unmarked = head is not None and letters_of(right) and head.name.text not in setting.declared.names
        unmarked = unmarked and not (head and head.name.text in setting.declared.sequences)
        new = not (known or chain.arrow or chain.is_premise) and bool(unmarked or self._mode)
        defining = chain.explains or mood == "define" or block in ("algorithm", "definition")
        if (
            head
            and not (chain.arrow or self._is_of_own_law(head, left, right))
            and ((defining and mood != "if") or (new and self._may_name(head)))
        ):
            return "definition", head, False
        if self._mode == "given":
            return "definition" if new else "hypothesis", head, False
        if sign not in CLAIMS and sign not in (r"\in", r"\propto", *DEFINING) and not setting.displayed:
            return "aside", None, False
        return self._by_mood(chain, at, head), head, False

    def _is_of_own_law(self, head: Head, left: Row, right: Row) -> bool:
        """Whether a display gives a density as a sum of others of its letter, or for a reason. That defines nothing."""
        is_density = head.name.text == "p" and head.parameters is not None and not (self._mode or head.name.sup)
        is_summed = bool(right) and right[0].is_sign(r"\sum", r"\int")
        is_reasoned = bool(_REASONED.search(" ".join(self._setting.prose)))
        return (
            is_density
            and (is_summed or is_reasoned)
            and self._setting.displayed
            and any(spell((x,)) == spell(left[:1]) for x in right)
        )

    def _is_standard(self, head: Head, right: Row) -> bool:
        """Whether it is a function that needs no definition, and the right side has not the form of one."""
        if head.parameters is None or any(p.is_sign(r"\int", r"\sum") or p.note in _GENERAL for p in right):
            return False
        name, words = plain(spell((head.name,))), self._setting.prose
        if name in (*DIVERGENCES, *ENTROPIES * ("entropy" in words)):
            return all(spell((each,)) in self._seen for each in head.parameters)
        return (name, len(head.parameters)) == ("N", 3) or bool(re.fullmatch(r"\\(lambda|sigma)_(min|max)", name))

    def _may_name(self, head: Head) -> bool:
        """Whether a plain = may name something new here. After "hence" or "we get" it is a result."""
        bearing = self._bearing
        drawn = bearing.cue in SEQUELS or bearing.cue in (
            "get",
            "have",
            "obtain",
            "gives",
            "yields",
            "giving",
            "yielding",
            "implying",
            "follows",
            "implies",
        )
        # "Suppose that f(x) = g(x)" may speak of one point.
        indexed = any(self._setting.notation.is_index(piece.text) for piece in inside((*head.name.sub, *head.name.sup)))
        every = not indexed or (self._setting.sentence is not None and "all" in self._setting.sentence.words)
        supposed = bearing.mood == "assume" and ((head.parameters is None and every) or bearing.cue == "consider")
        return (bearing.mood == "state" or supposed) and not drawn and self._setting.block.kind != "theorem"

    def _by_mood(self, chain: Chain, at: int, head: Head | None) -> Role:
        setting, mood, alone = self._setting, self._bearing.mood, len(chain.signs) == 1
        claim: Role = "claim" if setting.displayed else "remark"
        after_name = at > 0 and chain.signs[0].text in ("=", *DEFINING) and chain.signs[at].text == "="
        if setting.block.kind == "algorithm":
            return "aside"
        if chain.arrow and mood not in ("aim", "deny"):
            return claim
        if self._sets_to_zero(chain, at):
            return "equation"
        if self._bearing.cue == "consider" and setting.displayed and not (alone or head):
            return claim
        if setting.block.kind in ("assumption", "definition") or (mood == "assume" and not self._is_remote()):
            # An equation further on in a displayed chain works out the side before it.
            worked = at > 0 and setting.displayed and chain.signs[at].text == "=" and _share_letters(chain, at)
            return claim if after_name or worked else "hypothesis"
        if mood == "define" or chain.explains:
            introduced = not setting.displayed or chain.explains or self._bearing.cue in ("let", "where", "with")
            introduced &= chain.explains or not self._is_remote()
            return "hypothesis" if introduced and (alone or chain.signs[at].text != "=") else claim
        if mood in ("if", "for"):
            return claim if after_name else "condition"
        if mood == "solve" and alone:
            return "equation"
        if mood in ("aim", "deny"):
            # A chain after "we show" is the proof itself.
            return "aside" if not setting.displayed else "aim" if alone or mood == "deny" else claim
        return claim

    def _is_remote(self) -> bool:
        """Whether other words part the formula from its cue. Only "suppose" and its kin reach across those."""
        bearing = self._bearing
        return not (bearing.direct or bearing.cue.startswith(("suppos", "assum", "throughout")))

    def _sets_to_zero(self, chain: Chain, at: int) -> bool:
        words = self._setting.prose
        zero = chain.signs[at].text == "=" and "0" in (
            spell(chain.sides[at]),
            spell(unpunctuated(tuple(chain.sides[at + 1]))),
        )
        slope = any(
            piece.is_sign(r"\nabla", r"\partial") or piece.text in ("d", r"\mathrm{d}")
            for side in chain.sides
            for piece in inside(side)
        )
        return (
            zero
            and slope
            and (chain.is_premise or bool({"setting", "set", "zero", "solve", "solving", "equating"} & set(words)))
        )

    def _scope(self, made: Statement, chain: Chain) -> None:
        reach, bearing, setting = self._reach, self._bearing, self._setting
        words = setting.prose
        made.cue = bearing.cue
        made.start = setting.at if made.role in ("claim", "aim") else reach.start
        valued = not letters_of(made.right) and made.sign.text in ("=", ":=")
        is_point = bearing.is_point and not setting.displayed
        if made.role == "condition":
            made.stop = (
                reach.start
                if bearing.trailing
                else reach.sentence
                if bearing.mood == "if" or valued
                else reach.paragraph
            )
            made.stop = FOREVER if setting.block.kind == "case" and words[:1] == ["case"] else made.stop
        elif (valued and (bearing.cue in SUBORDINATE or is_point)) or (
            made.role == "remark" and SUBORDINATE & set(words[:1])
        ):
            made.stop = reach.sentence
        elif setting.block.is_text and not setting.displayed and (valued or (made.role == "remark" and not made.head)):
            made.stop = reach.paragraph
        elif made.role == "equation":
            made.stop = setting.at + 12
        made.standing = bearing.mood != "assume" or (bearing.cue == "throughout" and not _HERE.search(" ".join(words)))
        if made.role == "definition" and made.head:
            made.renews = (made.head.key,)
            # A plain = for a name that is in use may give it a value for one example only.
            made.standing = (
                made.sign.text != "=" or made.head.key not in self._seen or bearing.cue.startswith(("defin", "denot"))
            )
            made.standing |= "from now on" in " ".join(words)
            is_local = bool(_HERE.search(" ".join(words))) or (made.is_special and not valued)
            made.standing &= not (is_local and made.sign.text == "=" and bearing.cue in _CHOOSING)
            if not (made.standing or setting.displayed or bearing.cue in ("let", "where")) and setting.block.is_text:
                made.stop = min(made.stop, reach.paragraph)
            if setting.block.kind == "algorithm" and valued and not made.head.name.scripted:
                made.unread = "it may be only a starting value."
            own = spell((made.head.name,))
            # Y(1) is not Y.
            right = made.right
            called = [
                a for a, b, c in zip(right, right[1:], right[3:], strict=False) if b.is_sign("(") and c.is_sign(")")
            ]
            # The B of Q_B is only a label.
            called += [x for piece in inside(right) if piece.kind == "name" and len(piece.sub) == 1 for x in piece.sub]
            uses = (p for p in inside(right) if not any(p is each for each in called))
            if made.head.parameters is None and any(own in (spell((p,)), spell((replace(p, sup=()),))) for p in uses):
                made.unread = "it updates its own name."
            branched = setting.sentence is not None and setting.sentence.is_branch
            branched |= setting.block.kind == "algorithm" and bool({"if", "else", "otherwise"} & set(words))
            if branched or chain.caveat or any(_picks_a_case(cell.row) for cell in chain.conditions):
                made.unread = "it holds in one case only."
        if (bearing.qualified or setting.block.has_alternatives) and made.role in ("definition", *SUPPOSED):
            made.unread = "words beside it restrict it."
        if made.role == "claim" and bearing.mood in ("assume", "define") and not made.before:
            made.doubt = "it may be a hypothesis. If so, put `% rpsym given` before it."
        if made.role == "aim":
            made.caveat = made.caveat or "the paper only aims at it, or denies it."
        if made.role == "remark" or (
            made.role == "claim" and chain.is_premise and len(chain.signs) == 1 and not chain.arrow
        ):
            made.otherwise = "hypothesis" if setting.displayed else "remark"

    def _beside(self, row: Row, role: Role, links: Sequence[Statement]) -> None:
        """A condition or a reason that stands in the display, and holds for these links only."""
        for made in stated(row, role, self._setting):
            made.start, made.links = self._setting.at, tuple(links)
            if made.role == "definition" and made.head:
                made.links, made.renews = None, (made.head.key,)
            made.otherwise = "reason" * (made.role == "remark")
            self._add([made])

    def _add(self, statements: Sequence[Statement]) -> None:
        self._found += statements
        self._seen |= {each.head.key for each in statements if each.head and each.role == "definition"}

    def _implication(self, chain: Chain, links: list[Statement]) -> None:
        """What stands before an arrow is the hypothesis of what follows it."""
        arrow = chain.arrow.text if chain.arrow else ""
        earlier = [link for premise in chain.premises for link in self._made[premise]]
        if any(premise.caveat for premise in chain.premises) or not earlier:
            for link in links:
                link.doubt = "it may follow only from what stands before its arrow."
                link.caveat = link.caveat or next((premise.caveat for premise in chain.premises if premise.caveat), "")
            return
        if arrow == r"\therefore":
            for link in earlier:
                link.otherwise = "" if self._setting.displayed else link.otherwise
            return
        if arrow != r"\impliedby":
            self._suppose(
                [self._made[premise][-1] for premise in chain.premises if _is_single(self._made[premise])], links
            )
        if arrow in (r"\iff", r"\impliedby") and (first := earlier[-1]).otherwise:
            first.otherwise = ""
            siblings = [other for other in self._made if other.arrow is chain.arrow]
            if len(siblings) > 1 or len(chain.premises) > 1:
                first.unread = _ONE_WAY
            self._suppose(links[-1:], [first])
            first.caveat = first.caveat or chain.caveat or ("" if links else "it is one side of an equivalence.")
        # Neither side of an equivalence is asserted, and nor is what follows from a hypothesis.
        if arrow != r"\implies" or any(link.otherwise or link.cue == "arrow" for link in earlier):
            for link in (*links, *earlier):
                link.cue = "arrow"
                link.links = () if arrow != r"\implies" or link in earlier[:1] else link.links

    def _suppose(self, premises: Sequence[Statement], links: Sequence[Statement]) -> None:
        for premise in premises:
            role: Role = "equation" if premise.role == "equation" else "condition"
            self._found.append(replace(premise, role=role, links=tuple(links), otherwise="", before=(), cue="arrow"))


def _is_single(links: list[Statement]) -> bool:
    return len(links) == 1 or (bool(links) and links[-1].role == "equation")


def _picks_a_case(row: Row) -> bool:
    signs = [piece.text for piece in row if piece.kind == "relation"]
    ranged = r"\dots" in spell(row) or (
        signs in ([r"\ge"], [">"]) and row[-1].kind == "number" and row[0].text in "ijklmnt"
    )
    return any(sign != r"\in" for sign in signs) and not ranged


def stated(row: Row, role: Role, setting: Setting) -> Iterator[Statement]:
    """The statements in a short row, such as a condition or a `% rpsym assume`. Words may give a property."""
    ends = [comma for word, comma in pairwise(row) if comma.is_sign(",") and properties(_words((word,)))[0]]
    for item in split(unpunctuated(row), lambda piece: _words((piece,)) == ["and"] or any(piece is x for x in ends)):
        worded = [at for at, piece in enumerate(item) if piece.kind == "text" or piece.worded]
        last = next((at for at in worded if at and any(p.kind == "name" for p in item[:at] if not p.worded)), None)
        if last is not None and all(piece.kind != "relation" for piece in item[last:]):
            start = max(
                (
                    at + 1
                    for at in range(last)
                    if at in worded or (item[at].is_sign(",") and any(p.kind == "relation" for p in item[:at]))
                ),
                default=0,
            )
            flags, left = properties(_words(item[last:]))
            sign = Piece("relation", "is", item[last].token)
            for flag in flags:
                yield Statement(
                    "condition" if role == "remark" else role, item[start:last], sign, (), setting, quality=flag
                )
            if set(left) - {"is", "are", "a", "an", "matrix"}:
                yield Statement("aside", item[start:last], sign, (), setting, unread="it is said in words.")
            item = item[:start]
        kept = (piece for piece in item if piece.kind != "text" or any(map(str.isalpha, piece.text)))
        item = tuple(dropwhile(lambda piece: piece.kind == "text", kept))
        try:
            chains = chains_of(item, setting.notation)
        except InputError as error:
            chains = []
            yield Statement("aside", item, Piece("relation", "is", item[0].token), (), setting, unread=error.message)
        for chain in chains:
            yield from _plain(chain, role, setting)


def _plain(chain: Chain, role: Role, setting: Setting) -> Iterator[Statement]:
    for cell in chain.conditions:
        yield from stated(cell.row, role, setting)
    for row in chain.reasons:
        yield from stated(row, role, setting)
    for sign, left, right in zip(chain.signs, chain.sides, chain.sides[1:], strict=False):
        ranged = (sign.text in _SETS and not _interval(tuple(right))) or r"\dots" in spell(right)
        head = head_of(tuple(left), setting.notation) if sign.text in ("=", ":=") else None
        own: Role = "declaration" if ranged else "definition" if sign.text == ":=" and head else role
        yield from spread(Statement(own, tuple(left), sign, unpunctuated(tuple(right)), setting, head=head))


def _words(row: Row) -> list[str]:
    text = " ".join(piece.note if piece.worded else piece.text for piece in row if piece.kind == "text" or piece.worded)
    return "".join(each if each.isalpha() else " " for each in text.lower()).split()


def _interval(row: Row) -> tuple[Row, Row] | None:
    row = tuple(piece for piece in row if piece.kind != "gap")
    if len(row) < 5 or not row[0].is_sign("(", "[") or not row[-1].is_sign(")", "]") or row[-1].scripted:
        return None
    ends = outer_items(row[1:-1])
    return (ends[0], ends[1]) if len(ends) == 2 else None


def spread(made: Statement) -> Iterator[Statement]:
    """`a, b > 0` is said of each, and `x \\in [a, b)` is two bounds."""
    items = outer_items(made.left)
    if items[1:] and made.role not in ("claim", "definition") and all(len(item) == 1 for item in items):
        for item in items:
            if item[0].kind == "name":
                yield from spread(replace(made, left=item))
    elif made.sign.text == r"\in" and (ends := _interval(made.right)):
        brackets = [piece for piece in made.right if piece.kind != "gap"]
        low, high = (
            replace(made.sign, text=r"\le" if end.is_sign("[", "]") else "<") for end in (brackets[0], brackets[-1])
        )
        for left, sign, right in ((ends[0], low, made.left), (made.left, high, ends[1])):
            if not any(piece.is_sign(r"\infty") for piece in (*left, *right)):
                yield replace(made, left=left, sign=sign, right=right)
    else:
        yield made


def _share_letters(chain: Chain, at: int) -> bool:
    left, right = (letters_of(tuple(side)) for side in chain.sides[at : at + 2])
    return len(left & right) > 1
