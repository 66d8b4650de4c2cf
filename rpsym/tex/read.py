"""Turn a paper into a document: obey its `% rpsym` comments, and make a step of each link of each display."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rpsym.document import Document, Step
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.tex import conditions, definitions, prose
from rpsym.tex.clauses import chains_of
from rpsym.tex.declarations import Declarations
from rpsym.tex.displays import Directive, Formula, scan
from rpsym.tex.links import DisplayReader, Link, Surroundings
from rpsym.tex.markup import pieces_of
from rpsym.tex.pieces import Piece, Row, unpunctuated
from rpsym.tex.rivals import rivals
from rpsym.tex.tokens import Token
from rpsym.tex.vocabulary import DEFINING, RELATIONS, STACKS

_KEYWORDS = "dims, index, let, define, assume, given or skip; a context file may also have `from line N`"
_DISPLAYS_IN_MIND = 2
_MAY_DEFINE = frozenset((":", r"\colon", r"\vcentcolon", r"\ordinarycolon", "≔", "≜", *DEFINING, *STACKS))


def read_paper(path: Path, context: Path | None = None) -> Document:
    """The steps of a paper. A link that cannot be read is a step without a relation, which says why."""
    paper = scan(path, context)
    reader = Reader()
    for at, event in enumerate(paper.events):
        displayed = isinstance(event, Formula) and event.displayed
        reader.take(event, prose.invoked(paper.events, at) if displayed else ())
    return Document(paper.title, str(path), tuple(reader.steps))


class Reader:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.declarations = Declarations()
        self._next_display = ""
        self._taken: Counter[str] = Counter()
        self._last_side: list[Piece] = []
        self._solved: deque[list[n.Relation]] = deque(maxlen=_DISPLAYS_IN_MIND)

    def take(self, event: Directive | Formula | Token, invoked: Sequence[list[Token]] = ()) -> None:
        """`invoked` are the statements that the sentence around a display calls on."""
        if isinstance(event, Token):
            self._step(Link(event, unread=event.fault))
        elif isinstance(event, Directive):
            self._directive(event)
        elif event.displayed:
            self._display(event, invoked)
        elif any(token.text in _MAY_DEFINE for token in event.tokens):
            self._inline(event)

    def _directive(self, directive: Directive) -> None:
        """A comment of the wrong form makes the file unusable. One whose formula cannot be read is an unknown step."""
        declarations, place = self.declarations, directive.place
        try:
            match directive.keyword:
                case "given" | "skip":
                    self._next_display = directive.keyword
                case "dims":
                    declarations.dims(directive.tokens)
                case "index":
                    declarations.index(directive.tokens)
                case "let":
                    declarations.let(directive.tokens)
                case "define":
                    self._define(unpunctuated(pieces_of(directive.tokens)), place)
                case "assume":
                    self._assume(unpunctuated(pieces_of(directive.tokens)), place)
                case other:
                    raise InputError(f"`% rpsym {other}` is not a declaration. Use {_KEYWORDS}.")
        except InputError as error:
            raise place.error(error.message) from None

    def _define(self, row: Row, place: Token) -> None:
        at = next((k for k, piece in enumerate(row) if piece.kind == "relation"), 0)
        head = self.declarations.head(row[:at], commented=True) if at and row[at].text in ("=", ":=") else None
        if head is None:
            raise InputError("`define` takes a name and a formula. Write `% rpsym define S = X^\\top X`.")
        try:
            self.declarations.define(*head, row[at + 1 :])
        except InputError as error:
            self.declarations.spoil(head[0], error)
            self._step(Link(place, unread=error.message))

    def _assume(self, row: Row, place: Token) -> None:
        try:
            relations = conditions.read_all(row, self.declarations.scope)
        except InputError as error:
            self._lose(place, error.message, row)
        else:
            self.declarations.assume(relations)

    def _lose(self, place: Token, cause: str, row: Row) -> None:
        """A hypothesis cannot be read. No later link about its symbols may be refuted, since it may need it."""
        self._step(Link(place, unread=cause))
        for symbol in self.declarations.symbols_in(row):
            self.declarations.lost.setdefault(symbol, place.line)

    def _inline(self, formula: Formula) -> None:
        """In running text, only a definition counts."""
        try:
            chains = chains_of(pieces_of(formula.tokens), self.declarations.scope)
        except InputError:
            return
        for chain in chains:
            if chain.signs and chain.signs[0].text in DEFINING:
                definitions.define(self.declarations, chain, 0, displayed=False)

    def _display(self, formula: Formula, invoked: Sequence[list[Token]]) -> None:
        waiting = formula.directives[::-1]

        def reach(line: float) -> None:
            while waiting and waiting[-1].line <= line:
                self._directive(waiting.pop())

        reach(next((token for token in formula.tokens if token.text in RELATIONS), formula.opening).line)
        mode, self._next_display = self._next_display, ""
        last, self._last_side = self._last_side, []
        if mode != "skip":
            solved = [each for display in self._solved for each in display]
            around = Surroundings(prose.cues(formula), list(_rows(invoked)), solved)
            row, chains = self._links(formula, DisplayReader(self.declarations, reach, mode == "given", around), last)
            self._solved.append([] if mode else list(_equations(chains)))
            for links in chains:
                if mode:
                    self._give(links, row)
                else:
                    self._record(links)
        reach(float("inf"))

    def _links(self, formula: Formula, reader: DisplayReader, last: list[Piece]) -> tuple[Row, list[list[Link]]]:
        opening = formula.opening
        try:
            row = pieces_of(formula.tokens, opening.text)
            chains = chains_of(row, self.declarations.scope, one_formula="multline" in opening.text)
        except InputError as error:
            return (), [[Link(opening, unread=error.message)]]
        if chains:
            # A display that starts with a relation sign, with no word before it, goes on from the one above.
            if not chains[0].sides[0] and not formula.follows_words:
                chains[0].sides[0] = last
            self._last_side = chains[-1].sides[-1]
        return row, reader.read(chains)

    def _give(self, links: list[Link], row: Row) -> None:
        for link in links:
            try:
                if link.relation is None or link.conditional:
                    raise InputError(link.unread or "a hypothesis cannot have a condition. Use `% rpsym assume`.")
                self.declarations.assume([link.relation])
            except InputError as error:
                self._lose(link.place, error.message, row)

    def _record(self, links: list[Link]) -> None:
        for run in _runs(links):
            chain = self._name("chain", run[0].place) if len(run) > 1 else None
            for link in run:
                self._step(link, chain)

    def _name(self, kind: str, place: Token) -> str:
        name = f"{kind}-{place.line}"
        self._taken[name] += 1
        return name if self._taken[name] == 1 else f"{name}.{self._taken[name]}"

    def _step(self, link: Link, chain: str | None = None) -> None:
        step = Step(
            self._name("line", link.place),
            link.relation,
            link.hypotheses,
            file=link.place.file,
            line=link.place.line,
            column=max(link.place.column, 1),
            chain=chain,
            unread=_shortened(link.unread),
            caveat=link.caveat,
            unassumed=link.unassumed,
            rivals=() if link.relation is None else tuple(rivals(link.relation)),
            declared=self.declarations.restricting,
            siblings=self.steps,
            position=len(self.steps),
        )
        self.steps.append(step)


def _rows(formulas: Sequence[list[Token]]) -> Iterator[Row]:
    for tokens in formulas:
        with suppress(InputError):
            yield pieces_of(tokens)


def _equations(chains: list[list[Link]]) -> Iterator[n.Relation]:
    for link in (link for links in chains for link in links if link.equation):
        if isinstance(link.relation, n.Compare) and link.relation.op == "=" and not link.relation.randoms:
            yield link.relation


def _shortened(cause: str) -> str:
    """A cause may quote a long formula. Its start and its remedy are what matter."""
    return cause if len(cause) <= 500 else f"{cause[:300]} ... {cause[-150:]}"


def _runs(links: list[Link]) -> Iterator[list[Link]]:
    """Links share a chain while each starts where the last one ended, and all run the same way."""
    run: list[Link] = []
    ways: set[str] = set()
    end = None
    for link in links:
        relation = link.relation if isinstance(link.relation, n.Compare) and link.relation.op != "!=" else None
        way = set() if relation is None else {relation.op[0]} - {"="}
        if run and (relation is None or relation.lhs != end or len(ways | way) > 1):
            yield run
            run, ways = [], set()
        run.append(link)
        ways |= way
        end = None if relation is None else relation.rhs
    if run:
        yield run
