"""Notes, errors and progress, all on standard error."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

from purtree._errors import visible

_PATIENCE = 0.5  # seconds of work before a bar is worth showing


def say(kind: str, message: str) -> None:
    lines = map(visible, message.split("\n"))
    print(f"purtree: {kind}:", "\n".join(lines), file=sys.stderr)


def show_notes(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        say("note", note)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """The library warns, as of a letter that no font has. A command has no source line to show."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield
        finally:
            show_notes(str(warning.message) for warning in caught)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share that is done. The bar shows only on a terminal."""
    started = monotonic()
    updates: list[Callable[[float], None]] = []

    def report(done: float) -> None:
        if not updates and sys.stderr.isatty() and monotonic() - started > _PATIENCE:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            task = bar.add_task(title, total=1)
            updates.append(lambda share: bar.update(task, completed=share))
        for update in updates:
            update(done)

    with ExitStack() as stack:
        yield report
