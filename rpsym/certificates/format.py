"""A file of certificates, as docs/certificates.md describes it. Users keep these, so a change needs a new version."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias, get_args

from rpsym.certificates.proofs import Proof, Role
from rpsym.kernel.certificate import Arithmetic, Certificate, Move, Statement, Suppose
from rpsym.kernel.wellformed import NODES, RECORDS, fits
from rpsym.terms import nodes as n
from rpsym.terms.declare import described_function, stated_flags
from rpsym.terms.encoding import Decoder, Encoder
from rpsym.terms.errors import InputError
from rpsym.terms.functions import OUTCOME, Function
from rpsym.terms.text import as_recorded
from rpsym.terms.traversal import map_children, walk

FORMAT = "rpsym certificates"
VERSION = 1
_AGAIN = "Write it again with `rpsym check --certificates`."
_EXPANDED = 4  # levels of JSON that get a line for each item
Named: TypeAlias = n.Symbol | n.Index | n.Defined | Function


class Entry(NamedTuple):
    """A proof, and the name of its step and where that stands, which are not checked."""

    proof: Proof
    step: str = ""
    place: str = ""


@as_recorded()
def readable(statement: Statement) -> dict[str, Any]:
    """A name that is no plain word stands in quotes, and a second quantity of one name gets a number."""
    parts = walk(statement.claim, *statement.hypotheses, *statement.conditions)
    shown: dict[n.Node, Any] = {}
    names: Counter[str] = Counter()
    for part in parts:
        shown[part] = map_children(part, shown.__getitem__)
        if isinstance(part, Named) and part != OUTCOME:
            names[part.name] += 1
            name = part.name if part.name.isidentifier() else '"{}"'.format(part.name.replace('"', '""'))
            shown[part] = replace(shown[part], name=name + f"#{names[part.name]}" * (names[part.name] > 1))
    return {
        "claim": str(shown[statement.claim]),
        "hypotheses": [str(shown[each]) for each in statement.hypotheses],
        "conditions": [str(shown[each]) for each in statement.conditions],
        "sources": list(statement.sources),
        "symbols": [_declaration(x) for x in shown.values() if isinstance(x, Named) and x != OUTCOME],
    }


def _declaration(x: Named) -> str:
    if isinstance(x, Function):
        return f"{x}: {described_function(x)}"
    if not isinstance(x, n.Symbol):
        return f"{x} = {x.body}" if isinstance(x, n.Defined) else f"{x}: index from 1 to {x.dim}"
    shape = "scalar" if x.is_scalar else f"{x.shape[0]} x {x.shape[1]}"
    return f"{x}: {', '.join([shape, *stated_flags(x), *([str(x.law)] if x.law else [])])}"


def uses_z3(moves: Iterable[Move]) -> bool:
    return any(uses_z3(x.moves) if isinstance(x, Suppose) else isinstance(x, Arithmetic) and x.by_z3 for x in moves)


def dumped(source: str, entries: Sequence[Entry]) -> str:
    encoder = Encoder()
    proofs = [
        {
            "step": step,
            "place": place,
            "role": proof.role,
            "statement": readable(proof.statement),
            "claim": encoder.encoded(proof.statement.claim),
            "hypotheses": encoder.encoded(proof.statement.hypotheses),
            "conditions": encoder.encoded(proof.statement.conditions),
            "cited from": proof.certificate.source,
            "lemmas": proof.lemmas,
            "moves": encoder.encoded(proof.certificate.moves),
        }
        for proof, step, place in entries
    ]
    head = {"format": FORMAT, "version": VERSION, "source": source, "count": len(proofs)}
    return _laid_out(head | {"proofs": proofs, "formulas": encoder.table}, 0) + "\n"


def _laid_out(data: Any, depth: int) -> str:
    """JSON with a line for each move and each formula."""
    row = isinstance(data, list) and depth == 2
    if not data or not isinstance(data, dict | list) or row or depth == _EXPANDED:
        return json.dumps(data)
    keyed = isinstance(data, dict)
    items = [(f"{json.dumps(key)}: ", data[key]) for key in data] if keyed else [("", each) for each in data]
    lines = ",\n".join(f"{' ' * (depth + 1)}{key}{_laid_out(value, depth + 1)}" for key, value in items)
    return f"{'[{'[keyed]}\n{lines}\n{' ' * depth}{']}'[keyed]}"


def parsed(content: bytes, file: str) -> dict[str, Any]:
    """The JSON of a file in this format."""
    try:
        data = json.loads(content, object_pairs_hook=_once_each)
    except (ValueError, RecursionError) as error:
        cause = f"this file is damaged: it is not valid JSON. {_AGAIN}"
        raise InputError(cause, file, getattr(error, "lineno", None)) from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError("this is not a file of rpsym's certificates. Move it out of the folder.", file)
    if type(version := data.get("version")) is not int or version != VERSION:
        cause = f"its format has version {version!r:.20}, and this rpsym reads version {VERSION}. Upgrade rpsym."
        raise InputError(cause, file)
    return data


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of two values under one key, a reader would see the first and Python the last."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError
    return found


def loaded(content: bytes, file: str) -> list[Entry]:
    """What a file claims. Its formulas are well formed and say what its text says, but nothing has been replayed."""
    data, where = parsed(content, file), "its table of formulas"
    entries: list[Entry] = []
    try:
        decoder = Decoder(data["formulas"], *({each.__name__: each for each in kinds} for kinds in (NODES, RECORDS)))
        where = "its list of proofs"
        for number, proof in enumerate(data["proofs"]):
            where = f"proof {number}"
            entries.append(_entry(proof, decoder, number))
            if proof["statement"] != readable(entries[-1].proof.statement):
                raise InputError(f"this file is damaged: the text of {where} is not what it proves. {_AGAIN}", file)
        if data["count"] != len(entries):
            raise InputError(f"this file is damaged: it does not hold as many proofs as it says. {_AGAIN}", file)
    except (InputError, LookupError, ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        if isinstance(error, InputError) and error.file:
            raise
        raise InputError(f"this file is damaged: {where} cannot be read. {_AGAIN}", file) from None
    return entries


def _entry(data: Any, decoder: Decoder, number: int) -> Entry:
    keys = "claim", "hypotheses", "conditions", "moves", "cited from", "lemmas", "step", "place"
    claim, hypotheses, conditions, moves, source, lemmas, step, place = (decoder.decoded(data[key]) for key in keys)
    sources = decoder.decoded(data["statement"]["sources"])
    certificate = Certificate(moves, conditions, source)
    kinds = tuple[n.Relation, tuple[n.Relation, ...], Certificate, tuple[int, ...], tuple[str, ...]]
    if not fits((claim, hypotheses, certificate, lemmas, (step, place, *sources)), kinds):
        raise TypeError
    if data["role"] not in get_args(Role) or not all(0 <= lemma < number for lemma in lemmas):
        raise ValueError
    return Entry(
        Proof(Statement(claim, hypotheses, conditions, sources), certificate, lemmas, data["role"]), step, place
    )
