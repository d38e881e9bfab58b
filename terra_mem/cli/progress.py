"""Progress bars on stderr, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int], Callable[[int], None]]]:
    """Gives a function that starts a named bar of some size, and returns the way to advance it."""
    if not sys.stderr.isatty():
        yield lambda stage, size: lambda part: None
        return
    from rich import console, progress

    stderr = console.Console(stderr=True)
    with progress.Progress(console=stderr, transient=True, redirect_stdout=False) as bars:
        yield lambda stage, size: partial(bars.advance, bars.add_task(stage, total=size))
