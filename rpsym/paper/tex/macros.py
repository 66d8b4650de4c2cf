"""The ways to define a macro, and what a call of one expands to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from rpsym.paper.tex.stream import Stream
from rpsym.paper.tex.tokens import Token, joined, tokenize

NO_VALUE = r"\NoValue"
TRUE = r"\BooleanTrue"


@dataclass(frozen=True)
class Parameter:
    """`marks` are the tokens that end a delimited argument, enclose an optional one, or make a flag."""

    kind: Literal["required", "delimited", "braced", "optional", "flag", "literal"] = "required"
    marks: tuple[str, ...] = ()
    default: tuple[str, ...] = (NO_VALUE,)


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    parameters: tuple[Parameter, ...] = ()
    of_style: bool = field(default=False, compare=False)

    @cached_property
    def is_internal(self) -> bool:
        """Whether it is written in TeX's own machinery, which is followed only where a formula needs it."""
        return any(text[0] == "?" or "@" in text or text in _MACHINERY for text in self.body)

    def expansion(self, call: Token, stream: Stream) -> list[Token]:
        """Take the arguments from the stream. They keep their own places, and the body takes that of the call."""
        place = (call.file, call.line, call.column, call.depth + 1)
        arguments: list[Sequence[Token]] = []
        for parameter in self.parameters:
            given = _argument(parameter, stream, call)
            if parameter.kind != "literal":
                arguments.append([Token(text, *place) for text in parameter.default] if given is None else given)
        result: list[Token] = []
        body = iter(self.body)
        for text in body:
            if text == "#" and (text := next(body, "#")) in _NUMBERS[: len(arguments)]:
                result.extend(arguments[int(text) - 1])
                if len(result) > MAX_RUN:
                    break
            else:
                result.append(Token(text, *place))
        return result


MAX_RUN = 300_000
_MACHINERY = (r"\futurelet", r"\csname", r"\expandafter", r"\mathchoice", r"\mathchar", r"\setbox", r"\protect")
_NUMBERS = tuple("123456789")


def _argument(parameter: Parameter, stream: Stream, call: Token) -> list[Token] | None:
    match parameter.kind:
        case "required":
            return stream.argument()
        case "delimited":
            return stream.until(parameter.marks)
        case "braced":
            given = stream.until(["{"])
            stream.push([call.saying("{")])
            return given
        case "optional":
            return stream.optional(*parameter.marks)
    return [call.saying(TRUE)] if stream.take(parameter.marks[0]) else None


def unreadable(cause: str) -> Macro:
    """A macro that fails wherever it is used."""
    return Macro((Token("").failing(cause).text,))


def texts(tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens if not token.is_directive)


def _snippet(source: str) -> tuple[str, ...]:
    return texts(list(tokenize(source)))


Definitions = list[tuple[str, Macro]]


def _name(stream: Stream) -> str:
    stream.take("*")
    name = stream.word()
    return name[1:-1] if name.startswith("{") else name


def _latex_parameters(stream: Stream) -> tuple[Parameter, ...]:
    count = joined(stream.optional() or [])
    parameters = [Parameter()] * (int(count) if count in _NUMBERS else 0)
    if parameters and (default := stream.optional()) is not None:
        parameters[0] = Parameter("optional", ("[", "]"), texts(default))
    return tuple(parameters)


def _command(stream: Stream) -> Definitions:
    name, parameters = _name(stream), _latex_parameters(stream)
    return [(name, Macro(texts(stream.argument()), parameters))]


def _keyed_command(stream: Stream) -> Definitions:
    """Of the xargs package, in which [1=a, 3] makes the first and the third argument optional."""
    name, count = _name(stream), joined(stream.optional() or [])
    parameters = [Parameter()] * (int(count) if count in _NUMBERS else 0)
    keys = Stream([*(stream.optional() or []), Token(",")])
    while keys.peek():
        key = Stream(keys.until([","]) or [Token("?")])
        if (number := key.word()) in _NUMBERS[: len(parameters)]:
            key.take("=")
            default = key.argument() if key.peek() == "{" else list(iter(key.next, None))
            parameters[int(number) - 1] = Parameter("optional", ("[", "]"), texts(default))
        elif number == "?":
            break
    return [(name, Macro(texts(stream.argument()), tuple(parameters)))]


