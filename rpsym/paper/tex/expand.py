"""Expand a paper's macros and follow its files, within bounds. Nothing is executed.

A macro that cannot be expanded becomes a fault token where it is used, and the reading goes on.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rpsym.paper.tex import sources, vocabulary
from rpsym.paper.tex.conditionals import Conditionals
from rpsym.paper.tex.macros import DEFINERS, MAX_RUN, Macro, texts, unreadable
from rpsym.paper.tex.packages import KERNEL, PACKAGES
from rpsym.paper.tex.stream import Stream, braced
from rpsym.paper.tex.table import Groups, Inclusion, Table
from rpsym.paper.tex.tokens import Token, joined, tokenize, tokens_at

MAX_MACRO_DEPTH = 250
MAX_WORK = 5_000_000
MAX_OPEN_FILES = 30
_MAX_INNER = 20

MISSING = (
    "there is no file named {} under the paper's root, so it was not read. "
    "Check the path, or name a wider folder with --root."
)
# Files that come with TeX, and that a preamble inputs by name.
_OF_TEX = ("glyphtounicode", "epsf", "psfig", "xy", "xypic", "amssym", "amssym.def", "ushyphex", "pdfcolor")
_INPUTS = (r"\input", r"\include", r"\subfile", r"\subfileinclude", r"\InputIfFileExists", r"\includestandalone")
_VERBATIM = (r"\excludecomment", r"\excludeversion", r"\lstnewenvironment", r"\DefineVerbatimEnvironment")
_IMPORTS = (r"\import", r"\subimport", r"\inputfrom", r"\subinputfrom", r"\includefrom", r"\subincludefrom")
_CASES = {
    r"\MakeUppercase": str.upper,
    r"\uppercase": str.upper,
    r"\MakeLowercase": str.lower,
    r"\lowercase": str.lower,
}
_OPTIONS = (r"\DeclareOption", r"\ExecuteOptions", r"\ProcessOptions")
_PACKAGES = {r"\usepackage": ".sty", r"\RequirePackage": ".sty", r"\documentclass": ".cls", r"\LoadClass": ".cls"}


def new_table(files: sources.Sources) -> Table:
    """The macros that LaTeX has before a paper defines any."""
    table = Table(files)
    list(Expander(tokenize(KERNEL), table))
    return table


class Expander:
    """Yields the tokens that TeX would typeset. `\\begin{name}` and `\\end{name}` come as single tokens."""

    def __init__(
        self,
        tokens: Iterable[Token],
        shared: Table,
        path: Path | None = None,
        level: int = 0,
        outer: Sequence[Path] = (),
    ) -> None:
        """`level` counts the expansions under way around this one. A style is read apart, within the `outer` files."""
        self.stream = Stream(tokens, path)
        self.conditionals = Conditionals(self.stream, shared.macros, self._expand, self._inner)
        self._shared = shared
        self._macros = shared.macros
        self._level = level
        self._outer = outer
        self._groups = Groups(shared.macros, in_style=bool(outer))
        self._origin = Token("?")
        self._global = False
        self._options: dict[str, list[Token]] = {}

    def __iter__(self) -> Iterator[Token]:
        stream = self.stream
        while token := stream.next():
            if token.text[0] == "\\":
                result = self._command(token)
                if stream.passed:
                    yield from stream.passed
                    stream.passed = []
                yield from result
            else:
                if token.text in ("{", "}"):
                    self._track_group(token.text == "{", token.text == "}")
                yield token
        self._account(self._origin)

    def _track_group(self, opens: bool, closes: bool) -> None:
        if opens:
            self._groups.enter()
        elif closes:
            self._groups.leave()

    def _account(self, place: Token) -> None:
        self._shared.work += self.stream.work
        self.stream.work = 0
        if self._shared.work > MAX_WORK:
            raise place.error(
                f"the paper's macros expand to more than {MAX_WORK:,} tokens. "
                "Look here for a macro that calls itself, or a brace that is not closed."
            )

    def _command(self, token: Token) -> list[Token]:
        """Act on a command, and return what it leaves to be typeset."""
        stream = self.stream
        self._account(token)
        if token.text in (r"\begin", r"\end"):
            name = stream.word()
            if token.text == r"\begin" and name in self._shared.verbatim:
                return self._pass_over(name, token)
            token = token.saying(f"{token.text}{{{name}}}")
            self._track_group(token.text[1] == "b", token.text[1] == "e")
        if self._expand(token):
            return []
        # A trailing space marks the meaning that a command had before the paper redefined it.
        text = token.text.rstrip()
        token = token.saying(text)
        if text in vocabulary.OVERLAID and self.conditionals.in_math:
            stream.optional("<", ">")
        if text in DEFINERS:
            self._define_with(text)
        elif text == r"\let":
            self._let()
        elif text in _INPUTS or text in _IMPORTS:
            return self._input(token)
        elif text in _PACKAGES:
            self._load(token)
        elif text in _OPTIONS and self._outer:
            self._option(text)
        elif text in _VERBATIM:
            self._shared.verbatim.add(stream.word())
        elif text == r"\global":
            self._global = True
        elif text == r"\AtBeginDocument":
            stream.push(stream.argument())
        elif text in _CASES and self.conditionals.in_math:
            self._recase(token)
        elif text in (r"\endinput", r"\end{document}"):
            if not self.conditionals.unsettled:
                stream.close()
        elif text == r"\ensuremath" and self.conditionals.in_math and self._opens_an_accent(token):
            pass
        elif text in vocabulary.ARGUMENTS and (self.conditionals.in_math or self._level):
            self._brace_arguments(token)
            return [token]
        else:
            self._track_group(text == r"\begingroup", text == r"\endgroup")
            return [token]
        return []

    def _pass_over(self, name: str, start: Token) -> list[Token]:
        while token := self.stream.next():
            if token.text == r"\end" and self.stream.word() == name:
                return []
        return [start.failing(f"the {name} environment is not closed, so nothing after it is read. Close it.")]

    def _expand(self, token: Token) -> bool:
        """Expand the token once, if it expands."""
        stream, text = self.stream, token.text
        if macro := self._macros.get(text):
            if macro.of_style and macro.is_internal and not (self.conditionals.in_math or self._outer or self._level):
                return text.startswith(r"\if") and self.conditionals.handle(token.saying(r"\if@unknown"))
            if not token.depth:
                self._origin = token
            self._account(token)
            stream.push(macro.expansion(token, stream))
            if token.depth > MAX_MACRO_DEPTH or stream.run > MAX_RUN:
                self._give_up()
        elif text == r"\expandafter":
            self._expand_after()
        elif text == r"\csname":
            name = joined(self._inner(stream.until([r"\endcsname"])))
            stream.push([token.saying("\\" + (name or "relax"))])
        else:
            return self.conditionals.handle(token.saying(text.rstrip()))
        return True

    def _expand_after(self) -> None:
        held = []
        while first := self.stream.next():
            held.append(first)
            token = self.stream.next()
            if token is None or token.text != r"\expandafter":
                if token and not self.conditionals.expand(token):
                    self.stream.push([token])
                break
        self.stream.push(held)

    def _give_up(self) -> None:
        name = self._origin.text
        cause = (
            f"{name} does not finish expanding within {MAX_MACRO_DEPTH} levels and {MAX_RUN:,} tokens, "
            "so it is probably recursive. Correct its definition."
        )
        styled = name in self._macros and self._macros[name].of_style
        self._macros[name] = replace(unreadable(cause), of_style=styled)
        self.stream.abandon_expansion()
        if self.conditionals.in_math or not styled:
            self.stream.push([self._origin.failing(cause)])

    def _inner(self, tokens: list[Token]) -> list[Token]:
        if self._level >= _MAX_INNER:
            return [self._origin.failing(f"{self._origin.text} is probably recursive. Correct its definition.")]
        return list(Expander(tokens, self._shared, level=self._level + 1))

    def _recase(self, token: Token) -> None:
        """LaTeX's commands expand their argument before they change its letters, and TeX's do not."""
        given = self.stream.argument()
        if token.text.startswith(r"\Make"):
            given = self._inner(given)
        change = _CASES[token.text]
        self.stream.push([t.saying(change(t.text)) if t.text.isascii() and t.text.isalpha() else t for t in given])

    def _opens_an_accent(self, token: Token) -> bool:
        """Drop the braces of an argument that is only an accent. They make no group, so it covers what follows."""
        given = self.stream.argument()
        is_accent = len(given) == 1 and given[0].text in vocabulary.ACCENTS
        self.stream.push(given if is_accent else braced(given, token))
        return is_accent

    def _brace_arguments(self, token: Token) -> None:
        stream, arguments = self.stream, []
        if token.text in vocabulary.WITH_OPTIONS:
            stream.take("*")
            while (option := stream.optional()) is not None:
                arguments += [token.saying("["), *option, token.saying("]")] if token.text == r"\sqrt" else []
        for left in reversed(range(vocabulary.ARGUMENTS[token.text])):
            if not left and stream.peek() == "{":
                break
            given = stream.argument()
            # `\hat\mathbf{x}` is typed often enough, and means the one thing.
            if not left and len(given) == 1 and vocabulary.ARGUMENTS.get(given[0].text) == 1:
                given += braced(stream.argument(), token)
            arguments += braced(given, token)
        stream.push(arguments)

    def _define_with(self, definer: str) -> None:
        definitions = DEFINERS[definer](self.stream)
        self._global |= definer in (r"\gdef", r"\xdef")
        for name, macro in definitions:
            if definer.lower().startswith(r"\provide") and (name in self._macros or name in vocabulary.KNOWN):
                break
            if definer in (r"\edef", r"\xdef"):
                macro = replace(macro, body=texts(self._inner([self._origin.saying(text) for text in macro.body])))
            self._define(name, macro)
        self._global = False

    def _let(self) -> None:
        name = self.stream.word()
        self.stream.take("=")
        if (other := self.stream.solid()) is None:
            return
        if other.text in (r"\relax", r"\undefined", r"\@undefined"):
            self._macros.pop(name, None)
        else:
            built_in = other.text + " " if other.text[0] == "\\" else other.text
            self._define(name, self._macros.get(other.text, Macro((built_in,))))
        self._global = False

    def _define(self, name: str, macro: Macro) -> None:
        self._groups.define(name, macro, self._global, self.conditionals.unsettled > 0)

    def _paths(self) -> list[Path]:
        """The open files, outermost first."""
        return [*self._outer, *self.stream.paths]

    def _folders(self) -> list[Path]:
        return [path.parent for path in self._paths()]

    def _input(self, token: Token) -> list[Token]:
        stream, name = self.stream, ""
        stream.take("*")
        stream.optional()
        if token.text in _IMPORTS:
            name = stream.word().rstrip("/") + "/"
        if stream.peek() == "{":
            name += joined(self._inner(stream.argument())).strip('"')
        else:
            while (part := stream.next()) and len(part.text) == 1 and part.text not in " }":
                name += part.text
            stream.push([part] if part else [])
        folders = self._folders()
        if not sources.is_source(name):
            return []
        # Overleaf runs TeX in the top folder of a project, wherever the main file is.
        above = [each / step for each in folders[:1] for step in ("..", "../..")]
        folders = [*folders[:: -1 if token.text in _IMPORTS else 1], *above]
        if path := self._shared.sources.find((name + ".tex", name), folders):
            self._open(path, token, name)
        elif token.text != r"\InputIfFileExists" and name.removesuffix(".tex") not in _OF_TEX:
            return [token.failing(MISSING.format(name))]
        return []

    def _load(self, token: Token) -> None:
        given = self.stream.optional() or []
        options = _listed(joined(given))
        first, *others = _listed(self.stream.word())
        for name in reversed(others):
            spelled = braced([token.saying(letter) for letter in name], token)
            self.stream.push([token, token.saying("["), *given, token.saying("]"), *spelled])
        if not first or first in self._shared.loaded:
            return
        self._shared.loaded[first] = options
        if token.text == r"\documentclass":
            self._shared.class_options = options
        if first in PACKAGES:
            self.stream.open(iter(tokens_at(PACKAGES[first], token)))
        elif path := self._shared.sources.find((first + _PACKAGES[token.text],), self._folders()):
            self._open(path, token, first)

    def _option(self, command: str) -> None:
        """A style declares what each of its options does, and later runs those that it was given."""
        stream, is_starred = self.stream, self.stream.take("*")
        if command == r"\DeclareOption":
            name = "*" if is_starred else stream.word()
            self._options[name] = stream.argument()
            return
        own = self._shared.loaded.get(stream.paths[0].stem, []) + self._shared.class_options
        chosen = _listed(stream.word()) if command == r"\ExecuteOptions" else own
        stream.push([token for name, code in self._options.items() if name in chosen for token in code])

    def _open(self, path: Path, token: Token, typed: str) -> None:
        paths = self._paths()
        if any(path.samefile(other) for other in paths):
            # A file may guard against being read twice, in a way that is not settled here.
            if self.conditionals.unsettled:
                return
            raise token.error(f"{path.name} includes itself, through this line. Remove one \\input of the cycle.")
        if len(paths) >= MAX_OPEN_FILES:
            raise token.error(f"files are included more than {MAX_OPEN_FILES} deep. Include them from the main file.")
        tokens = self._shared.sources.tokens(path)
        if path.suffix in sources.STYLES:
            # A style typesets nothing, and whatever it leaves open must not swallow the paper.
            self.stream.passed += [
                each for each in Expander(tokens, self._shared, path, outer=paths) if each.is_directive
            ]
        else:
            self._shared.included[str(path)] = Inclusion(token, typed)
            self.stream.open(tokens, path)


def _listed(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]
