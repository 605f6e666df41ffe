"""What there is to compare: students' answers, the solutions, and what was given."""

import ast
import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from companion import content
from companion.course.authoring.private import Private, checked
from companion.course.copying.fingerprints import parse, prints
from companion.course.copying.matching import Answer, Work
from companion.course.gradebook.record import Record
from companion.grading.varying.issued import Issued
from companion.notebooks import cells

PUBLIC, OWN = "the public solutions", "your own solutions"
LONGEST = 30  # words of a formula in a hint
FENCED = re.compile(r"(?ms)^[ ]*```[^\n]*\n(.*?)^[ ]*```")
INLINE = re.compile(r"`([^`\n]+)`")
OPTION = re.compile(r"(?ms)\A---\n.*?^---\n|^:[\w-]+:.*?$")  # of a chapter's cell
DEFINED = re.compile(r"(?m)^(?:def|class) +(\w+)|^(\w+) *= *lambda\b")


def answers(record: Record, release: cells.Notebook) -> dict[str, Answer]:
    """A student's answers. Code has the helpers that it uses from cells of their own."""
    named, found = cells.named(release), {}
    helpers = {
        text: {a or b for a, b in DEFINED.findall(text)} - record.answers.keys()
        for kind, text in record.added
        if kind == "code"
    }
    for question, text in record.answers.items():
        if question not in named or text.strip() == named[question]["source"].strip():
            continue
        is_code = named[question]["cell_type"] == "code"
        parts, left = [text], dict(helpers if is_code else {})
        for part in parts:  # which grows, as helpers may have helpers
            used = set(re.findall(r"\w+", part)) if left else set()
            for helper in [cell for cell, names in left.items() if names & used]:
                parts.append(helper)
                del left[helper]
        check = record.checks.get(question)
        is_wrong = check and check.attempted and check.earned < check.points
        mistake = check.title if check and is_wrong else ""
        found[question] = Answer(_plain("\n\n".join(parts)), is_code, mistake)
    return found


def public(problem_set: str) -> Path:
    """Where the book's solutions to a set are, if it is one of the book's."""
    return content.ROOT / "solutions" / problem_set / f"{problem_set}.ipynb"


def modules(problem_set: str) -> list[Path]:
    """The book's exercises in a set. They are read, as importing them takes seconds."""
    return sorted((content.PACKAGE / "problems" / problem_set).glob("[!_]*.py"))


def solutions(problem_set: str, source: Path, private: Iterable[Private]) -> list[Work]:
    """The book's, and the course's: what differs in `source`, and private references."""
    book = _solved(public(problem_set))
    own = {q: answer for q, answer in _solved(source).items() if answer != book.get(q)}
    for entry in private:
        if checked([entry]):
            text = _plain(entry.path.read_text(encoding="utf-8-sig", errors="replace"))
            functions = [
                ast.get_source_segment(text, node) or ""
                for node in getattr(parse(text), "body", [])
                if isinstance(node, ast.FunctionDef)
            ]
            written = own.get(entry.exercise.name, Answer("", True)).text
            if not re.search(r"BEGIN SOLUTION\s+\.\.\.\s+#", written):
                functions.append(written)
            own[entry.exercise.name] = Answer("\n\n".join(functions).strip(), True)
    both = {PUBLIC: book, OWN: own}
    return [Work(name, found, True) for name, found in both.items() if found]


def given(
    problem_set: str, release: cells.Notebook, private: Iterable[Private] = ()
) -> frozenset[int]:
    """The fingerprints of the release, the hints, the feedback and the chapters."""
    code = [c["source"] for c in release["cells"] if c["cell_type"] == "code"]
    prose = [c["source"] for c in release["cells"] if c["cell_type"] != "code"]
    prose = ["\n".join(prose), *prose]  # a student may paste several cells
    prose += [path.read_text(encoding="utf-8") for path in content.chapters()]
    hints = [hint for exercise in checked(private) for hint in exercise.hints]
    for path in modules(problem_set):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.keyword) and node.arg == "hints":
                hints += _strings(node)
            elif isinstance(node, ast.Call):
                prose += [t for arg in node.args for t in _strings(arg) if " " in t]
    return _given(code, prose, hints)


def given_to(issued: Issued, answers: Iterable[Answer]) -> frozenset[int]:
    """The fingerprints of these answers that their author's own variant accounts for.

    Its code solutions count, since `companion practice` shows how we write a model.
    """
    worked = [issued.worked[slot.name] for slot in issued.slots if slot.kind != "prose"]
    found = _given(
        [text for one in worked for text in (one.solution, one.working)],
        [issued.seen.story, *issued.seen.statements.values()],
        [hint for exercise in issued.marking for hint in exercise.hints],
    )
    theirs = [prints(answer.text, is_code=answer.is_code) for answer in answers]
    return found & frozenset().union(*(p.code | p.words for p in theirs))


def _given(code: list[str], prose: list[str], hints: list[str]) -> frozenset[int]:
    for text in map(_plain, [*prose, *hints]):
        code += [textwrap.dedent(OPTION.sub("", c)) for c in FENCED.findall(text)]
        code += INLINE.findall(FENCED.sub("", text))
    code += [formula for hint in hints for formula in _formulae(hint)]
    found: set[int] = set()
    for text in {*code}:
        read = prints(_plain(text), is_code=True)
        found |= read.code | read.words
    for text in {*prose, *hints}:
        found |= prints(text, is_code=False).words
    return frozenset(found)


def _formulae(hint: str) -> Iterator[str]:
    """The longest runs of words that are Python, as a formula may have no backticks."""
    for clause in re.split(r"[.;:](?:\s+|$)|`|\b(?:is|and|or|in|if)\b", hint):
        words, start = clause.split(), 0
        while start < len(words):
            for end in range(min(len(words), start + LONGEST), start, -1):
                if parse(text := " ".join(words[start:end]).rstrip(",")):
                    yield text
                    break
            start = end


def _solved(path: Path) -> dict[str, Answer]:
    """A source notebook that is missing or half edited must not stop the marking."""
    try:
        return {
            name: Answer(_plain("".join(cell["source"])), cell["cell_type"] == "code")
            for name, cell in cells.named(json.loads(path.read_bytes())).items()
            if cells.meta(cell).get("solution")
        }
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _strings(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def _plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)
