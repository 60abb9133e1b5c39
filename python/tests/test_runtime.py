"""A fit is a good guest in its interpreter."""

import multiprocessing
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, delayed

import kleave

# Enough rows for the engine to use its threads.
LARGE = np.random.default_rng(0).random((100_000, 2))

# Only there to end a test that has failed.
PATIENCE = 120


def python(code):
    line = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.run(line, capture_output=True, text=True, timeout=PATIENCE)


def inertia(kind):
    return kind(5, n_init=1, n_jobs=2).fit(LARGE).inertia_


@pytest.mark.parametrize("rows", [300, 100_000])
def test_ctrl_c_stops_a_fit_that_would_take_hours(kind, rows):
    # The timer's thread can raise the signal only if the fit has let go of the GIL.
    done = python(f"""
        import signal, threading, numpy as np, kleave
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = np.random.default_rng(0).random(({rows}, 8))
        model = kleave.{kind.__name__}(50, n_init=100_000_000)
        threading.Timer(0.3, signal.raise_signal, [{signal.SIGINT.value}]).start()
        try:
            model.fit(X)
        except KeyboardInterrupt:
            print(hasattr(model, "labels_"), len(model.set_params(n_init=1).fit(X[:99]).labels_))
    """)
    assert done.stdout == "False 99\n", done.stderr


@pytest.mark.parametrize(
    ("method", "kind", "k"), [("predict", "KMeans", 4000), ("place", "BalancedKMeans", 100)]
)
def test_ctrl_c_stops_the_placing_of_many_rows(method, kind, k):
    # Work is compared with that for a fortieth of the rows, so the machine's speed does not matter.
    done = python(f"""
        import signal, threading, time, numpy as np, kleave
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = np.random.default_rng(0).random((800_000, 64), np.float32)
        model = kleave.{kind}({k}, init=X[:{k}], max_iter=1, n_jobs=1).fit(X[:4000])
        start = time.process_time()
        model.{method}(X[:20_000])
        fortieth = time.process_time() - start
        threading.Timer(0.01, signal.raise_signal, [{signal.SIGINT.value}]).start()
        try:
            model.{method}(X)
        except KeyboardInterrupt:
            print(time.process_time() - start < 25 * fortieth)
    """)
    assert done.stdout == "True\n", done.stderr


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_work_after_a_fork(kind):
    before = inertia(kind)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(inertia, [kind]).get(PATIENCE) == before


def test_fits_work_in_joblib_and_side_by_side(kind):
    alone = inertia(kind)
    assert Parallel(2)(delayed(kind(5, n_init=1).fit)(LARGE) for _ in range(2))[1].inertia_ == alone
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(inertia, [kind] * 3)) == [alone] * 3


def test_only_verbose_prints_progress(kind, X, capfd):
    quiet = kind(5).fit(X)
    assert capfd.readouterr() == ("", "")
    assert kind(5, verbose=1).fit(X).inertia_ == quiet.inertia_
    *progress, last = capfd.readouterr().out.splitlines()
    assert "of at most" in progress[0]
    assert last.startswith(f"[{kind.__name__}] converged: 5 groups")


def test_the_command_starts_without_scikit_learn_or_numpy():
    done = python("""
        import sys
        from importlib.metadata import entry_points
        [script] = entry_points(group="console_scripts", name="kleave")
        sys.argv = ["kleave", "--version"]
        print(script.load()(), {"sklearn", "numpy"} & set(sys.modules))
    """)
    assert done.stdout == f"kleave {kleave.__version__}\n0 set()\n", done.stderr


@pytest.mark.parametrize(("words", "status"), [(["kmeans", "absent.csv", "-k", "2"], 1), (["kmeans"], 2)])
def test_the_command_gives_its_exit_status(words, status, tmp_path):
    done = subprocess.run([sys.executable, "-m", "kleave", *words], cwd=tmp_path, capture_output=True)
    assert done.returncode == status