def _environment(stream: Stream) -> Definitions:
    name, parameters = _name(stream), _latex_parameters(stream)
    opening, closing = texts(stream.argument()), texts(stream.argument())
    return [(rf"\begin{{{name}}}", Macro(opening, parameters)), (rf"\end{{{name}}}", Macro(closing))]


def _def(stream: Stream) -> Definitions:
    name = stream.word()
    before, *patterns = "\0".join(texts(stream.until(["{"]))).split("#")
    parameters = [Parameter("literal", (text,)) for text in before.split("\0") if text.strip()]
    for pattern in filter(None, patterns):
        marks = tuple(filter(None, pattern.split("\0")))[1:]
        parameters.append(Parameter("delimited", marks) if marks else Parameter())
    # After a last #, the argument reaches up to the next brace.
    if patterns[1:] and not patterns[-1]:
        parameters[-1] = Parameter("braced")
    return [(name, Macro(texts(stream.until(["}"])), tuple(parameters)))]


def _operator(stream: Stream) -> Definitions:
    name = _name(stream)
    return [(name, Macro((r"\operatorname", "{", *texts(stream.argument()), "}")))]


def _paired(stream: Stream, counted: bool = False, framed: bool = False) -> Definitions:
    """mathtools' delimiters. Their star and optional argument only choose a size."""
    name = _name(stream)
    count = len(_latex_parameters(stream)) if counted else 1
    before = texts(stream.argument()) if framed else ()
    left, right = texts(stream.argument()), texts(stream.argument())
    after = texts(stream.argument()) if framed else ()
    inside = texts(stream.argument()) if counted else ("#", "1")
    inner = Macro((*before, r"\left", *left, *inside, r"\right", *right, *after), (Parameter(),) * count)
    sizes = Parameter("flag", ("*",)), Parameter("optional", ("[", "]"))
    return [(name, Macro((f"{name}@sized",), sizes)), (f"{name}@sized", inner)]


def _document_command(stream: Stream) -> Definitions:
    name, letters = _name(stream), Stream(stream.argument())
    body = texts(stream.argument())
    parameters = []
    while token := letters.solid():
        letter = token.text
        if letter == "m":
            parameters.append(Parameter())
        elif letter in ("s", "t"):
            parameters.append(Parameter("flag", ("*" if letter == "s" else letters.word() or "*",)))
        elif letter.lower() in ("o", "g", "d", "r"):
            marks = {"o": ("[", "]"), "g": ("{", "}")}.get(letter.lower()) or (letters.word(), letters.word())
            default = texts(letters.argument()) if letter.isupper() else (NO_VALUE,)
            parameters.append(Parameter("optional", marks, default))
        elif letter not in ("+", "!"):
            cause = f"{name} takes a kind of argument that rpsym cannot read. Define it with \\newcommand."
            return [(name, unreadable(cause))]
    return [(name, Macro(body, tuple(parameters)))]


def _switch(stream: Stream) -> Definitions:
    name = stream.word()
    setters = [(f"\\{name[3:]}{value}", Macro(_snippet(rf"\let{name}\if{value}"))) for value in ("true", "false")]
    return [(name, Macro((r"\iffalse",))), *setters]


DEFINERS: dict[str, Callable[[Stream], Definitions]] = {
    **dict.fromkeys((r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand"), _command),
    **dict.fromkeys((r"\newrobustcmd", r"\renewrobustcmd"), _command),
    **dict.fromkeys((r"\newcommandx", r"\renewcommandx", r"\providecommandx"), _keyed_command),
    **dict.fromkeys((r"\newenvironment", r"\renewenvironment"), _environment),
    **dict.fromkeys((r"\def", r"\gdef", r"\edef", r"\xdef"), _def),
    **{rf"\{verb}DocumentCommand": _document_command for verb in ("New", "Renew", "Provide", "Declare")},
    r"\DeclareMathOperator": _operator,
    r"\DeclarePairedDelimiter": _paired,
    r"\DeclarePairedDelimiterX": lambda stream: _paired(stream, counted=True),
    r"\DeclarePairedDelimiterXPP": lambda stream: _paired(stream, counted=True, framed=True),
    r"\newif": _switch,
}
