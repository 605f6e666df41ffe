"""Fill in a released paper from a stored variant, and hand it in."""

from pathlib import Path

import nbformat
from nbformat import v4

from companion.course.authoring import variants
from tests.course.authoring import students

TINY = (Path(students.__file__).with_name("tiny_paper.py")).read_text()
CLASS = """id,name,email,group
ann,Ann Lee,a.lee@example.org,
bo,Bo King,b.king@example.org,
cyrus,Cy Roe,c.roe@example.org,Owls
dinah,Di Poe,d.poe@example.org,Owls
"""


class Sitting:
    def __init__(self, room, name="quiz"):
        self.room, self.name = room, name

    @classmethod
    def released(cls, room, roster):
        room.roster(roster)
        (room.root / "secret_seed.txt").write_text(str(2**100))
        students.release(room, tiny=TINY)
        return cls(room)

    def variant(self, student):
        folder = self.room.root / "variants" / self.name
        return variants.load(folder / variants.file_name(student))

    def work(self, solves, typed="", extra=(), **cells):
        """The solution of one student's variant, with some cells otherwise."""
        solved = {k: w.solution for k, w in self.variant(solves).worked.items()}
        opening = f"from companion import my_paper\npaper = my_paper({typed!r})"
        cells = solved | {"my_paper": opening} | cells
        notebook = students.copy(self.room, self.name, **cells)
        notebook.cells += map(v4.new_code_cell, extra)
        return notebook

    def hand_in(self, **notebooks):
        self.said = students.hand_in(self.room, **notebooks)
        return self.room.rows(self.name)

    def settle(self, student, *options):
        self.room.run("course", "settle", self.name, student, *options)
        self.said = self.room.grade()
        return self.room.rows(self.name)[student]

    def page(self, student):
        return students.page(self.room, student, self.name)

    def text(self, notebook):
        return nbformat.writes(notebook)
