import pytest
from rig import cases as all_cases
from rig.tools import BOARDS


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    all_cases.write(folder)
    return folder


@pytest.fixture(params=BOARDS, ids=lambda board: board.name)
def board(request):
    return request.param
