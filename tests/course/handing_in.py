"""Notebooks that can be told apart, and the names that each system gives them."""

from tests.course.classroom import PS1, PS4, notebook

A, B, C = (notebook(text) for text in "ABC")
OTHER = notebook("Other", problem_set=PS4)


def stamped(time, data, student="ann"):
    return {f"{student}/{PS1}/x.ipynb": data, f"{student}/{PS1}/timestamp.txt": time}


def attempt(user, time, data, name="Some One"):
    stem = f"Set_1_{user}_attempt_2026-10-{time}"
    return {f"{stem}.txt": f"Name: {name} ({user})\r\nAssignment: Set_1"} | (
        {f"{stem}_hw_1.ipynb": data} if data else {}
    )


def moodle(name, number, end="/hw.ipynb"):
    return f"{name}_{number}_assignsubmission_file{end}"
