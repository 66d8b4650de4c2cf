"""From tokens to the pieces that they print. Spacing, sizes, colours and labels go; brackets are not yet matched.

A command that is not known keeps its place and its arguments. What cannot be read at all becomes a fault, which spoils
only the link in which it stands.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from rpsym.paper.syntax import braces, spacing, tags
from rpsym.paper.syntax.pieces import MAX_NESTING, TOO_DEEP, Piece, Row, inside, outside, spell, split
from rpsym.paper.tex import vocabulary as v
from rpsym.paper.tex.characters import in_latex
from rpsym.paper.tex.stream import Stream, braced
from rpsym.paper.tex.tokens import Token, joined
from rpsym.terms.errors import InputError

_COLOURING = (r"\textcolor", r"\mathcolor")
_UNSEEN = "white"  # It only keeps a space free.
_AS_BIG = {r"\Sigma": r"\sum", r"\Pi": r"\prod"}
_BIG = tuple(_AS_BIG.values())
_ALMOST = re.compile(r" ?\. ?[se] ?\.")
_DIGITS = tuple("0123456789")
_SCRIPTS = ("^", "_", "'")
_NO_BASE = "a script has nothing to stand on. Put it after its base."
_EITHER_SIDE = "this script may belong to what follows it, as a left transpose does. Put it right after its base."
_ROWS = ("split", "aligned", "alignedat", "gathered", "multlined", "array", "IEEEeqnarraybox", "subarray")
_CASES = ("cases", "dcases")
SYSTEM = "system"  # the note on the gap that starts one
_DEFINITION_NOTES = ("def", "defn", "df", "delta", "triangle", "vartriangle", "bigtriangleup")
_PAIRS = {(":", "="): ":=", ("=", ":"): "=:", ("<", "="): r"\le", (">", "="): r"\ge", ("=", ">"): r"\implies"}
_PAIRS |= {("<", "<"): r"\ll", (">", ">"): r"\gg"}
_STYLING = frozenset((*v.TEXTS, *v.FONTS, *v.SILENT, *v.FONT_SWITCHES, *v.WRAPPERS, *"{}"))
_WORD_FONTS = (r"\mathrm", r"\mathsf", r"\mathtt", r"\mathit")
_CONSTRAINING = ("subjectto", "suchthat")
_JOINING_WORDS = ("and", "or", "for", "if", "when", "where", "with", "since", "otherwise")
_OPERATOR_WORDS = re.compile("(arg)?(min|max|inf|sup)")
_INFIX_FRACTIONS = {r"\over": r"\frac", r"\choose": r"\binom"}
_DRAWING = (r"\rlap", r"\llap", r"\clap", r"\mathrlap", r"\mathllap", r"\mathclap", r"\rule")
_TEXT_FONTS = {r"\textbf": r"\mathbf", r"\textsf": r"\mathsf", r"\texttt": r"\mathtt", r"\textit": r"\mathit"}
_WITH_OPTION = (
    r"\displaybreak",
    r"\allowdisplaybreaks",
    r"\linebreak",
    r"\nolinebreak",
    r"\nopagebreak",
    r"\MoveEqLeft",
)


def pieces_of(tokens: Sequence[Token], opening: str = "", notes: list[Row] | None = None) -> Row:
    """The pieces of a formula, which was opened by `opening`. What its braces and tags state is added to `notes`."""
    stream = Stream(in_latex(tokens))
    spacing.skip_columns(opening, stream)
    return _Reader(stream, "", 0, [] if notes is None else notes).row()


class _Reader:
    def __init__(self, stream: Stream, font: str, depth: int, notes: list[Row], in_script: bool = False) -> None:
        if depth > MAX_NESTING:
            raise InputError(TOO_DEEP)
        self.stream = stream
        self.font = font
        self.depth = depth
        self.notes = notes
        self.in_script = in_script
        self.out: list[Piece] = []
        # The tokens read since the last piece, such as spaces and empty braces.
        self.unprinted: set[str] = set()

    def row(self) -> Row:
        while token := self.stream.next():
            count = len(self.out)
            self._read(token)
            printed = len(self.out) != count or token.text in _SCRIPTS
            self.unprinted = set() if printed else self.unprinted | {token.text}
        for at, piece in enumerate(self.out):
            if piece.is_sign(*_INFIX_FRACTIONS):
                parts = tuple(self.out[:at]), tuple(self.out[at + 1 :])
                return (Piece("fraction", _INFIX_FRACTIONS[piece.text], piece.token, parts),)
        return tuple(self.out)

    def _of(self, tokens: Sequence[Token], font: str | None = None) -> Row:
        return _Reader(Stream(tokens), self.font if font is None else font, self.depth + 1, self.notes).row()

    def _argument(self, font: str | None = None) -> Row:
        return self._of(self.stream.argument(), font)

    def _fault(self, token: Token, cause: str) -> None:
        self.out.append(Piece("fault", cause, token))

    def _read(self, token: Token) -> None:
        text, stream = token.text, self.stream
        if text in v.LETTERS or (text.isascii() and text.isalpha()):
            self._letter(token)
        elif text == r"\color":
            is_unseen = stream.word() == _UNSEEN
            while is_unseen and stream.peek() not in ("", "&", "\\\\", r"\color"):
                stream.argument()
        elif text in v.SILENT:
            self._silent(token)
        elif text in _DIGITS or (text == "." and stream.peek() in _DIGITS):
            self._number(token)
        elif text in _SCRIPTS:
            self._script(token)
        elif text == "{":
            stream.push([token])
            self._group(token)
        elif text in v.RELATIONS or text == r"\not" or (text == ":" and stream.peek() == "="):
            self._relation(token)
        elif text in v.SIZES or text in v.SIDED_BARS:
            self._delimiter(token)
        elif text == "." and stream.take("."):
            stream.take(".")
            self.out.append(Piece("sign", r"\dots", token))
        elif text in v.SIGNS or text in _INFIX_FRACTIONS:
            self.out.append(Piece("sign", v.SIGNS.get(text, text), token))
        elif text in v.GAPS:
            self.out.append(Piece("gap", v.GAPS[text], token))
            if text == "\\\\":
                spacing.skip_length(stream)
        elif token.fault:
            self.out.append(Piece("fault", token.fault, token, note="relation" * ("recursive" in token.fault)))
        else:
            self._command(token)

    def _command(self, token: Token) -> None:
        text, stream = token.text, self.stream
        if text in v.WORDS:
            self._word(text[1:], r"\mathrm", token)
        elif text in v.FONTS:
            self._place(self._argument(self._with_font(v.FONTS[text])), token, loose=True)
        elif text in v.FONT_SWITCHES or text == r"\boldmath":
            self.font = v.FONT_SWITCHES.get(text, r"\boldsymbol")
        elif text in v.ACCENTS:
            self._decorate(v.ACCENTS[text], self._argument(), token)
        elif text in v.FRACTIONS:
            self.out.append(Piece("fraction", r"\frac", token, (self._argument(), self._argument())))
        elif text in v.BINOMIALS:
            self.out.append(Piece("fraction", r"\binom", token, (self._argument(), self._argument())))
        elif text == r"\sqrt":
            degree = stream.optional()
            self.out.append(Piece("root", text, token, (self._argument(), *([self._of(degree)] if degree else []))))
        elif text in v.TEXTS:
            self._text(token, stream.argument())
        elif text in v.REFERENCES:
            stream.argument()
            self.out.append(Piece("text", " (ref) ", token))
        elif text in v.STACKS:
            self._stack(token)
        elif text == r"\buildrel":
            stream.push(braced(stream.until([r"\over"]), token))
            self._stack(token)
        elif text in v.BRACES:
            content = self._argument()
            while stream.take("_") or stream.take("^"):
                self._note(content, self._script_row())
            self._place(content, token)
        elif text == r"\cancelto":
            value, content = self._argument(), self._argument()
            self._note(content, value)
            self._place(content, token)
        elif text in v.WRAPPERS:
            settings = [stream.word() for _ in range(v.WRAPPERS[text] - 1)]
            if text in _COLOURING and settings == [_UNSEEN]:
                return stream.push([token.saying(r"\phantom")])
            self._enclosed([t for t in stream.argument() if t.text != "$"], token, loose=text == r"\mathop")
        elif text == r"\llbracket" and (enclosed := stream.until([r"\rrbracket"])):
            self._iverson(token, self._of(enclosed))
        elif text == r"\mathchoice":
            self._choice(token)
        elif text in v.KERNS:
            spacing.skip_kern(stream)
        elif text in (r"\eqno", r"\leqno"):
            while stream.next():
                pass
        elif text.startswith(r"\begin{"):
            self._environment(token)
        elif text == "\ufffd":
            self._fault(token, "this formula holds bytes that are not UTF-8. Save the LaTeX source as UTF-8.")
        elif text.isprintable():
            arguments = []
            while stream.peek() == "{" and not self.in_script:
                arguments.append(self._argument())
            # A command on one letter is a font or an accent, as those of packages that rpsym does not know are.
            if (
                len(arguments) == 1
                and len(arguments[0]) == 1
                and arguments[0][0].kind == "name"
                and text not in v.OVERLAID
            ):
                font = next((each for each in v.FONTS if text.endswith(each[1:]) and "math" in each), text)
                self._decorate(v.FONTS.get(font, font), arguments[0], token)
            else:
                self.out.append(Piece("unknown", text, token, tuple(arguments)))
        else:
            self._fault(token, outside(f"the character {text!a}"))

    def _iverson(self, token: Token, content: Row) -> None:
        """Double brackets make the indicator of a condition. Around anything else they may be a range or a value."""
        if any(piece.kind == "relation" for piece in content):
            self._word("1", r"\mathbb", token)
            self.out += [Piece("sign", r"\{", token), *content, Piece("sign", r"\}", token)]
        else:
            self.out.append(Piece("unknown", token.text, token, (content,)))

    def _choice(self, token: Token) -> None:
        """One formula in four sizes. If they differ, or are drawn from parts, it is some symbol that is not known."""
        sizes = [self.stream.argument() for _ in range(4)]
        rows = [_Reader(Stream(tokens), self.font, self.depth + 1, []).row() for tokens in sizes]
        drawn = any(each.text in _DRAWING for tokens in sizes for each in tokens)
        if drawn or len(set(map(spell, rows))) > 1 or any(piece.kind == "unknown" for piece in inside(rows[0])):
            self.out.append(Piece("unknown", token.text, token, tuple(rows)))
        else:
            self._enclosed(sizes[0], token)

    def _note(self, content: Row, label: Row) -> None:
        """A brace says that its content is related to something, or gives it a name."""
        defines = bool(label) and label[0].text in (*v.DEFINING, r"\equiv")
        name = label[defines:]
        name = (tag,) if (tag := tags.tag(name)) else name
        if content and _is_head(name) and (defines or not (name[1:] or _is_counted(content, name[0]))):
            self.notes.append((*name, Piece("relation", ":=", label[0].token), *content))
        elif content and label and label[0].kind == "relation":
            self.notes.append((*content, *label))
        elif content and len(label) == 1 and label[0].kind == "number":
            self.notes.append((*content, Piece("relation", "=", label[0].token), *label))
        else:
            self.notes += [
                (Piece("text", each.note if each.worded else each.text, each.token),)
                for each in label
                if each.worded or each.kind == "text"
            ]

    def _silent(self, token: Token) -> None:
        arguments = [self.stream.argument() for _ in range(v.SILENT[token.text])]
        if token.text == r"\tag" and re.match(r"(if|when|unless|provided|for)\b", joined(arguments[0]).lower()):
            self.out.append(Piece("gap", r"\quad", token))
            self._text(token, arguments[0])
        elif token.text == r"\tag":
            reader = _Reader(Stream([]), "", self.depth + 1, self.notes)
            reader._text(token, arguments[0])
            self.notes.append(tuple(reader.out))
        elif gap := spacing.gap(token.text, arguments, self.stream):
            self.out.append(Piece("gap", r"\quad", token, note=gap))
        elif token.text in _WITH_OPTION:
            spacing.skip_length(self.stream)

    def _with_font(self, font: str) -> str:
        if r"\boldsymbol" in (font, self.font) and self.font and font != self.font:
            other = self.font if font == r"\boldsymbol" else font
            return {r"\mathrm": r"\mathbf", r"\mathbf": r"\mathbf", r"\mathit": r"\boldsymbol"}.get(
                other, r"\boldsymbol" + other.removeprefix(r"\boldsymbol")
            )
        return font

    def _letter(self, token: Token) -> None:
        word = token.text
        if word == "a" and self.stream.peek() == "." and _ALMOST.match(self.stream.ahead(6)):
            for _ in range(3):
                self.stream.solid()
            return self.out.append(Piece("text", " a.s. ", token))
        if word == "P" and self.font == r"\mathbf" and self.stream.ahead(2) == "r":
            return self._word(word + self.stream.word(), r"\mathrm", token)
        if self.font in _WORD_FONTS and word.isalpha():
            if self.stream.peek() in v.KERNS:  # as in a home-made blackboard E
                self.stream.next()
                spacing.skip_kern(self.stream)
            while (ahead := self.stream.peek()).isascii() and (ahead.isalpha() or ahead in (r"\,", r"\;", r"\!")):
                word += self.stream.word().strip("\\,;!")
        self._word(word, self.font, token)
        if self.font == r"\mathrm" and word in _JOINING_WORDS:
            self.out[-1] = replace(self.out[-1], worded=True)

    def _word(self, word: str, font: str, token: Token) -> None:
        if self.out and self.out[-1].note == "arg" and _OPERATOR_WORDS.fullmatch(word):
            word = self.out.pop().note + word
        if word in _CONSTRAINING:
            return self.out.append(Piece("text", " subject to ", token))
        text = word
        if font in _WORD_FONTS and len(word) > 1 and word.isalpha():
            font = r"\mathrm"
        for each in reversed(font.split("\\")[1:] if font != r"\mathit" else []):
            text = rf"\{each}{{{text}}}"
        self.out.append(Piece("name", text, token, note=word))

    def _number(self, token: Token) -> None:
        digits = [token.text]
        while True:
            if self.stream.peek() in _DIGITS:
                digits.append(self.stream.word())
            elif self.stream.peek() == "." and "." not in digits and (point := self.stream.next()):
                if self.stream.peek() not in _DIGITS:
                    self.stream.push([point])
                    break
                digits.append(".")
            else:
                break
        if digits in (["0"], ["1"]) and self.font in (r"\mathbf", r"\boldsymbol", r"\mathbb"):
            self._word(digits[0], self.font, token)
        else:
            self.out.append(Piece("number", "".join(digits), token))

    def _script_row(self) -> Row:
        """A script is one group, one character, or one command with its arguments."""
        if self.stream.peek() == "{" or self.stream.peek() in _DIGITS:
            return self._argument("")
        reader = _Reader(self.stream, "", self.depth + 1, self.notes, in_script=True)
        while not reader.out and (token := self.stream.next()):
            reader._read(token)
        return tuple(reader.out)

    def _script(self, token: Token) -> None:
        run_on = token.text != "'" and re.match(r"\d\d", self.stream.ahead(2))
        row = (Piece("sign", r"\prime", token),) if token.text == "'" else self._script_row()
        self._attach(token, row)
        if run_on:
            self._fault(token, "only the first digit is in this script. Put braces around all that is meant to be.")

    def _attach(self, token: Token, row: Row) -> None:
        if not row:
            return
        if token.text == "'" and all(piece.is_sign(r"\prime") for piece in self.out[-1:]):  # as in x^{'}
            return self.out.extend(row)
        if not self.out or self.out[-1].kind == "gap":
            return self._fault(token, _NO_BASE)
        if spacing.detaches(self.unprinted, row):
            return self._fault(token, _EITHER_SIDE)
        base = self.out.pop()
        if token.text == "_":
            base = base.parts[0][0] if base.is_group("{") and (_is_operator(base) or _is_marked(base)) else base
            if base.is_sign(*_BIG) and base.sub:
                base, row = replace(base, sub=()), (*base.sub, Piece("gap", "\\\\", token), *row)
            if base.text in _AS_BIG and any(piece.kind == "relation" for piece in row):
                base = replace(base, kind="sign", text=_AS_BIG[base.text], note="")
            base = Piece("group", "{", base.token, ((base,),)) if base.sub else base
            self.out.append(replace(base, sub=row))
        elif base.sup and not (base.sup[-1].is_sign(r"\prime") or token.text == "'" or base.kind == "sign"):
            self.out.append(Piece("group", "{", base.token, ((base,),), sup=row))
        elif base.sup and base.kind == "sign" and not base.sup[-1].is_sign(r"\prime") and token.text != "'":
            self.out += [base, Piece("fault", "a bracket has two superscripts. Add brackets.", token)]
        else:
            self.out.append(replace(base, sup=base.sup + row))
        if _wrappings(self.out[-1]) > MAX_NESTING:
            raise InputError(TOO_DEEP)

    def _group(self, token: Token) -> None:
        before = self.stream.work
        tokens = self.stream.argument()
        if not tokens and self.stream.work > before:
            raise InputError("a brace in this formula is not closed. Close it.")
        self._enclosed(tokens, token)

    def _enclosed(self, tokens: list[Token], token: Token, loose: bool = False) -> None:
        """What braces hold. Scripts alone, as in A{^T}, belong to the piece before the braces."""
        if not self.out or self.out[-1].is_sign(r"\prime") or joined(tokens[:2])[:1] not in _SCRIPTS:
            return self._place(self._of(tokens), token, loose)
        base, *rest = self._of([token.saying("x"), *tokens])
        if rest or base.kind != "name":
            return self._fault(token, _EITHER_SIDE)
        self.unprinted.add("{")
        self._attach(token.saying("_"), base.sub)
        self._attach(token.saying("^"), base.sup)
        self.unprinted.clear()

    def _place(self, row: Row, token: Token, loose: bool = False) -> None:
        scripted = not self.in_script and self.stream.peek() in _SCRIPTS
        if braces.may_group(row, self.out[-1] if self.out else None, scripted, loose):
            self.out.append(Piece("group", "{", token, (row,)))
        elif self.out and row and self.out[-1].note == "arg" and _OPERATOR_WORDS.fullmatch(row[0].note):
            self._word(row[0].note, r"\mathrm", token)
            self.out[-1:] = [replace(self.out[-1], sub=row[0].sub), *row[1:]]
        elif self.out and len(row) == 1 and row[0].text == "=" and self.out[-1].is_sign(":"):
            self.out[-1] = replace(row[0], text=":=")
        else:
            self.out += row

    def _decorate(self, accent: str, row: Row, token: Token) -> None:
        above = spell(row[0].sup) if row else ""
        is_covered = above == "-1" or (above and accent == r"\bar") or (above.isdecimal() and token.text == r"\widehat")
        if len(row) == 1 and row[0].kind == "name" and not is_covered:
            self.out.append(replace(row[0], text=f"{accent}{{{row[0].text}}}", note=""))
        elif len(row) == 1 and row[0].kind == "relation":
            self.out.append(replace(row[0], text=f"{accent}{{{row[0].text}}}"))
        elif fault := next((piece for piece in inside(row) if piece.kind == "fault"), None):
            self.out.append(fault)
        elif not row and self.stream.peek():
            self._fault(token, f"{token.text} stands over nothing. Put its letter inside its braces.")
        else:
            self.out.append(Piece("name", f"{accent}{{{spell(row)}}}", token))

    def _relation(self, token: Token) -> None:
        text, note = token.text, ""
        if text == r"\not":
            following = self.stream.word()
            text = r"\ne" if following == "=" else text + following
        elif (text, self.stream.peek()) in _PAIRS and not (text == ">" and self._in_angle()):
            text = _PAIRS[text, self.stream.word()]
        elif text == "=" and self.out and self.out[-1].is_sign(":"):
            text, token = ":=", self.out.pop().token
        elif text in (r"\xrightarrow", r"\xlongequal"):
            self.stream.optional()
            note = self.stream.word()
        self.out.append(Piece("relation", v.RELATIONS.get(text, text), token, note=note))

    def _in_angle(self) -> bool:
        """Whether a > here may close <a, b>."""
        recent = [piece.text for piece in self.out[-60:] if piece.kind == "relation" or piece.is_sign(",")]
        return recent[-2:] == ["<", ","]

    def _delimiter(self, token: Token) -> None:
        side = v.SIZES.get(token.text, "")
        sign = token if token.text in v.SIDED_BARS else self.stream.solid()
        if sign is None or sign.text == ".":
            return
        text, side = v.SIDED_BARS.get(sign.text, (v.SIGNS.get(sign.text, sign.text), side))
        text = {"<": r"\langle", ">": r"\rangle"}.get(text, text)
        if text in v.SIGNS:
            self.out.append(Piece("sign", r"\mid" if (text, side) == ("|", "m") else text, sign, note=side))
        else:
            self.stream.push([sign])

    def _stack(self, token: Token) -> None:
        above, base = self.stream.argument(), self._argument()
        note = "".join(t.text for t in above if t.text not in _STYLING)
        below = token.text == r"\underset"
        # The sign may be aligned within the stack, or right after it.
        if base and base[0].text == "&" and not below:
            self.out.append(base[0])
            base = base[1:] or self._argument()
        if len(base) == 1 and base[0].kind == "relation":
            defines = base[0].text == "=" and note.strip("\\.").lower() in _DEFINITION_NOTES
            self.out.append(replace(base[0], text=":=" if defines else base[0].text, note=note))
            self.notes.append(self._of([each for each in above if each.text != "$"], ""))
        elif below and base and (base[-1].is_sign(r"\sum") or base[-1].note.lower() in (*v.OPERATORS, "e")):
            self._place((*base[:-1], replace(base[-1], sub=self._of(above, ""))), token, loose=True)
        elif len(base) == 1 and base[0].is_sign(r"\sum", r"\prod", r"\int"):
            self._place((replace(base[0], **{"sub" if below else "sup": self._of(above, "")}),), token, loose=True)  # type: ignore[arg-type]
        elif below and r"\times" in note:
            self._place(base, token)
        else:
            self._decorate(f"{token.text}{{{spell(self._of(above, ''))}}}", base, token)

    def _text(self, token: Token, tokens: list[Token]) -> None:
        """Words, and the formulas among them. A lone word may be a name, so it is left for the clauses to judge."""
        runs: list[list[Token]] = [[]]
        stream = Stream(tokens)
        while each := stream.next():
            for _ in range(v.SILENT.get(each.text, 0) if len(runs) % 2 else 0):
                stream.argument()
            if each.text in ("$", r"\(", r"\)"):
                runs.append([])
            else:
                runs[-1].append(each)
        bold = any(each.text == r"\boldmath" for each in runs[0])
        for at, run in enumerate(runs):
            if at % 2:
                self._place(self._of(run, r"\boldsymbol" if bold else ""), token)
                continue
            words = "".join(" " if t.text in ("~", r"\,", r"\;", r"\quad") else t.text for t in run if _is_printed(t))
            letters = words.strip()
            font = next((v.FONT_SWITCHES[t.text] for t in run if t.text in v.FONT_SWITCHES), None)
            font = font or _TEXT_FONTS.get(token.text, r"\mathrm")
            if len(runs) == 1 and letters.replace(" ", "").lower() in v.OPERATORS:
                self._word(letters.replace(" ", ""), r"\mathrm", token)
            elif letters in ("iff", "if and only if"):
                self.out.append(Piece("relation", r"\iff", token))
            elif len(runs) == 1 and words.isascii() and words.isalnum() and (len(words) == 1 or font == r"\mathbf"):
                self.out += self._of([token.saying(letter) for letter in words], font)
            elif words.isascii() and words.isalpha() and len(runs) == 1:
                self._word(words, r"\mathrm", token)
                self.out[-1] = replace(self.out[-1], worded=True)
            elif letters in (".", ",", ";"):
                self.out.append(Piece("sign", letters, token))
            elif letters:
                self.out.append(Piece("text", words, token))
            elif words:
                self.out.append(Piece("gap", r"\quad", token))

    def _environment(self, token: Token) -> None:
        name = token.text[7:-1]
        depth, tokens = 1, []
        while each := self.stream.next():
            depth += (each.text == token.text) - (each.text == rf"\end{{{name}}}")
            if not depth:
                break
            tokens.append(each)
        stream = Stream(tokens)
        if joined(tokens[:3]) in ("[t]", "[b]", "[c]"):
            stream.optional()
        spacing.skip_columns(token.text, stream)
        row = _Reader(stream, self.font, self.depth + 1, self.notes).row()
        related = any(piece.kind == "relation" for piece in row)
        last = next((piece for piece in reversed(self.out) if piece.text not in ("&", r"\quad")), None)
        opened = last is not None and last.is_sign(*v.BRACKETS, *v.BARS)
        # An array is a chain only if it starts a row and has a relation. Otherwise it is a matrix or a list of cases.
        starts = last is None or last.kind in ("gap", "text")
        if self._is_system(name, row, last):
            self.out = self.out[: self.out.index(last)] if last and last.is_sign(r"\{") else self.out
            self.out += [Piece("gap", "\\\\", token, note=SYSTEM), *row, Piece("gap", "\\\\", token)]
        elif name in _ROWS and not (related and opened) and (name != "array" or (related and starts)):
            edge = [Piece("gap", "\\\\", token)] if related else []
            self.out += [*edge, *row, *edge]
        elif name in _ROWS and related and name != "array":
            self.out.append(Piece("fault", outside("a system of equations"), token, note="relation"))
        else:
            self.out.append(Piece("table", name, token, (row,)))

    def _is_system(self, name: str, row: Row, last: Piece | None) -> bool:
        """Whether a brace that starts a display, and that nothing closes, holds an equation in each line."""
        before = [piece for piece in self.out if piece.kind != "gap"]
        is_braced = not before if name in _CASES else name in _ROWS and before == [last] and spell(before) == r"\{"
        lines = [line for line in split(row, lambda piece: piece.text == "\\\\") if spell(line).strip()]
        is_last = re.fullmatch(r"(\\right\.?|[ ,.;]|\\label\{[^{}]*\}|\\nonumber)*", self.stream.ahead(80))
        return bool(is_braced and not self.depth and lines[1:] and all(map(_is_equation, lines)) and is_last)


def _is_head(row: Row) -> bool:
    """Whether it is a name, perhaps with plain letters for its arguments."""
    is_called = len(row) > 3 and row[1].is_sign("(") and spell(row[-1:]) == ")"
    is_plain = not row[1:] or (is_called and all(x.kind == "name" or x.is_sign(",") for x in row[2:-1]))
    return bool(row) and row[0].kind == "name" and not row[0].worded and is_plain


def _is_counted(content: Row, label: Piece) -> bool:
    """Whether a plain letter stands under one thing that is repeated, and so says how often."""
    things = [spell((x,)) for x in content if x.kind in ("name", "number")]
    return not label.scripted and len(label.text) == 1 and len(things) > 1 and len(set(things)) == 1


def _is_equation(line: Row) -> bool:
    """With a second relation or with words, the line may hold in one case only."""
    signs = [piece.text for piece in line if piece.kind == "relation"]
    return signs in (["="], [":="]) and not any(x.kind == "text" or x.worded or x.is_sign(":") for x in line)


def _is_printed(token: Token) -> bool:
    return (len(token.text) == 1 and token.text not in "{}") or token.text in (r"\,", r"\;", r"\quad")


def _is_operator(braces: Piece) -> bool:
    return len(braces.parts[0]) == 1 and braces.parts[0][0].is_sign(*_BIG) and not braces.scripted


def _is_marked(braces: Piece) -> bool:
    """As {f^t} is, which takes a subscript as f^t does. That of {A^k} picks an entry of the power."""
    name, *others = braces.parts[0]
    is_small = name.kind == "name" and name.note.islower() and len(name.note) == 1 and not name.sub
    return is_small and not (others or braces.scripted) and bool(re.fullmatch(r"[a-z*]|\\prime", spell(name.sup)))


def _wrappings(piece: Piece) -> int:
    return 1 + _wrappings(piece.parts[0][0]) if piece.is_group("{") else 0
