# A chapter joins the book when its file matches one of these patterns.
format: jb-book
root: index
parts:
  - caption: Tyrannosaurs, with PyMC
    chapters:
      - glob: chapters/0[1-6]_*
  - caption: Rats, with BlackJAX
    chapters:
      - glob: chapters/0[7-9]_*
      - glob: chapters/1[01]_*
  - caption: Checking
    chapters:
      - glob: chapters/1[2-4]_*
  - caption: From a question to a decision
    chapters:
      - glob: chapters/1[56]_*
  - caption: Problem sets
    chapters:
      - glob: sets/*
  - caption: Sample papers
    chapters:
      - glob: papers/*
  - caption: Guides
    chapters:
      - file: guides/student
      - file: guides/own_data
      - file: guides/instructor
      - file: guides/papers
      - file: guides/exercises
      - file: guides/lms
      - file: guides/formgrader
      - file: guides/markers
      - file: guides/gradescope
      - file: guides/computers
  - caption: Reference
    chapters:
      - file: reference/mistakes
      - file: reference/glossary
      - file: reference/commands
      - file: reference/api
      - file: reference/source
      - file: reference/solvers
      - file: reference/audit
      - file: reference/measured
      - file: reference/data
      - file: reference/bibliography
