import shutil

import pytest

from tests.course.classroom import Classroom
from tests.course.papers.sitting import CLASS, Sitting


@pytest.fixture(scope="package")
def _released_once(tmp_path_factory):
    return Sitting.released(Classroom(tmp_path_factory.mktemp("paper")), CLASS)


@pytest.fixture
def paper(_released_once, room):
    """The tiny paper, released to four students. The course's secret is fixed."""
    shutil.copytree(_released_once.room.root, room.root)
    return Sitting(room)
