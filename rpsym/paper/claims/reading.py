"""One link, and any facts around it, as terms over one set of symbols.

An exact reading writes out every definition, and uses only what the prover and the numeric check can compute. Any other
reading keeps the paper's names, and makes opaque terms of what it does not understand.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from rpsym.paper.claims import (
    binders,
    calculus,
    definitions,
    densities,
    differentials,
    distributions,
    elementary,
    functions,
    information,
    layouts,
    loosely,
    norms,
    piecewise,
    places,
    spectra,
    standard_normal,
)
from rpsym.paper.claims.context import Context, Inexact
from rpsym.paper.claims.shapes import ZERO, Clash
from rpsym.paper.claims.state import State
from rpsym.paper.facts.statement import Statement
from rpsym.paper.infer.kinds import key_of
from rpsym.paper.syntax.pieces import TOO_DEEP, brief, outside
from rpsym.paper.syntax.tree import Name, Tree
from rpsym.paper.tex.vocabulary import CLAIMS, DEFINING
from rpsym.terms import nodes as n
from rpsym.terms.build import diag
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT

# A variable of differentiation, and its letters.
Moving = tuple[n.Symbol, frozenset[str]]


class Reading(State):
    _rival = -1

    def relation(
        self, statement: Statement, sides: tuple[Tree, Tree] | None = None, moving: Moving | None = None
    ) -> n.Relation:
        """A statement as a relation. Its sizes may still be open: see `Shapes.settled`."""
        sign = statement.sign
        if statement.unread:
            raise InputError(statement.unread)
        self.is_at_link = statement is self.scope.link
        if sign.text == r"\sim" and not sign.scripted:
            return densities.relation(self, statement, Context(statement.setting, self.scope))
        loose = loosely.UP_TO_CONSTANT * self.is_at_link
        if sign.scripted or sign.text not in (*CLAIMS, *DEFINING, *loose, r"\propto", r"\gets", "is"):
            raise InputError(outside(f"the relation {brief((sign,))}"))
        context = Context(statement.setting, self.scope)
        if moving:
            context = replace(context.binding({moving[0].name: moving[0]}, moving[1]), differentiating=True)
        left = sides[0] if sides else self.evidence.tree(statement, statement.left)
        right = sides[1] if sides else left if statement.quality else self.evidence.tree(statement, statement.right)
        if self.is_at_link and sign.text in ("=", r"\le", r"\ge"):
            left, right = loosely.without_orders(self, left, right)
        text = sign.text if sign.text in (*CLAIMS, *loose) and sign.text != r"\equiv" else "="
        if self.is_at_link:
            text, left, right = loosely.with_constant(self, text, left, right)
        self.prepare(left, text, right, context)
        if self.exact and self.is_at_link:
            context = places.with_free_indices(self, (left, right), context)
        try:
            if statement.quality:
                return self._property(self.term(left, context), statement.quality)
            if (found := loosely.relation(self, statement, left, right, context)) is not None:
                return found
            return self.shapes.relate(text, self.term(left, context), self.term(right, context))
        except RecursionError:  # Functions defined from functions nest without a bracket to count.
            raise InputError(TOO_DEEP) from None

    def again(self, rival: int) -> n.Relation:
        """The link once more, with the form of this number read by the rarer of its two conventions."""
        conventions, self.conventions, self._rival = self.conventions, [], rival
        try:
            return self.shapes.settled(self.relation(self.scope.link))
        finally:
            self.conventions, self._rival = conventions, -1

    def _property(self, term: Term, quality: str) -> n.Relation:
        if quality in ("positive", "nonnegative"):
            return self.shapes.relate(">" if quality == "positive" else r"\ge", term, ZERO)
        if quality == "unit" and term.shape[1] == 1:
            return n.Compare("=", n.Apply("norm", term), n.as_term(1))
        if quality == "orthonormal" and 1 not in term.shape:
            return n.Compare("=", n.MatMul(n.Transpose(term), term), n.Eye(term.shape[1]))
        if quality not in ("symmetric", "diagonal", "idempotent", "psd", "pd", "invertible"):
            raise InputError(outside(f"the property {quality}"))
        term = self.shapes.square(term)
        match quality:
            case "symmetric":
                return n.Compare("=", n.Transpose(term), term)
            case "diagonal":
                return n.Compare("=", term, diag(diag(term)))
            case "idempotent":
                return n.Compare("=", n.MatMul(term, term), term)
        return n.Property(quality, term)

    def term(self, tree: Tree, context: Context) -> Term:
        def of(part: Tree) -> Term:
            return self.term(part, context)

        parts = tree.parts
        match tree:
            case Name():
                return calculus.named(self, tree, context)
            case Tree("number"):
                self._note_decimal(tree.text)
                return n.Number(Fraction(tree.text))
            case Tree("add"):
                terms = [of(part) for part in parts]
                return self.shapes.add(terms) if terms[1:] else terms[0]
            case Tree("negative"):
                return n.Neg(of(parts[0]))
            case Tree("product"):
                return functions.product(self, tree, [of(part) for part in parts], context)
            case Tree("fraction"):
                top, bottom = map(of, parts)
                if not bottom.is_scalar:
                    raise Clash(f"cannot divide by {n.described(bottom)}.")
                return n.Div(top, bottom)
            case Tree("power" | "raised" | "transpose" | "entry"):
                return functions.scripted(self, tree, context)
            case Tree("apply"):
                return functions.applied(self, tree, context)
            case Tree("norm" | "inner"):
                return norms.normed(self, tree, context)
            case Tree("block"):
                return layouts.block(self, tree, context)
            case Tree("cases"):
                return piecewise.cases(self, tree, context)
            case Tree("call"):
                return self._call(tree, context)
            case Tree("differential"):
                return differentials.differential(self, tree, context)
            case Tree("mean"):
                return binders.mean(self, tree, context)
            case Tree("big"):
                return binders.big(self, tree, context)
            case Tree("derivative" | "at"):
                return calculus.derivative(self, tree, context)
            case Tree("order"):
                raise InputError(outside("a bound up to an order of magnitude"))
            case Tree("usual"):
                self.conventions.append(tree.text)
                return of(parts[len(self.conventions) - 1 == self._rival])
            case Tree("either" | "first"):
                return self._choice(tree, context)
        return self._text(tree, context)

    def _call(self, tree: Tree, context: Context) -> Term:
        """A function has its standard meaning unless the paper or a comment gives it one."""
        head = tree.parts[0]
        assert isinstance(head, Name)
        found = definitions.find(self, head, tree.text, context)
        if (found and found.statement.role == "definition") or head.typed in context.setting.declared.spelled:
            return definitions.call(self, tree, context)
        for read in (spectra.value, densities.value, standard_normal.value, elementary.softmax):
            if (value := read(self, tree, context)) is not None:
                return value
        value = definitions.call(self, tree, context)
        distributions.note_density(self, tree, value, context)
        piecewise.note(self, head, value)
        elementary.note_logarithm(self, head, value)
        elementary.note_beta(self, head, value)
        elementary.note_symmetry(self, head, value)
        information.note(self, tree, value, context)
        return value

    def _note_decimal(self, digits: str) -> None:
        if len(digits.partition(".")[2].rstrip("0")) >= 2 and not digits.endswith("5"):
            self.doubts[f"{digits} may be rounded."] = None
            self.is_loose = True

    def _text(self, tree: Tree, context: Context) -> Term:
        if self.exact or context.differentiating:
            raise Inexact(tree.note)
        letters = [self.symbols.number(part, context) for part in tree.parts[: tree.text.count(SLOT)]]
        # A parameter such as x_i is more than its letter.
        own = tuple(part.text + mark for part in tree.parts for mark in "_^")
        letters += [x for typed, x in context.bound.items() if typed.startswith(own) and isinstance(x, Term)]
        twin = "'" * any(part.text in context.twins for part in tree.parts)
        shape = self.symbols.shape(key_of(tree), tree.text)
        self.symbols.letters[tree.text + twin] = frozenset(part.text for part in tree.parts)
        return self.opaque(tree.text + twin, letters, shape, tree.note)

    def _choice(self, tree: Tree, context: Context) -> Term:
        """The reading that the shapes allow. If they allow several, the form is opaque."""
        readings = tree.parts[:-1] if tree.kind == "either" else tree.parts
        found, failure = list[Tree](), None
        for reading in readings:
            before, obstacles = dict(self.shapes.equal), dict(self.obstacles)
            try:
                term = self.term(reading, context)
                if tree.kind == "first" or (tree.text == "mean" and not found and self.exact and not term.randoms):
                    return term
                found.append(reading)
            except InputError as error:
                if isinstance(error, Inexact) and tree.kind == "either":
                    raise
                failure = failure or error
            self.shapes.equal = {size: before.get(size, size) for size in self.shapes.equal}
            self.obstacles = obstacles
        if failure and not found:
            raise failure
        if len(found) == 1:
            return self.term(found[0], context)
        self.labels.chosen[key_of(tree.parts[-1])] = self.symbols.kind(self.term(found[0], context))
        return self._text(tree.parts[-1], context)
