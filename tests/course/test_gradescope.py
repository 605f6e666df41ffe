"""The built zip's own `run_autograder`, when all is well and when anything fails.

setup.sh needs the network, so this Python stands in for the one that it installs. A
container's limits are stood in for by files like the kernel's.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest

from companion.course import gradescope
from companion.course.gradescope import memory, packing
from companion.course.layout import open_course
from companion.notebooks import MAX_BYTES
from tests.course.classroom import CONFINEMENT, PS1, Classroom, notebook

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope is Linux.")

RIGHT = "def shrink(y, n, a, b):\n    return 1 - (b + n - y) / (a + b + n)"
NO_PRIOR = "def shrink(y, n, a, b):\n    return y / n"
HUNGRY = f"""import functools
table = functools.cache(lambda: np.ones(2**26))  # 512 MB
{RIGHT} * table()[0]"""
KILLED = "import os\ndef shrink(y, n, a, b):\n    os.kill(os.getpid(), 9)"
FOR_INSTRUCTORS = r"course\.toml|companion|--\w|/tmp|student/|Traceback|Settings|seed"


class Container(Classroom):
    """/autograder, with the zip unpacked into it."""

    def __init__(self, home, built):
        super().__init__(home)
        self.release = built.parent / "course/release/quiz/quiz.ipynb"
        with zipfile.ZipFile(built) as archive:
            for info in archive.infolist():
                path = archive.extract(info, home / "source")
                os.chmod(path, info.external_attr >> 16)  # noqa: PTH101
        shutil.copy(home / "source/run_autograder", home)
        (home / "venv").symlink_to(sys.prefix)
        (home / "submission").mkdir()

    def edit(self, path, pattern, replacement):
        file = self.home / path
        text, count = re.subn(pattern, replacement, file.read_text(encoding="utf-8"))
        assert count
        file.write_text(text, encoding="utf-8")

    def python(self, script):
        (self.home / "venv").unlink()
        self.folder({"bin/python": f"#!/bin/sh\n{script}"}, "venv")
        (self.home / "venv/bin/python").chmod(0o755)

    def limit(self, mb):
        given = {"proc/self/cgroup": "0::/", "sys/fs/cgroup/memory.max": f"{mb << 20}"}
        root = self.folder(given, "kernel")
        module = "source/lib/companion/course/gradescope/memory.py"
        self.edit(module, r'Path\("/"\)', f"Path({str(root)!r})")

    def work(self, answer):
        released = nbformat.read(self.release, 4)
        for cell in released.cells:
            cell.source = answer if cell.id == "shrink" else cell.source
        return nbformat.writes(released)

    def hand_in(self, files):
        """The results, once it is seen that they are whole and fit for a student."""
        if isinstance(files, str):
            files = {"my work.ipynb": self.work(files)}
        self.folder(files, "submission")
        env = {"PATH": os.defpath, "AUTOGRADER_HOME": str(self.home)}
        self.ran = subprocess.run(
            "./run_autograder", cwd=self.home, env=env, capture_output=True, text=True
        )
        results = json.loads((self.home / "results/results.json").read_bytes())
        assert results["score"] == sum(t.get("score", 0) for t in results["tests"])
        assert results["stdout_visibility"] == "hidden"
        assert not re.search(FOR_INSTRUCTORS, seen(results, "visible"))
        return results


def seen(results, visibility):
    texts = [t["output"] for t in results["tests"] if t["visibility"] == visibility]
    return " ".join(texts + [results["output"]] * (visibility == "visible"))


def assert_not_marked(results, words):
    assert re.search(f"Not marked.*{words}.*not your mark", results["output"])
    assert not [test for test in results["tests"] if "score" in test]
    assert seen(results, "hidden")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("gradescope"))
    room.settings("limits.memory_mb = 1500")
    room.run("course", "exercise", "function", "shrink", "--set", "quiz")
    room.run("course", "release", "quiz")
    out = room.home / "autograder.zip"
    room.run("course", "gradescope", "quiz", "--out", out, *CONFINEMENT)
    return out


@pytest.fixture
def container(built, tmp_path):
    return Container(tmp_path, built)


def test_it_marks_with_the_code_that_it_carries(container):
    subprocess.run(["bash", "-n", container.home / "source/setup.sh"], check=True)
    assert "numpy==" in (container.home / "source/requirements.txt").read_text()
    module = "source/lib/companion/course/gradescope/results_json.py"
    container.edit(module, "Received as", "Carried:")
    results = container.hand_in({"lee_12_34_hw.ipynb": container.work(RIGHT)})
    [test] = results["tests"]
    assert results["output"].startswith("Carried: quiz.")
    assert (test["name"], test["score"], test["max_score"]) == ("shrink", 2, 2)
    assert test["visibility"] == "after_published"


def test_a_wrong_answer_is_final_and_unseen_until_published(container):
    container.limit(768)
    results = container.hand_in(NO_PRIOR)
    assert [test["name"] for test in results["tests"]] == ["shrink"]
    assert "The prior is ignored" in seen(results, "after_published")
    assert "prior" not in seen(results, "visible")


def test_a_file_beside_the_notebook_can_be_imported(container):
    work = container.work(
        "import helpers\ndef shrink(*x):\n    return helpers.shrink(*x)"
    )
    assert container.hand_in({"a.ipynb": work, "helpers.py": RIGHT})["score"] == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "no notebook"),
        ({".DS_Store": b"x"}, "no notebook"),
        ({"a.ipynb": b""}, "a.ipynb: The file is empty"),
        ({"a.pdf": b"%PDF-1.4"}, "a PDF"),
        ({"a.ipynb": notebook()[:900]}, "cut short"),
        ({"a.ipynb": notebook()}, f"It is {PS1}, not quiz"),
        ({f"{i}.csv": b"" for i in range(1001)}, "over 1,000 files"),
    ],
)
def test_a_student_is_told_what_is_wrong_with_their_files(container, files, words):
    assert_not_marked(container.hand_in(files), words)


def test_a_huge_file_is_refused_without_being_read(container):
    with (container.home / "submission/a.ipynb").open("wb") as file:
        file.truncate(200 * MAX_BYTES)
    assert_not_marked(container.hand_in({}), "a.ipynb: It has 10,485,760,000 bytes")


def test_of_two_notebooks_neither_is_chosen(container):
    files = {"a.ipynb": container.work(RIGHT), "b.ipynb": container.work(NO_PRIOR)}
    assert_not_marked(container.hand_in(files), "several notebooks")


def test_without_python(container):
    (container.home / "venv").unlink()
    assert_not_marked(container.hand_in(RIGHT), "could not mark it")


@pytest.mark.parametrize(
    ("path", "pattern", "replacement", "cause"),
    [
        ("lib/companion/files.py", "import csv", "import absent", "absent"),
        ("course/secret_seed.txt", r"\d+", "", "secret seed"),
        ("course/0_shrink.py", r"return \(prior \* a", "return nothing", "nothing"),
    ],
)
def test_a_fault_of_ours_is_not_the_students(
    container, path, pattern, replacement, cause
):
    container.edit(f"source/{path}", pattern, replacement)
    results = container.hand_in(RIGHT)
    assert_not_marked(results, "could not mark it")
    assert cause in seen(results, "hidden") + container.ran.stderr


@pytest.mark.slow
@pytest.mark.parametrize("unconfined", [False, True])
def test_without_confinement_nothing_runs_unless_it_was_allowed(container, unconfined):
    module = "source/lib/companion/sandbox/confinement.py"
    container.edit(
        module, r"def _try\(\) -> None:", r"\g<0>\n    sys.exit('None here.')"
    )
    flag = " --unconfined" * unconfined
    container.edit("run_autograder", r'(gradescope "\$home").*', rf"\1{flag}")
    results = container.hand_in(RIGHT)
    if unconfined:
        assert results["score"] == 2
        assert "NOT confined" in container.ran.stdout
    else:
        assert_not_marked(results, "could not mark it")
        assert re.search("--unconfined.*None here", seen(results, "hidden"))


def test_when_python_is_killed(container):
    container.python("kill -KILL $$")
    assert_not_marked(container.hand_in(RIGHT), "out of memory")


def test_when_the_script_itself_is_killed(container):
    container.edit("run_autograder", "PYTHONPATH=", "export SCRIPT=$$\nPYTHONPATH=")
    container.python("kill -KILL $SCRIPT")
    assert_not_marked(container.hand_in(RIGHT), "could not mark it")
    assert container.ran.returncode == -9


@pytest.mark.slow
def test_it_stops_before_gradescope_would(container):
    container.edit("run_autograder", " 555 ", " 3 ")
    assert_not_marked(container.hand_in(f"while True: pass\n{RIGHT}"), "too long")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "mb"), [(HUNGRY, 768), (KILLED, 6144)], ids=["stopped", "killed"]
)
def test_marks_that_memory_may_have_cost_await_a_person(container, answer, mb):
    container.limit(mb)
    results = container.hand_in(answer)
    assert "The mark for shrink awaits your instructor" in results["output"]
    assert re.search(f"(?s)shrink: .*container has {mb:,} MB", seen(results, "hidden"))


@pytest.mark.slow
def test_the_same_answer_is_right_in_a_larger_container(container):
    container.limit(3072)
    assert container.hand_in(HUNGRY)["score"] == 2


def test_any_other_doubt_is_shown_to_both(container):
    answer = f"rate = open('/no/rates.csv').read()\n{RIGHT} * float(rate)"
    results = container.hand_in(answer)
    assert "The mark for shrink awaits your instructor" in seen(results, "visible")
    assert "rates.csv" in seen(results, "hidden")
    assert "rates.csv" not in seen(results, "visible")


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": "805306368\n"}),
        ("0::/task/a", {"task/memory.max": "805306368", "task/a/memory.max": "max"}),
        (
            "5:cpu:/x\n4:memory:/docker/unseen\n0::/",
            {"memory/memory.stat": "rss 1\nhierarchical_memory_limit 805306368\n"},
        ),
    ],
)
def test_the_containers_limit_is_read(room, monkeypatch, groups, files):
    monkeypatch.setattr(memory, "ROOT", room.home / "kernel")
    assert memory.container_mb() == memory.psutil.virtual_memory().total // 2**20
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    room.folder(files | {"proc/self/cgroup": groups}, "kernel")
    assert memory.container_mb() == 768


def test_a_longer_timeout_is_used(built, tmp_path):
    with open_course(built.parent / "course") as course:
        gradescope.build(course, "quiz", tmp_path / "a.zip", minutes=20)
        with pytest.raises(ValueError, match="at most 40"):
            gradescope.build(course, "quiz", tmp_path / "a.zip", minutes=41)
    assert " 1155 " in zipfile.Path(tmp_path / "a.zip", "run_autograder").read_text()


def test_a_zip_made_on_another_system_still_asks_for_confinement(monkeypatch):
    wanted = ["nbformat>=5", "landlock>=1; sys_platform == 'linux'", "x; extra == 'b'"]
    find = packing.metadata.distributions
    monkeypatch.setattr(
        packing.metadata,
        "distributions",
        lambda name: [] if name == "landlock" else find(name=name),
    )
    monkeypatch.setattr(packing.metadata, "requires", lambda _: wanted)
    assert packing._pins() == [f"nbformat=={nbformat.__version__}", wanted[1]]
