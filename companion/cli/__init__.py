"""The `companion` command: one module a command, each registered here.

A command imports what it needs inside its function, so that `--help` is instant.
"""

import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from companion.cli import book, check, course, fit, grade, practice, saved, start

OUT_OF_MEMORY = (
    "The computer ran out of memory. Close other programs, or ask for less at once: "
    "for a fit, fewer --draws or a smaller table."
)


class PlainErrors(TyperGroup):
    """Ends a command that meets bad input, Ctrl-C or the end of memory with one line."""

    def invoke(self, ctx: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # a name may be in any script
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # as in `companion ... | head`; Typer exits quietly
        except (ValueError, OSError) as error:
            typer.echo(f"Error: {_cause(error)}", err=True)
            raise typer.Exit(1) from error
        except KeyboardInterrupt:
            typer.echo("Stopped.", err=True)
            raise typer.Exit(130) from None
        except (MemoryError, RuntimeError, ImportError) as error:
            if not _is_out_of_memory(error):
                raise
            typer.echo(f"Error: {OUT_OF_MEMORY}", err=True)
            raise typer.Exit(1) from None


def _is_out_of_memory(error: Exception) -> bool:
    """JAX, threads and the loading of a library each have their own way to say so."""
    signs = (
        "RESOURCE_EXHAUSTED",
        "bad_alloc",
        "can't start new thread",
        "failed to map",
    )
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)


def _cause(error: Exception) -> str:
    """The system's complaints come as "[Errno 13] Permission denied: 'x'"."""
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(map(str, filter(None, [error.filename, error.strerror]))) + "."
    return str(error)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"companion {version('bayes-companion')}")
        raise typer.Exit


app = typer.Typer(
    cls=PlainErrors,
    help="Bayesian modelling in PyMC and BlackJAX: a book and its exercises.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, help="Show the version."),
    ] = False,
) -> None:
    pass


app.command()(start.start)
app.command()(check.check)
app.command()(practice.practice)
app.command()(book.book)
app.add_typer(fit.app, name="fit")
app.command()(saved.predict)
app.command()(saved.compare)
app.command()(grade.grade)
app.add_typer(course.app, name="course")
