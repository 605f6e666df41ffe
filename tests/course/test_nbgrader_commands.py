"""nbgrader's own commands, in a course of ours."""

import csv
import subprocess
import sys

from tests.course.classroom import PS1, notebook


def nbgrader(room, *arguments):
    command = [sys.executable, "-m", "nbgrader", *map(str, arguments)]
    result = subprocess.run(command, cwd=room.root, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stderr


def test_export_gives_held_work_no_score_and_leaves_our_sheet_alone(graded):
    graded.mark_by_hand("ann", 1.5)
    nbgrader(graded, "export")
    lines = (graded.root / "nbgrader_grades.csv").read_text("utf-8").splitlines()
    rows = {row["student_id"]: row for row in csv.DictReader(lines)}
    scores = {student: rows[student]["score"] for student in ("ann", "ed", "flo")}
    assert scores == {"ann": "11.5", "ed": "", "flo": "0"}
    assert graded.rows()["ann"]["total"] == "11.5"


def test_released_feedback_has_the_latest_mark_and_an_email_stops_nobody(room):
    room.grade(
        {
            "ann.ipynb": notebook("By email."),
            f"bo/{PS1}/{PS1}.ipynb": notebook("Through the exchange."),
            f"bo/{PS1}/timestamp.txt": "2026-10-01 10:00:00 UTC",
            f"bo/{PS1}/submission_secret.txt": "secret",
        }
    )
    room.mark_by_hand("bo", 2, comment="Just now.")
    (exchange := room.home / "exchange").mkdir()
    options = [f"--Exchange.root={exchange}", "--course=stats"]
    assert "yourself: ann" in nbgrader(room, "release_feedback", PS1, *options)
    [page] = exchange.glob("stats/feedback/*.html")
    assert "Just now." in page.read_text("utf-8")


def test_formgrader_is_not_opened_if_its_button_would_be_unconfined(room):
    room.folder({"nbgrader_config.py": "c = get_config()"}, "course")
    assert "is not ours" in room.grade({"ann.ipynb": notebook()})
    assert "unconfined" in room.run("course", "formgrader", fails=True)
