"""A stock of declared symbols, so that a test can state a claim in one line."""

import rpsym
from rpsym import Derivation
from rpsym.check.verdicts import Checker

DECLARATIONS = """
n, p, d, m = dims("n p d m")
i, j, k = index("i j k", p)
l = index("l", n)
a, b, c, t = scalars("a b c t")
s, mu, nu, eta, L = scalars("s mu nu eta L", positive=True)
q, r = scalars("q r", nonnegative=True)
N = scalars("N", integer=True, nonnegative=True)
x, y, z, w = vector("x y z w", p)
f, h = vector("f h", n)
pos = vector("pos", p, positive=True)
pi = vector("pi", p, nonnegative=True)
A, B, C = matrix("A B C", p, p)
H, K = matrix("H K", p, p, symmetric=True)
S, R = matrix("S R", p, p, psd=True)
M, W = matrix("M W", p, p, pd=True)
J, J2 = matrix("J J2", p, p, invertible=True)
D = matrix("D", p, p, diagonal=True)
P = matrix("P", p, p, projector=True)
Q = matrix("Q", p, p, orthonormal=True)
U = matrix("U", n, p, orthonormal=True)
X, Z = matrix("X Z", n, p)
Y = matrix("Y", n, m)
Th = matrix("Th", p, m)
V = matrix("V", p, d)
I, In = eye(p), eye(n)
g, g2 = gaussian("g g2", p)
gs = gaussian("gs", p, cov=S)
gm = gaussian("gm", p, mean=w, cov=S)
gw = gaussian("gw", p, cov=W)
xi, xi2 = gaussian("xi xi2")
zeta = gaussian("zeta", mean=a, var=s**2)
G, G2 = gaussian("G G2", n, p)
GS = gaussian("GS", n, p, cov=S)
GW = gaussian("GW", n, p, cov=W)
Sk = gaussian("Sk", m, n, var=1 / m)
phi = gaussian("phi", p, d, var=1 / d)
rho = rademacher("rho", p)
sign = rademacher("sign")
Rad = rademacher("Rad", n, p)
e = iid("e", n, var=s**2)
e4 = iid("e4", p, kurtosis=5)
u = haar("u", p, 1)
O = haar("O", p, p)
Ud = haar("Ud", p, d)
T, v = naturals("T v")
al, be = sequence("al be")
ps = sequence("ps", positive=True)
xs = sequence("xs", p)
zs = sequence("zs", random=True)
F = function("F", 1)
Fd = function("Fd", p, differentiable=True)
Fc = function("Fc", p, convex=True)
Fs = function("Fs", p, smooth=L)
Fm = function("Fm", p, strongly_convex=mu)
Fl = function("Fl", p, lipschitz=L)
Fi = function("Fi", 1, over=n, convex=True)
z1, z2, z3 = random_variable("z1 z2 z3")
pick = uniform_index("pick", p)
"""
NAMES = {name: getattr(rpsym, name) for name in rpsym.__all__}
exec(DECLARATIONS, NAMES)


def read(text, names=None):
    """A name that the text binds is gone afterwards, unless `names` is given to hold it."""
    return eval(text, names or dict(NAMES))


def split(line):
    """`hypothesis; hypothesis => claim`"""
    given, _, claim = line.rpartition("=>")
    names = dict(NAMES)
    return read(claim.strip(), names), [read(part.strip(), names) for part in given.split(";") if part.strip()]


def lines(block):
    return [line for line in map(str.strip, block.splitlines()) if line and not line.startswith("#")]


def result(line, **options):
    claim, hypotheses = split(line)
    proof = Derivation()
    proof.assume(*hypotheses)
    return Checker(**options).check(proof.claim(claim))
