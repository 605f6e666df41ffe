import pytest

from companion.workbook.start import make_workbook


@pytest.fixture(scope="session")
def workbook(tmp_path_factory):
    """A workbook with its solutions. Tests share it, and must not change it."""
    folder = tmp_path_factory.mktemp("student") / "workbook"
    make_workbook(folder, solutions=True)
    return folder
