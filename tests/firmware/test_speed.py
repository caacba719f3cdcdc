"""The instructions that trained per-row models take on the Cortex-M0, costs included."""

import pytest
from rig import thesis
from rig.compiled import measure_code
from rig.measure import measure
from rig.tools import M0

MAX_INSTRUCTIONS = {"tree": 800, "boosted": 8000}
MAX_COMPILED = {"tree": 800, "boosted": 3000}
MAX_LOADING = 200_000


@pytest.mark.parametrize("learner", thesis.LEARNERS)
@pytest.mark.parametrize("name", thesis.COSTS)
def test_a_model_of_the_thesis_stays_within_its_limits(name, learner, tmp_path):
    blob, header, vectors = thesis.trained(name, learner, tmp_path)
    loaded = measure(M0, blob, vectors, "ensembles", "formulas", "level-sets")
    compiled = measure_code(M0, header, vectors)
    assert (loaded.mismatches, compiled.mismatches, loaded.rows) == (0, 0, thesis.ROWS)
    assert loaded.instructions_per_decision <= MAX_INSTRUCTIONS[learner]
    assert compiled.instructions_per_decision <= MAX_COMPILED[learner]
    assert len(blob) < loaded.load_instructions <= MAX_LOADING
