import json
import re
import subprocess
import sys
from urllib.parse import unquote

import nbformat
import pytest
from typer.testing import CliRunner

from companion import content, lab
from companion.cli import app
from companion.workbook.start import LAB, make_workbook


def start(*arguments):
    return CliRunner().invoke(app, ["start", "--no-open", *map(str, arguments)])


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def markdown(path):
    cells = nbformat.read(path, 4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def test_a_workbook_holds_the_sets_and_chapters_and_no_solutions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert start().exit_code == 0
    made = files(tmp_path / "workbook")
    assert set(made) == {
        "start_here.ipynb",
        *(path.name for path in content.problem_sets()),
        *(f"chapters/{path.stem}.ipynb" for path in content.chapters()),
    }
    assert {"ps5_jacobians.ipynb", "chapters/01_twenty_fossils.ipynb"} < set(made)
    assert not any(b"BEGIN SOLUTION" in text for text in made.values())


def test_a_second_run_adds_what_is_missing_and_overwrites_nothing(tmp_path):
    folder = tmp_path / "Zoë's work" / "term 1"
    make_workbook(folder)
    for path in folder.rglob("*.ipynb"):
        path.write_bytes(b"my work")
    missing = folder / "chapters" / "02_first_model.ipynb"
    missing.unlink()
    before = files(folder)

    added = make_workbook(folder, solutions=True)
    assert added == [
        missing,
        *(folder / "solutions" / p.name for p in content.solutions()),
    ]
    assert before.items() < files(folder).items()
    assert "nothing new" in start(folder, "--solutions").output


def test_every_link_in_a_workbook_leads_to_a_heading_in_it(tmp_path):
    make_workbook(tmp_path, solutions=True)
    links = [
        (path.parent / file if file else path, unquote(anchor))
        for path in tmp_path.rglob("*.ipynb")
        for file, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", markdown(path)
        )
    ]
    assert len(links) > 5

    def anchors(path):
        titles = re.findall(r"(?m)^#+ (.*)", markdown(path))
        return ["", *(title.replace(" ", "-") for title in titles)]

    broken = {
        f"{target.name}#{anchor}"
        for target, anchor in links
        if not target.exists() or anchor not in anchors(target)
    }
    assert broken == set()


def test_the_start_page_leads_to_the_first_chapter_and_the_first_set(tmp_path):
    make_workbook(tmp_path)
    assert re.findall(r"\]\((.*?)\)", markdown(tmp_path / "start_here.ipynb")) == [
        f"chapters/{content.chapters()[0].stem}.ipynb",
        content.problem_sets()[0].name,
    ]


def test_a_file_in_the_way_is_one_line_and_is_left_alone(tmp_path):
    file = tmp_path / "notes"
    file.write_bytes(b"mine")
    result = start(file)
    assert (result.exit_code, file.read_bytes()) == (1, b"mine")
    assert (
        result.stderr == f"Error: {file} is a file. Name a folder for the workbook.\n"
    )


@pytest.mark.slow
def test_start_needs_neither_the_book_extra_nor_a_kernel(tmp_path):
    code = """
import sys
absent = "jupyter_book sphinx myst_nb myst_parser nbclient blackjax pymc matplotlib"
sys.modules.update(dict.fromkeys(absent.split()))
from companion.cli import app
app(["start", "--no-open"])
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "workbook" / "chapters" / "02_first_model.ipynb").is_file()


@pytest.fixture
def another_python(tmp_path, monkeypatch):
    """A `python3` kernel left by some other installation."""
    folder = tmp_path / "kernels" / "python3"
    folder.mkdir(parents=True)
    spec = {"argv": ["/another/python"], "display_name": "Old", "language": "python"}
    (folder / "kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))


@pytest.mark.usefixtures("another_python")
def test_jupyterlab_gets_this_python_and_no_instructor_tools():
    code = """
from jupyter_client import KernelManager
from jupyterlab_server.config import get_static_page_config
print(KernelManager(kernel_name="python3").format_kernel_cmd()[0])
print(get_static_page_config()["disabledExtensions"]["@jupyter/nbgrader"])
"""
    command = [sys.executable, "-c", code]
    output = subprocess.check_output(command, env=lab.environment(LAB), text=True)
    assert output.splitlines() == [sys.executable, "True"]
