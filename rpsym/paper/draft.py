"""How the symbols of a paper were read, written as the comments that would declare them so."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rpsym.paper.claims.reader import Read
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Statement
from rpsym.paper.read import paper_of
from rpsym.paper.structure.scan import scan
from rpsym.paper.tex.tokens import Token
from rpsym.terms import nodes as n
from rpsym.terms.declare import stated_flags
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import SLOT, Call, is_event, named_events
from rpsym.terms.sizes import dimensions
from rpsym.terms.traversal import walk

_HEADER = """\
% How rpsym read the symbols of {}. A line that starts with `% rpsym` is what the paper states.
% To overrule a reading, correct its line, make it start with `% rpsym`, and pass this file with --context."""


def draft_context(path: Path, root: Path | None = None) -> str:
    """Each symbol is listed where it is first used, and again wherever its reading changes."""
    paper = paper_of(scan(path, root=root))
    lines, last = [_HEADER.format(" ".join(path.name.split()))], dict[str, str]()
    start, visits = "", dict[Token, int]()
    for statement in paper.facts.statements:
        if statement.setting.displayed and statement.role in ("claim", "aim", "definition", "hypothesis"):
            place = statement.place
            here = f"% rpsym from line {place.line}"
            here += "" if place.file == str(path) else f" of {os.path.relpath(place.file, path.parent)}"
            # A line of a file that is input twice stands for the first time.
            again = visits.setdefault(place, statement.setting.at) != statement.setting.at
            with suppress(InputError):
                for name, line, how in _declarations(paper.read(Scope(paper.facts, statement), exact=False)):
                    if last.get(name) != line:
                        active = how == "stated" and not (again and name in last)
                        if active and name in last and start != here:
                            lines.append(start := here)
                        lines.append(f"% {'rpsym' if active else how + ':'} {line}  % {_place(statement)}")
                        last[name] = line
    return "\n".join(lines)


def _place(statement: Statement) -> str:
    return f"{Path(statement.place.file).name}:{statement.place.line}"


def _declarations(read: Read) -> Iterator[tuple[str, str, str]]:
    """The name, the declaration and its source, for each symbol that no comment declares."""
    how, unsized = read.reading.symbols.how, read.reading.shapes.equal
    events = named_events(read.relation)
    for part in (x for x in walk(read.relation) if not (is_event(x) or x in events)):
        if not isinstance(part, n.Symbol | Call) or how.get(part.name, "declared") == "declared":
            continue
        if "dimension" in part.flags:
            measures = part in read.sizes and not any(sign in part.name for sign in "+-()^")
            yield part.name, f"dims {part.name}", "stated" if measures else "inferred"
            continue
        sizes = r"\times ".join(
            "?" if any(x in unsized for x in dimensions(size)) else str(size).replace("*", r"\cdot")
            for size in part.shape[: 1 + (part.shape[1] != 1)]
        )
        space = r"\mathbb{R}" + ("" if part.is_scalar else f"^{{{sizes}}}")
        flags = "".join(f" {flag}" for flag in stated_flags(n.Symbol("x", part.shape, part.flags)))
        plain = isinstance(part, n.Symbol) and not any(sign in sizes for sign in "?+-()^")
        # A context file is read before the comment that declares such a size.
        plain &= all(how.get(x.name, "declared") != "declared" for size in part.shape for x in dimensions(size))
        name = part.name.replace(SLOT, r"\cdot ").replace(" }", "}").replace(" )", ")")
        yield part.name, rf"let {name} \in {space}{flags}", how[part.name] if plain else "inferred"
