"""Go through the outline once, and collect all that the paper and its comments state."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile
from operator import attrgetter

from rpsym.cache.questions import Watched
from rpsym.paper.facts import comments
from rpsym.paper.facts.cases import Cases, end_of_case, is_in_passing
from rpsym.paper.facts.conventions import Convention, said
from rpsym.paper.facts.declared import Declared
from rpsym.paper.facts.decompositions import factors_of
from rpsym.paper.facts.forms import note_forms
from rpsym.paper.facts.glosses import Glossary
from rpsym.paper.facts.laws import independent
from rpsym.paper.facts.prose import Bearing, bearings, described
from rpsym.paper.facts.ranges import restrict
from rpsym.paper.facts.regularity import APPEAL, IRREGULAR, appealed_to, is_denied, said_of
from rpsym.paper.facts.renaming import Renaming
from rpsym.paper.facts.roles import Reach, Roles, stated
from rpsym.paper.facts.separations import Separation, separations
from rpsym.paper.facts.statement import CHECKED, FOREVER, Role, Setting, Statement, head_of
from rpsym.paper.facts.words import DISOWNING, NEUTRAL, word_set
from rpsym.paper.structure.outline import Block, Outline, Sentence
from rpsym.paper.structure.scan import Directive, Formula
from rpsym.paper.syntax.chains import Chain, chains_of
from rpsym.paper.syntax.markup import SYSTEM, pieces_of
from rpsym.paper.syntax.notation import Notation, Usage
from rpsym.paper.syntax.pieces import Piece, Row, inside, listed, spell, unpunctuated
from rpsym.paper.tex.tokens import Token
from rpsym.paper.tex.vocabulary import ARROWS, CLAIMS, RELATIONS
from rpsym.terms.errors import InputError

_KEYWORDS = (
    "dims, index, let, define, assume, given, skip or dismiss; in a context file also `from line` or `from label`"
)
_IDLE = "this `% rpsym {}` has no display after it in its section. Put it right before the display."
_MOST_OF_PROOF = 40
_OF_A_STEP = re.compile(
    r"(in |for |to get )?the (first|second|third|fourth|last|final|above) (two )?(in)?(equalit|step|line)|this follows"
    r"|(in)?equality (\( )?(\w+ )?(\) )?(follows|uses|(holds|is) (since|because|by|due))"
)
# Further words between a reason and a formula may lead on to a conclusion.
_GIVES_REASON = re.compile(
    r"\b((due|thanks|owing) to|follows? (from|by)|since|because|we (have )?used?|uses)"
    r"( that| the fact that( (?!and\b)\S+)*| the( (?!and\b)\w+){1,2})?( and)?$"
)
_NO_REASON = word_set("so hence thus therefore then consequently get obtain conclude if when unless not false")
# The case in which a bound is attained is no hypothesis of that bound.
_OF_EQUALITY = re.compile(r"\bequality( holds| occurs)? (if|iff|when|whenever|only|exactly|precisely|for|at)\b")
_TIGHT = re.compile(rf"\b(tight|sharp|attained)\b|\b(with|an|where|here|and) {_OF_EQUALITY.pattern}")
# Reads a `dims`, `index` or `let` comment, whose sizes and laws are terms.
Declare = Callable[[Directive, Setting, "Facts"], Declared]


@dataclass
class Facts(Watched):
    """`signs` are the places of all displayed relation signs, each with its role if no statement has it."""

    statements: list[Statement] = field(default_factory=list)
    signs: dict[Token, str] = field(default_factory=dict)
    labels: dict[str, Block | Setting] = field(default_factory=dict)
    # The pairs of names that a sentence calls independent.
    independent: list[tuple[Statement, Statement]] = field(default_factory=list)
    separations: list[tuple[Statement, Separation]] = field(default_factory=list)
    by_letter: dict[str, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    renewals: dict[str, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    sentences: dict[int, Sentence] = field(default_factory=dict)
    assumed: list[Statement] = field(default_factory=list)
    # The displayed links of the proof of each theorem.
    proofs: dict[Block, list[Statement]] = field(default_factory=dict)
    # The forms that the paper gives a meaning of its own.
    forms: set[str] = field(default_factory=set)
    # The meanings that it gives to notation that has several, and all its words.
    conventions: dict[Convention, set[int]] = field(default_factory=dict)
    words: set[str] = field(default_factory=set)
    has_comments: bool = False
    found_places: dict[tuple[str, object], list[int]] = field(default_factory=dict)

    def places(self, letter: str, test: Callable[[Statement], object]) -> list[int]:
        """Where the statements that pass the test are among those with the letter."""
        if (key := (letter, test)) not in self.found_places:
            self.found_places[key] = [at for at, each in enumerate(self.by_letter.get(letter, ())) if test(each)]
        return self.found_places[key]

    def says(self, words: Iterable[str]) -> bool:
        """Whether any of the words stands anywhere in the paper."""
        return not self.words.isdisjoint(words)

    def around(self, statement: Statement, reach: int) -> list[Statement]:
        return self.statements[max(statement.number - reach, 0) : statement.number + reach]

    def beside(self, statement: Statement, reach: int, sentence: Sentence | None) -> list[Statement]:
        """Those around it that stand in this sentence."""
        return [each for each in self.around(statement, reach) if each.setting.sentence is sentence]

    def proof_of(self, claim: Statement) -> list[Statement]:
        """The last links of the proof of the theorem that states it."""
        return self.proofs.get(claim.setting.block, [])[-_MOST_OF_PROOF:]

    def in_order(self, statements: Iterable[Statement]) -> list[Statement]:
        return sorted(set(statements), key=attrgetter("number"))


def gather(outline: Outline, declare: Declare) -> Facts:
    return _Gatherer(outline, declare).facts()


class _Gatherer:
    def __init__(self, outline: Outline, declare: Declare) -> None:
        self._outline = outline
        self._declare = declare
        self._facts = Facts()
        self._usage = Usage()
        self._declared = Declared()
        self._rows: dict[int, tuple[int, Row | InputError, list[Row]]] = {}
        self._settings: dict[int, list[Setting]] = defaultdict(list)
        self._paragraph_ends: dict[int, int] = {}
        self._seen: set[str] = set()
        self._cases = Cases(self._facts.statements)
        self._glossary = Glossary()
        self._at = 0
        self._mode: tuple[Directive, Block] | None = None
        # The last display, its sentence's number and its last chain.
        self._display: tuple[Setting, int, list[Statement]] | None = None

    def facts(self) -> Facts:
        sentences = [item for item in self._outline.items if isinstance(item, Sentence)]
        for sentence in sentences:
            self._survey(sentence)
        # Comments say what each name is, in the paper's own spelling.
        if all(isinstance(item, Sentence | Token) for item in self._outline.items):
            self._rename(sentences)
        for item in self._outline.items:
            if isinstance(item, Sentence):
                self._sentence(item)
            elif isinstance(item, Token):
                self._unread(item, item.fault, self._setting(Block("paper"), None))
            else:
                self._directive(*item)
        for label, target in self._outline.labels.items():
            found = [target] if isinstance(target, Block) else self._settings[id(target[0])]
            self._facts.labels |= {label: found[0]} if found else {}
        return self._facts

    def _rename(self, sentences: list[Sentence]) -> None:
        renaming = Renaming()
        for sentence in sentences:
            rows = ((at, self._rows[id(x)][1]) for at, x in enumerate(sentence.parts) if isinstance(x, Formula))
            renaming.hear(sentence.parts, {at: row for at, row in rows if isinstance(row, tuple)})
        renaming.hear_braces([note for _, _, notes in self._rows.values() for note in notes])
        for key, (at, row, notes) in self._rows.items():
            if isinstance(row, tuple):
                self._rows[key] = at, renaming(row), list(map(renaming, notes))
        if renaming.has_adjoints:
            self._usage.note_adjoints()

    def _survey(self, sentence: Sentence) -> None:
        """Number the formulas, and note how each uses its letters."""
        self._facts.words.update(sentence.words)
        self._usage.hear(sentence.words, len(self._rows))
        for place, formula in ((k, part) for k, part in enumerate(sentence.parts) if isinstance(part, Formula)):
            at, notes = len(self._rows) + 1, list[Row]()
            try:
                row = pieces_of(formula.tokens, formula.opening.text, notes)
                self._usage.add(row, at)
                if not formula.displayed and {"iterate", "iterates"}.intersection(sentence.words):
                    self._usage.note_iterates(row, at)
                if len(row) == 1 and sentence.parts[place + 1 : place + 2] in (["smooth"], ["lipschitz"], ["strongly"]):
                    self._usage.note_constant(row[0], at)
                self._rows[id(formula)] = at, row, notes
            except InputError as error:
                self._rows[id(formula)] = at, error, []
            self._paragraph_ends[sentence.paragraph] = at

    def _setting(self, block: Block, sentence: Sentence | None, displayed: bool = False) -> Setting:
        declared = self._declared
        notation = Notation(self._usage, self._at, declared.spelled, declared.indices, declared.has_laws)
        return Setting(self._at, block, sentence, notation, declared, displayed, example=self._cases.example)

    def _add(self, statement: Statement) -> None:
        facts = self._facts
        statement.number = len(facts.statements)
        facts.statements.append(statement)
        statement.setting.block.first = statement.setting.block.first or statement.number
        statement.setting.statements.append(statement)
        for letter in statement.letters:
            facts.by_letter[letter].append(statement)
        facts.assumed += [statement] if statement.setting.commented else []
        if statement.role == "claim" and statement.links is None and (theorem := statement.setting.block.proves):
            facts.proofs.setdefault(theorem, []).append(statement)
        for key in statement.renews:
            facts.renewals[key].append(statement)

    def _unread(self, place: Token, cause: str, setting: Setting) -> None:
        setting.displayed = True
        self._add(Statement("claim", (), Piece("fault", cause, place), (), setting, setting.at, unread=cause))

    def _sentence(self, sentence: Sentence) -> None:
        self._facts.sentences[sentence.number] = sentence
        words = sentence.words
        if DISOWNING.intersection(words):
            sentence.cites.clear()
        sentence.block.cites |= sentence.cites
        self._cases.enter(sentence, self._at)
        formulas = {at: part for at, part in enumerate(sentence.parts) if isinstance(part, Formula)}
        rows = {at: row for at, each in formulas.items() if isinstance(row := self._rows[id(each)][1], tuple)}
        related = {at for at, row in rows.items() if any(piece.kind == "relation" for piece in row)}
        moods = bearings(sentence.parts, related)
        last = max((self._rows[id(formula)][0] for formula in formulas.values()), default=0)
        seen, first = set[str](), len(self._facts.statements)
        made: dict[int, list[Statement]] = {}
        for at, formula in formulas.items():
            self._at, count = self._rows[id(formula)][0], len(self._facts.statements)
            end = end_of_case(sentence, at, moods[at].cue)
            stop = max(self._rows[id(each)][0] for k, each in formulas.items() if k < end)
            reach = Reach(self._start(sentence, moods[at], formula), stop, self._paragraph_ends[sentence.paragraph])
            if formula.displayed:
                self._displayed(formula, sentence, moods[at], reach)
            elif at in rows:
                self._inline(sentence, at, rows, moods[at], reach, at in related)
            made[at] = self._facts.statements[count:]
            for each in (x for x in made[at] if not formula.displayed and is_in_passing(sentence, at, x)):
                each.stop, each.renews, each.caveat = min(each.stop, last), (), "it is only an example."
            if at in related:
                seen |= set(_keys(rows[at]))
                self._seen |= seen if formula.displayed and moods[at].mood != "state" else set()
        self._seen |= seen
        for each in (*factors_of(sentence.parts, made), *self._glossary.hear(sentence.parts, rows, made, moods)):
            self._add(each)
        self._facts.independent += independent(sentence.parts, made)
        for at, separation in separations(sentence.parts, rows):
            self._separate(sentence, rows[at], separation, made[at], moods[at].mood)
        restrict(self._facts.statements[first:], sentence.words)
        for statement in self._facts.statements[first:]:
            self._cases.add(statement)
            if words[:2] in (["for", "example"], ["for", "instance"]) and statement.role not in CHECKED:
                statement.stop = min(statement.stop, self._paragraph_ends[sentence.paragraph], last + 3)
        note_forms(self._facts.statements[first:], sentence.words, self._facts.forms)
        for convention, meaning in said(self._facts.statements[first:], words):
            self._facts.conventions.setdefault(convention, set()).add(meaning)

    def _separate(self, sentence: Sentence, row: Row, found: Separation, made: list[Statement], mood: str) -> None:
        """It holds from the display before, if its sentence explains a step of that."""
        if mood in ("aim", "deny"):
            return
        start = made[0].start if made else self._at
        start = self._display[0].at if self._display and _OF_A_STEP.search(" ".join(sentence.words)) else start
        sign = Piece("relation", "is", row[0].token)
        self._add(statement := Statement("aside", row, sign, (), self._setting(sentence.block, sentence), start))
        self._facts.separations.append((statement, found))

    def _start(self, sentence: Sentence, bearing: Bearing, formula: Formula) -> int:
        """A clause after a display speaks of that display, and so does a sentence that gives its reason."""
        if self._display is None or (formula.displayed and bearing.mood != "define"):
            return self._at
        setting, number, links = self._display
        before = _words_before(sentence, formula)
        is_of_bounds = all(each.sign.text != "=" for each in links)
        if _TIGHT.search(before) or (is_of_bounds and _OF_EQUALITY.search(before)):
            return self._at
        if number == sentence.number:
            return setting.at if bearing.trailing or _is_afterthought(sentence, bearing, before) else self._at
        explains = bearing.mood == "reason" or sentence.words[:1] in (["here"], ["where"])
        explains |= bool(_OF_A_STEP.match(" ".join(sentence.words)))
        follows = number == sentence.number - 1 and explains and not _leads_to_display(sentence)
        return setting.at if follows else self._at

    def _inline(
        self, sentence: Sentence, at: int, rows: dict[int, Row], bearing: Bearing, reach: Reach, related: bool
    ) -> None:
        row, setting = unpunctuated(rows[at]), self._setting(sentence.block, sentence)
        subject = row
        if related:
            # In "Case 1: x > 0" and "H_0: a = 0" the colon only ends a label.
            colon = next((k for k, piece in enumerate(row[:2]) if piece.is_sign(":")), -1)
            row = row if any(piece.text in (r"\to", r"\mapsto") for piece in row) else row[colon + 1 :]
            subject = row[: next((k for k, piece in enumerate(row) if piece.kind == "relation"), 0)]
            with suppress(InputError):
                chains = chains_of(row, setting.notation)
                for statement in Roles(setting, bearing, reach, self._seen).statements(chains, ()):
                    statement.renews += self._renewed(statement, bearing) if statement.role == "declaration" else ()
                    self._add(statement)
        qualities = list(described(sentence.parts, at, rows, related))
        # Where nothing supposes it, "f is convex" is a claim, and none that can be checked.
        if bearing.mood != "state" or sentence.block.kind == "assumption":
            qualities += said_of(sentence.parts, at, rows) if _is_on_whole_space(rows[at]) else ()
            subject = rows[at][:1] if len(rows[at]) > 1 and rows[at][1].is_sign(":") and qualities else subject
        items = listed(subject)
        named = all(len(item) == 1 and item[0].kind == "name" for item in items)
        for item in (item for item in (items if named else [subject]) if item):
            sign = Piece("relation", "is", item[0].token)
            role: Role = "condition" if bearing.mood in ("if", "reason") else "hypothesis"
            role = "aside" if bearing.mood in ("aim", "deny") else role
            stop = reach.sentence if role == "condition" and sentence.words[:1] != ["case"] else FOREVER
            if not related:
                mention = Statement(
                    "mention" if named else "aside", item, sign, (), setting, reach.start, cue=bearing.cue
                )
                mention.is_subject = named and at == min(rows)
                mention.renews = self._renewed(mention, bearing) if named else ()
                mention.stop = FOREVER if named or bearing.mood in ("define", "assume") else reach.sentence
                self._add(mention)
                if named and is_denied(sentence.parts, at):
                    self._add(replace(mention, quality=IRREGULAR, renews=()))
            for quality, size in (each for each in qualities if not _is_mixed(item, each[0], sentence.words)):
                standing = bearing.mood != "assume"
                made = Statement(role, item, sign, size, setting, reach.start, stop, quality=quality, standing=standing)
                self._add(replace(made, cue=bearing.cue))
            for quality, size in appealed_to(sentence.parts, at, rows) if named and not related else ():
                made = Statement("condition", item, sign, size, setting, reach.start, reach.sentence, quality=quality)
                self._add(replace(made, cue=APPEAL))

    def _renewed(self, statement: Statement, bearing: Bearing) -> tuple[str, ...]:
        """ "Let x be ..." and "for any x" bring in a new x."""
        words = statement.setting.prose
        fresh = bearing.cue in ("let", "define", "denote", "any", "every", "all", "each", "fix", "consider")
        fresh |= bearing.cue == "for" and bool({"any", "every", "all"} & set(words))
        fresh |= not bearing.cue and words[:3] in (["here", "is", "the"], ["here", "denotes", "the"])
        verbs = {"draw", "denote", "redefine", "replace", "stands"}
        fresh |= statement.is_subject and not verbs.isdisjoint(words[:4])
        name = spell(statement.left)
        return (name, name + "(") if fresh else ()

    def _displayed(self, formula: Formula, sentence: Sentence, bearing: Bearing, reach: Reach) -> None:
        _, row, notes = self._rows[id(formula)]
        first = next((token for token in formula.tokens if token.text in RELATIONS), formula.opening).line
        for directive in (each for each in formula.directives if each.line <= first):
            self._directive(directive, sentence.block)
        later = [each for each in formula.directives if each.line > first]
        mode = self._take_mode(sentence.block)
        setting = self._setting(sentence.block, sentence, displayed=True)
        setting.commented = mode == "given"
        setting.words = _loose_words([row, *notes] if isinstance(row, tuple) else ())
        self._settings[id(formula)].append(setting)
        for sign in _signs(formula, row):
            self._facts.signs[_place(sign.token)] = (
                mode if mode == "skip" else "arrow" if sign.text in ARROWS else "inner"
            )
        found: list[Statement] = []
        try:
            if isinstance(row, InputError):
                raise row
            if mode != "skip":
                chains = chains_of(row, setting.notation, one_formula="multline" in formula.opening.text)
                before = self._carried(chains, formula)
                found = Roles(setting, bearing, reach, self._seen, mode).statements(chains, notes)
                for statement in found if any(piece.note == "narrow" and piece.kind == "gap" for piece in row) else ():
                    statement.doubt, statement.is_loose = "the number in brackets at its end may be a factor.", True
                for statement in found if any(piece.note == SYSTEM and piece.kind == "gap" for piece in row) else ():
                    statement.doubt = statement.doubt or "the equations of a system may be ones to solve."
                for statement in found[: len(chains[0].signs)] if before else ():
                    statement.before = (*before, *statement.before)
        except InputError as error:
            if mode != "skip":
                self._unread(formula.opening, error.message, setting)
        for statement in found:
            while later and later[0].line <= statement.place.line and statement.links is None:
                self._directive(later.pop(0), sentence.block)
                setting = replace(self._setting(sentence.block, sentence, True), statements=setting.statements)
            statement.setting = setting
            self._add(statement)
        for directive in later:
            self._directive(directive, sentence.block)
        links = [each for each in found if each.links is None and each.role != "declaration"]
        self._display = setting, sentence.number, [*links[-1].before, links[-1]] if links else []
        if not links and isinstance(row, tuple) and mode != "skip":
            self._display = (
                setting,
                sentence.number,
                [Statement("aside", (), Piece("gap", "", formula.opening), row, setting)],
            )

    def _carried(self, chains: list[Chain], formula: Formula) -> list[Statement]:
        """A display that starts with a relation sign goes on from the one above it."""
        if not (chains and not chains[0].sides[0] and formula.goes_on and self._display and self._display[2]):
            return []
        links = self._display[2]
        chains[0].sides[0] = list(links[-1].right)
        links[-1].last = False
        return [link for link in links if link.left]

    def _take_mode(self, block: Block) -> str:
        waiting, self._mode = self._mode, None
        if waiting is None:
            return ""
        directive, home = waiting
        sections = [[each for each in b.outward() if each.kind == "section"][:1] for b in (home, block)]
        if sections[0] != sections[1]:
            raise directive.place.error(_IDLE.format(directive.keyword))
        return directive.keyword

    def _directive(self, directive: Directive, block: Block) -> None:
        """A comment of the wrong form makes the file unusable. One whose formula cannot be read is an unknown step."""
        self._facts.has_comments = True
        setting = self._setting(block, None)
        setting.commented = True
        try:
            match directive.keyword:
                case "given" | "skip":
                    self._mode = directive, block
                case "dims" | "index" | "let":
                    self._declared = self._declare(directive, setting, self._facts)
                    self._facts.found_places.clear()  # More statements are to come.
                case "define":
                    self._define(unpunctuated(pieces_of(directive.tokens)), setting)
                case "assume":
                    tokens, every = comments.quantified(directive.tokens)
                    found = list(stated(pieces_of(tokens), "hypothesis", setting))
                    if not found:
                        raise InputError("a hypothesis needs a relation. Write one such as `% rpsym assume n \\ge p`.")
                    for statement in found:
                        if self._declared.counters & {spell(statement.left), spell(statement.right)}:
                            raise InputError(
                                "an index over \\mathbb{N} takes every value in a hypothesis, so it has no bound. "
                                "Shift it, as in a_{t+5}, or declare a fixed number with `let T \\in \\mathbb{N}`."
                            )
                        self._add(replace(statement, start=self._at, standing=True, every=every))
                case other:
                    raise InputError(f"`% rpsym {other}` is not a declaration. Use {_KEYWORDS}.")
        except InputError as error:
            raise directive.place.error(error.message) from None

    def _define(self, row: Row, setting: Setting) -> None:
        at = next((k for k, piece in enumerate(row) if piece.kind == "relation"), 0)
        head = head_of(row[:at], setting.notation, worded=True) if at and row[at].text in ("=", ":=") else None
        if head is None:
            raise InputError("`define` takes a name and a formula. Write `% rpsym define S = X^\\top X`.")
        made = Statement("definition", row[:at], row[at], row[at + 1 :], setting, self._at, head=head, standing=True)
        made.renews = (head.key,)
        made.letters |= {head.name.text}
        self._add(made)
        self._seen.add(head.key)
        self._declared = self._declared.including(spell((head.name,)), None, made.number, head.parameters is not None)
        if head.name.sub and head.parameters is not None:
            self._declared = replace(self._declared, spelled={**self._declared.spelled, head.name.text: True})


def _is_mixed(name: Row, quality: str, words: list[str]) -> bool:
    """Whether only a noun makes it symmetric, and it may be of two things, as K_{nm} and K_* are."""
    letters = {y for x in name[0].sub if not x.is_sign(",") for y in (x.text if x.kind == "number" else [x.text])}
    is_of_two = len(letters) == 2 or not letters.isdisjoint(("*", r"\star")) or "between" in words
    return (
        quality in ("psd", "symmetric")
        and is_of_two
        and not any(x.endswith(("definite", "symmetric", "psd")) for x in words)
    )


def _is_on_whole_space(row: Row) -> bool:
    """Whether it is a list of names, or a name with a domain and a range that are both real spaces."""
    typed = spell([piece for piece in unpunctuated(row) if piece.kind != "gap"]).partition(":")[2]
    named = all(piece.kind == "name" or piece.is_sign(",", r"\dots") for piece in unpunctuated(row))
    return named or bool(re.fullmatch(r"\\mathbb\{R\}(\^\w|\^\{[^{}]*\})?\\(to|mapsto)\\mathbb\{R\}", typed))


def _loose_words(rows: Sequence[Row]) -> str:
    texts = (piece.text for row in rows for piece in row if piece.kind == "text")
    return " ".join(word for word in re.findall("[a-z]{2,}", " ".join(texts).lower()) if word not in NEUTRAL)


def _words_before(sentence: Sentence, formula: Formula | None) -> str:
    """Those before the formula, or else before the end, back to the last display of the sentence."""
    earlier = list(takewhile(lambda part: part is not formula, sentence.parts))
    since = list(takewhile(lambda part: isinstance(part, str) or not part.displayed, reversed(earlier)))
    return " ".join(part for part in reversed(since) if isinstance(part, str))


def _is_afterthought(sentence: Sentence, bearing: Bearing, before: str) -> bool:
    """Whether these words give a reason, and the rest of the sentence neither draws a conclusion nor denies one."""
    later = _words_before(sentence, None)
    is_reason = bool(_GIVES_REASON.search(before)) and bearing.mood in ("state", "reason")
    return is_reason and later.startswith(before) and _NO_REASON.isdisjoint(later.split())


def _leads_to_display(sentence: Sentence) -> bool:
    return any(isinstance(part, Formula) and part.displayed for part in sentence.parts)


def _signs(formula: Formula, row: Row | InputError) -> Iterator[Piece]:
    """The relation signs of a display, with those that no piece shows, as in a brace's label or a formula not read."""
    pieces = [piece for piece in inside(row if isinstance(row, tuple) else ()) if piece.kind == "relation"]
    yield from pieces
    shown = {_place(piece.token) for piece in pieces}
    printed = [token for token in formula.tokens if token.text not in (" ", "{", "}")]
    for before, token in pairwise([formula.opening, *printed]):
        second = _place(before) in shown and token.text in ("=", ">") and before.text not in CLAIMS.keys() - set("<=>")
        if token.text in RELATIONS and _place(token) not in shown and not second:
            yield Piece("relation", RELATIONS[token.text], token)


def _place(token: Token) -> Token:
    return Token("", token.file, token.line, max(token.column, 1))


def _keys(row: Row) -> Iterator[str]:
    for piece in inside(row):
        if piece.kind == "name":
            for name in (spell((piece,)), spell((replace(piece, sup=()),))):
                yield from (name, name + "(")
