"""`python -m companion`, for where the `companion` command is not on the path."""

from companion.cli import app

app(prog_name="companion")
