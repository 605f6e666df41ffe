"""The instructor's side. A course is an nbgrader course with a `course.toml` in it.

    folder or archive -> intake -> ledger -> submissions -> marking -> gradebook
    gradebook -> results -> grades.csv, feedback, formgrader, report, export

The ledger and the marks are in `gradebook.db`, and change only by whole transactions.
Every other output is written from there, so a run that stops can be run again.

Importing nbgrader takes as long as grading a small class. Only `release` does so,
and `formgrader`, which nbgrader itself imports.
"""
