"""How the symbols of a paper were read, written as the comments that would declare them so."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rpsym.paper.claims.steps import Read
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Statement
from rpsym.paper.read import open_paper
from rpsym.terms import nodes as n
from rpsym.terms.declare import stated_flags
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import SLOT, Call
from rpsym.terms.traversal import walk

_HEADER = """\
% How rpsym read the symbols of {}. A line that starts with `% rpsym` is what the paper states.
% To overrule a reading, correct its line, make it start with `% rpsym`, and pass this file with --context."""


def draft_context(path: Path, root: Path | None = None) -> str:
    """Each symbol is listed where it is first used, and again wherever its reading changes."""
    paper = open_paper(path, root=root)[1]
    lines, last, start = [_HEADER.format(" ".join(path.name.split()))], dict[str, str](), 0
    for statement in paper.facts.statements:
        if statement.setting.displayed and statement.role in ("claim", "aim", "definition", "hypothesis"):
            with suppress(InputError):
                for name, line, how in _declarations(paper.read(Scope(paper.facts, statement), exact=False)):
                    if last.get(name) != line:
                        # A comment can start at a line of the main file only.
                        own = statement.place.file == str(path)
                        if name in last and how == "stated" and own and start < statement.place.line:
                            start = statement.place.line
                            lines.append(f"% rpsym from line {start}")
                        active = how == "stated" and (own or name not in last)
                        lines.append(f"% {'rpsym' if active else how + ':'} {line}  % {_place(statement)}")
                        last[name] = line
    return "\n".join(lines)


def _place(statement: Statement) -> str:
    return f"{Path(statement.place.file).name}:{statement.place.line}"


def _declarations(read: Read) -> Iterator[tuple[str, str, str]]:
    """The name, the declaration and its source, for each symbol that no comment declares."""
    how, unsized = read.reading.symbols.how, read.reading.shapes.equal
    for part in walk(read.relation):
        if not isinstance(part, n.Symbol | Call) or how.get(part.name, "declared") == "declared":
            continue
        if "dimension" in part.flags:
            measures = any(part in each.shape for each in walk(read.relation) if isinstance(each, n.Symbol | Call))
            measures = measures and not any(sign in part.name for sign in "+-()^")
            yield part.name, f"dims {part.name}", "stated" if measures else "inferred"
            continue
        sizes = r"\times ".join(
            "?" if size in unsized else str(size) for size in part.shape[: 1 + (part.shape[1] != 1)]
        )
        space = r"\mathbb{R}" + ("" if part.is_scalar else f"^{{{sizes}}}")
        flags = "".join(f" {flag}" for flag in stated_flags(n.Symbol("x", part.shape, part.flags)))
        plain = isinstance(part, n.Symbol) and not any(sign in sizes for sign in "?+-()^")
        name = part.name.replace(SLOT, r"\cdot ").replace(" }", "}").replace(" )", ")")
        yield part.name, rf"let {name} \in {space}{flags}", how[part.name] if plain else "inferred"
