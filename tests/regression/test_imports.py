import subprocess
import sys


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)


def test_without_scipy_rpsym_loads_and_regression_names_the_extra():
    run = python("import sys; sys.modules['scipy'] = None; import rpsym; print('loaded'); import rpsym.regression")
    assert run.stdout == "loaded\n"
    assert run.stderr.endswith(
        'needs scipy, which is not installed. Install the extra: pip install "rpsym[regression]"\n'
    )


def test_only_the_estimator_needs_scikit_learn():
    run = python(
        "import sys; sys.modules['sklearn'] = None\n"
        "from rpsym.regression import risk, shrinkage\n"
        "print(shrinkage([1, 1], 1).round(9), risk([[1]], [1], 2, 1))\n"
        "from rpsym.regression import CompressedLeastSquares"
    )
    assert run.stdout == "[0.5 0.5] 4.0\n"
    assert "needs sklearn" in run.stderr
    assert 'pip install "rpsym[regression]"' in run.stderr
