"""Recursion that needs no stack, so that a tree may be of any depth.

A recursive function is written as a generator. Where it would call itself, it yields a list of
those calls, and gets back their results.
"""

from collections import deque
from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar

from attrs import define

T = TypeVar("T")
Recursion: TypeAlias = Generator[list["Recursion[T]"], tuple[T, ...], T]


@define
class _Frame:
    call: Recursion[Any]
    caller: "_Frame | None"
    place: int
    results: list[Any]
    running: int = 0


def run(call: Recursion[T], *, by_levels: bool = False) -> T:
    """The result of `call`. `by_levels` starts all the calls of one depth before any deeper."""
    ready: deque[tuple[_Frame, Any]] = deque([(_Frame(call, None, 0, []), None)])
    while True:
        frame, reply = ready.popleft() if by_levels else ready.pop()
        try:
            calls = frame.call.send(reply)
        except StopIteration as finished:
            result: T = finished.value
            if (caller := frame.caller) is None:
                return result
            caller.results[frame.place] = result
            caller.running -= 1
            if not caller.running:
                ready.append((caller, tuple(caller.results)))
        else:
            frame.results, frame.running = [None] * len(calls), len(calls)
            started = [(_Frame(each, frame, i, []), None) for i, each in enumerate(calls)]
            ready.extend(started if by_levels else reversed(started))
