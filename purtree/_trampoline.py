"""Runs a recursive generator without using Python's stack.

A task is written as plain recursion with two kinds of `yield`. Yielding a list of tasks is the
recursive call, and gives back their results. Yielding anything else asks for something, and gives
back the answer. The requests of all waiting tasks are answered in one call, which is what lets
numpy search a whole level of a tree at once.
"""

from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeAlias, TypeVar

from attrs import define

T = TypeVar("T")
Task: TypeAlias = Generator[Any, Any, T]


@define
class _Frame:
    task: Task[Any]
    caller: "_Frame | None"
    place: int
    results: list[Any] | None = None
    running: int = 0


def run(task: Task[T], answer: Callable[[list[Any]], Sequence[Any]] = lambda _: ()) -> T:
    ready: list[tuple[_Frame, Any]] = [(_Frame(task, None, 0), None)]
    asking: list[tuple[_Frame, Any]] = []
    while True:
        if not ready:
            frames, requests = zip(*asking, strict=True)
            ready, asking = list(zip(frames, answer(list(requests)), strict=True))[::-1], []
        frame, reply = ready.pop()
        try:
            yielded = frame.task.send(reply)
        except StopIteration as finished:
            result: T = finished.value
            caller = frame.caller
            if caller is None or caller.results is None:
                return result
            caller.results[frame.place] = result
            caller.running -= 1
            if not caller.running:
                ready.append((caller, tuple(caller.results)))
            continue
        if isinstance(yielded, list):
            frame.results, frame.running = [None] * len(yielded), len(yielded)
            ready.extend([(_Frame(call, frame, i), None) for i, call in enumerate(yielded)][::-1])
        else:
            asking.append((frame, yielded))
