"""Values for declared symbols, built to meet their flags: generic ones, and the special ones at which claims break."""

from collections.abc import Sequence
from fractions import Fraction
from random import Random

from rpsym.numeric.arithmetic import matrices
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.matrices import Matrix, product, transpose
from rpsym.numeric.arithmetic.scalars import Rational, ratio, tidy

SPECIAL = (
    *("low rank", "low rank", "low rank", "sparse", "sparse", "zero", "constant", "identity", "identity", "diagonal"),
    *("fractions", "uneven", "uneven", "uneven", "small", "large", "like", "like", "like", "positive", "signs"),
    *("orthogonal columns", "orthonormal", "spectral", "skew", "triangular", "spike", "bits"),
)
_GENERIC_ENTRIES = (-4, -3, -2, -2, -1, -1, 1, 1, 2, 2, 3, 3, 4, 5)


class Drawer:
    def __init__(self, random: Random, constants: Sequence[Rational] = ()) -> None:
        self.random = random
        self.constants = constants
        # Whether to keep to magnitudes that floating point can sample.
        self.moderate = False

    def value(
        self, flags: frozenset[str], rows: int, columns: int, style: str, others: Sequence[Matrix] = ()
    ) -> Matrix:
        """`others` are values already drawn, which the style "like" copies."""
        if flags & {"orthonormal", "projector"}:
            return self._isometry(flags, rows, columns, style)
        if style == "flat" and "integer" not in flags:
            scale = self.random.choice((Fraction(1, 10), 1, 10))
            a = [[scale * (i == j) for j in range(columns)] for i in range(rows)]
        elif rows == columns == 1 and style not in ("orthonormal", "idempotent", "bits", "signs"):
            x = self._number(style, [a[0][0] for a in others if len(a) == len(a[0]) == 1])
            a = [[round(x) if "integer" in flags else x]]
        elif style == "like" and (alike := [a for a in others if (len(a), len(a[0])) == (rows, columns)]):
            a = matrices.scaled(self.random.choice((1, 1, -1, 2, Fraction(1, 2))), self.random.choice(alike))
            if self.random.random() < 0.25:
                a = matrices.add(a, matrices.scaled(self._tiny(), self._entries(rows, columns)))
        else:
            a = self._matrix(rows, columns, style)
        return self._conformed(flags, a)

    def _tiny(self) -> Fraction:
        return Fraction(1, self.random.choice((3, 4, 10) if self.moderate else (10, 10, 100, 1000, 10**6)))

    def _number(self, style: str, others: Sequence[Rational]) -> Scalar:
        random = self.random
        sign = random.choice((1, -1))
        if style == "generic":
            return sign * ratio(
                *random.choice(((2, 1), (3, 1), (5, 1), (1, 2), (3, 2), (1, 3), (2, 3), (7, 4), (2, 5)))
            )
        if style == "like" and others:
            x = random.choice(others)
            return tidy(random.choice((x, x, x, -x, 2 * x, x + sign, Fraction(1) / (x or 1), x + sign * self._tiny())))
        kind = random.randrange(8)
        if kind == 0 and self.constants and not self.moderate:
            x = random.choice(self.constants)
            return tidy(sign * random.choice((x, x, x + 1, 2 * x, Fraction(x, 2), Fraction(1) / x)))
        if kind <= 2:
            return random.choice((0, 0, 1, 1, -1))
        if kind == 3:
            return sign * self._tiny()
        if kind == 4:
            return tidy(sign / self._tiny())
        return sign * (1 + random.choice((1, -1)) * self._tiny()) if kind == 5 else ratio(random.randint(-24, 24), 4)

    def _entries(self, rows: int, columns: int, choices: Sequence[Rational] = _GENERIC_ENTRIES) -> Matrix:
        return [self.random.choices(choices, k=columns) for _ in range(rows)]

    def _matrix(self, rows: int, columns: int, style: str) -> Matrix:
        random, short = self.random, min(rows, columns)
        match style:
            case "low rank" if short > 1:
                inner = random.choice((short - 1, random.randint(1, short - 1)))
                return product(
                    self._entries(rows, inner, (-2, -1, 1, 1, 2)), self._entries(inner, columns, range(-2, 3))
                )
            case "sparse" | "low rank":
                return self._entries(rows, columns, (0, 0, 0, 1, 1, -1, 2))
            case "zero" | "constant":
                return self._entries(rows, columns, [0 if style == "zero" else self._number("generic", ())])
            case "identity" | "diagonal" if short > 1:
                one = random.choice((1, 1, 2, -1, Fraction(1, 2)))
                scales = [one] * columns if style == "identity" else random.choices(range(-2, 5), k=columns)
                return [[x * (i == j) for j, x in enumerate(scales)] for i in range(rows)]
            case "identity":
                return self._entries(rows, columns, (1,))
            case "fractions":
                below = random.choice((2, 3, 4, 10))
                return self._entries(rows, columns, [ratio(k, below) for k in range(below + 1)])
            case "uneven":
                scales = self._entries(1, rows + columns, (1, 1, self._tiny(), tidy(1 / self._tiny())))[0]
                left, right = matrices.diagonal(scales[:rows]), matrices.diagonal(scales[rows:])
                a = self._entries(rows, columns)
                return product(left, a) if columns == 1 or (rows > 1 and random.random() < 0.5) else product(a, right)
            case "small" | "large":
                return matrices.scaled(self._tiny() ** (1 if style == "small" else -1), self._entries(rows, columns))
            case "positive" | "signs":
                return self._entries(rows, columns, (1, 2, 3, 4) if style == "positive" else (1, -1))
            case "bits":
                return self._entries(rows, columns, (0, 1))
            case "spike":
                a = self._entries(rows, columns, [random.choice((0, 1))])
                a[random.randrange(rows)][random.randrange(columns)] = random.choice((1, -1, 3, 10))
                return a
            case "orthonormal":
                return (
                    self.orthonormal(rows, columns) if rows >= columns else transpose(self.orthonormal(columns, rows))
                )
            case "orthogonal columns" | "some orthogonal columns":
                lengths = random.choices((1, 2, 3, 1, 2, 3, Fraction(1, 2), 5), k=short)
                if random.random() < 0.3:
                    lengths = [x * random.choice((1, 1, 8, Fraction(1, 8))) for x in lengths]
                if style == "some orthogonal columns":
                    lengths = [x * (random.random() < 0.65) for x in lengths]
                basis = [row + [0] * (columns - short) for row in self.orthonormal(rows, short)]
                order = random.sample(range(columns), columns)
                return [[tidy(row[j] * lengths[j]) if j < short else 0 for j in order] for row in basis]
            case "orthogonal rows":
                return transpose(self._matrix(columns, rows, "orthogonal columns"))
            case "spectral" if rows == columns:
                return self._spectral(random.choices((0, 1, 1, 2, 2, 3, Fraction(1, 2), -1), k=rows))
            case "idempotent" if rows == columns:
                spectrum = matrices.diagonal(random.choices(random.choice(((0, 1), (0, 1), (1, -1))), k=rows))
                basis = self._conformed(frozenset({"invertible"}), self._entries(rows, rows, (-1, 0, 1)))
                basis = basis if random.random() < 0.5 else self.orthonormal(rows, rows)
                return product(product(basis, spectrum), matrices.inverse(basis))
            case "skew" if rows == columns:
                a = self._entries(rows, rows)
                return matrices.add(
                    matrices.subtract(a, transpose(a)), matrices.diagonal([random.randint(0, 1)] * rows)
                )
            case "triangular" if short > 1:
                gap, a = random.randint(0, 1), self._entries(rows, columns)
                return [[x * (j >= i + gap) for j, x in enumerate(row)] for i, row in enumerate(a)]
        return self._entries(rows, columns)

    def orthonormal(self, rows: int, columns: int, turns: int = 2) -> Matrix:
        """Rational orthonormal columns: signed axes, reflected a few times."""
        axes = self.random.sample(range(rows), columns)
        a = [[self.random.choice((1, 1, -1)) if i == axis else 0 for axis in axes] for i in range(rows)]
        for _ in range(self.random.randint(min(1, turns), turns)):
            a = matrices.reflected(a, self.random.choices((-2, -1, 1, 1, 2), k=rows))
        return a

    def _spectral(self, spectrum: Sequence[Rational], turns: int = 2) -> Matrix:
        basis = self.orthonormal(len(spectrum), len(spectrum), turns)
        return product(product(basis, matrices.diagonal(spectrum)), transpose(basis))

    def _isometry(self, flags: frozenset[str], rows: int, columns: int, style: str) -> Matrix:
        turns = 0 if "diagonal" in flags or style in ("sparse", "diagonal", "identity", "zero") else 2
        if "symmetric" not in flags:
            return self.orthonormal(rows, columns, turns)
        other = -1 if "psd" not in flags else 1 if flags & {"orthonormal", "invertible"} else 0
        ones = self.random.randint(1, max(1, rows - 1)) if style == "generic" else self.random.randint(0, rows)
        return self._spectral([1] * ones + [other] * (rows - ones), turns)

    def _conformed(self, flags: frozenset[str], a: Matrix) -> Matrix:
        size = len(a)
        if "nonnegative" in flags:
            least = 0 if "positive" not in flags else 1 if "integer" in flags else self._tiny()
            a = matrices.mapped(lambda x: abs(x) or least, a)
        if "diagonal" in flags:
            a = matrices.diagonal([abs(row[i]) if "psd" in flags else row[i] for i, row in enumerate(a)])
        elif "psd" in flags and size == 1:
            a = [[abs(a[0][0])]]
        elif "psd" in flags and not (a == transpose(a) and matrices.factored(a) is not None):
            a = product(a, transpose(a))
        elif "symmetric" in flags and a != transpose(a):
            low = matrices.rank(a) < size
            signs = matrices.diagonal(self.random.choices((1, -1), k=size))
            a = product(product(a, signs), transpose(a)) if low else matrices.add(a, transpose(a))
        while "invertible" in flags and matrices.rank(a) < size:
            a = matrices.add(a, matrices.diagonal([self.random.choice((1, 1, self._tiny()))] * size))
        return a
