"""Measure the speed and memory of the checker against its targets, and then run the regression benchmark.

Times are in units: the wall time of `python -c "import sympy"` on this machine, in this run. Each figure is the best of
a few cold starts. Memory is the peak of the resident sizes of the command and its workers, added up.
"""

import argparse
import compileall
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from cases import assuming_paper, assuming_script, supposing_paper
from measuring import RPSYM, Cost, measure, row
from papers import checked, measure_paper, thesis

HERE = Path(__file__).resolve().parent
SHORT, LONG = 30, 300


def chain(links: int) -> str:
    lines = [
        "from rpsym import *",
        'p = dims("p")',
        'A, x, y = matrix("A", p, p), vector("x", p), vector("y", p)',
        'proof = Derivation("A long chain")',
        "chain = proof.calc(norm(A @ x + y) ** 2)",
    ]
    for k in range(1, links + 1):
        lines.append(f"chain.eq(norm(A @ x + {k + 1} * y) ** 2 - {2 * k} * y.T @ A @ x - {k * (k + 2)} * y.T @ y)")
    return "\n".join(lines)


def paper(links: int) -> str:
    lines = ["% rpsym dims p", r"% rpsym let A \in \mathbb{R}^{p \times p}", r"% rpsym let x, y \in \mathbb{R}^{p}"]
    for k in range(2, links + 2):
        lines.append("Expanding the square once more gives")
        lines.append(rf"\[ \|A x + {k} y\|^2 = \|A x\|^2 + {2 * k} y^\top A x + {k * k} \|y\|^2 . \]")
    return "\n".join(lines)


def _written(folder: str, name: str, text: str) -> Path:
    Path(folder, name).write_text(text)
    return Path(folder, name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="cold starts for each figure (default: 3)")
    parser.add_argument("papers", type=Path, nargs="*", help="papers to time (default: the generated appendix)")
    options = parser.parse_args()
    repeats = options.repeats

    def check(*paths: Path) -> Cost:
        return measure(*RPSYM, "check", "--strict", "--jobs", "2", *paths, repeats=repeats)

    def moment(library: str, k: int, repeats: int) -> Cost:
        return measure(sys.executable, HERE / "moment.py", library, str(k), repeats=repeats)

    compileall.compile_dir(HERE.parent / "rpsym", quiet=1)  # as an installed package is
    unit = measure(sys.executable, "-c", "import sympy", repeats=repeats + 2).seconds
    print(f"One unit is {unit:.3f} s.")
    row("rpsym --help", measure(*RPSYM, "--help", repeats=repeats + 2).seconds / unit, 0.5, "units")
    derivations = HERE.parent / "derivations"
    row("rpsym check derivations/minimiser.py", check(derivations / "minimiser.py").seconds / unit, 5, "units")
    long = [derivations / name for name in ("convergence.py", "kalman.py", "range_finder.py")]
    for script in long:
        row(f"rpsym check derivations/{script.name}", check(script).seconds / unit, 60, "units")
    everything = check(*sorted(set(derivations.glob("*.py")) - {*long, derivations / "setting.py"}))
    row("the other derivations, two workers: time", everything.seconds / unit, 18, "units")
    row("the other derivations, two workers: memory", everything.megabytes, 1000, "MB")

    ours = float(moment("rpsym", 3, repeats).output)
    if find_spec("tensorgrad"):
        theirs = float(moment("tensorgrad", 3, 1).output)
        row("E tr((GG'A)^3): tensorgrad's time over ours", theirs / ours, 200, "times", at_least=True)
    else:
        print(f"E tr((GG'A)^3) took {ours / unit:.3f} units. Install tensorgrad to compare with it.")
    row("E tr((GG'A)^8), whole process", moment("rpsym", 8, repeats).seconds / unit, 10, "units")

    with tempfile.TemporaryDirectory() as folder:
        for write, name in ((chain, "chain.py"), (paper, "paper.tex")):
            costs = []
            for links in (SHORT, LONG):
                costs.append(check(_written(folder, name, write(links))))
            growth = f"a {write.__name__} of {LONG} links over {SHORT}"
            row(f"{growth}: time", costs[1].seconds / costs[0].seconds, 12, "times")
            row(f"{growth}: memory", costs[1].megabytes / costs[0].megabytes, 12, "times")

        for write, name in ((assuming_script, "a.py"), (assuming_paper, "a.tex"), (supposing_paper, "a.tex")):
            few, many = (check(_written(folder, name, write(links))).seconds for links in (SHORT, LONG))
            row(f"{write.__name__}, {LONG} links over {SHORT}: time", many / few, 12, "times")

        def report(links: int) -> float:
            script = _written(folder, f"chain{links}.py", chain(links))
            command = "report", "--strict", "--jobs", "2", script, "-o", Path(folder, "reports")
            return measure(*RPSYM, *command, repeats=repeats).seconds

        row("rpsym report, 2,000 links over 50", report(2000) / report(50), 45, "times")
        cost, steps = checked(_written(folder, "thesis.tex", thesis(1000)), "--html", Path(folder, "a.html"))
        row(f"a thesis of {len(steps)} links, with its page: memory", cost.megabytes, 1000, "MB")

    for each in options.papers or [HERE.parent / "reports" / "appendix.tex"]:
        measure_paper(each, unit)
    print(flush=True)
    subprocess.run([sys.executable, HERE / "regression.py"], check=True)


if __name__ == "__main__":
    main()
