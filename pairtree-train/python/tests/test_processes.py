"""Threads, forks and signals."""

import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pairtree_ml import PairTreeClassifier


def fit_and_predict(numbers):
    return PairTreeClassifier(teacher="none").fit(*numbers).predict(numbers[0]).tolist()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own(numbers):
    expected = fit_and_predict(numbers)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(fit_and_predict, [numbers] * 2).get(timeout=120) == [expected] * 2


def test_threads_can_work_at_once(numbers):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit_and_predict, [numbers] * 8)) == [fit_and_predict(numbers)] * 8


@pytest.mark.parametrize("learner", ["boost", "forest"])
def test_ctrl_c_stops_a_fit_that_would_take_hours(numbers, learner):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400_000, 20)), rng.integers(0, 2, 400_000)
    # A job started in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread can send the signal only if the fit lets go of the GIL.
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    model = PairTreeClassifier(learner=learner, trees=10_000)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert not hasattr(model, "classes_")
    assert PairTreeClassifier().fit(*numbers).score(*numbers) > 0.75
