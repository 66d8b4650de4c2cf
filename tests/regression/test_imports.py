import subprocess
import sys


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)


def test_the_vocabulary_loads_without_the_packages_that_are_slow_to_import():
    run = python("import sys, rpsym; print(sorted({'scipy', 'clarabel', 'sklearn'} & set(sys.modules)))")
    assert run.stdout == "[]\n"


def test_only_the_estimator_needs_scikit_learn():
    run = python(
        "import sys; sys.modules['sklearn'] = None\n"
        "from rpsym.regression import risk, shrinkage\n"
        "print(shrinkage([1, 1], 1).round(9), risk([[1]], [1], 2, 1))\n"
        "from rpsym.regression import CompressedLeastSquares"
    )
    assert run.stdout == "[0.5 0.5] 4.0\n"
    assert run.stderr.endswith(
        'needs sklearn, which is not installed. Install the extra: pip install "rpsym[regression]"\n'
    )
