"""Recursion that needs no stack, so that a tree may be of any depth.

A recursive function is written as a generator. Where it would call itself, it yields a list of
those calls, and gets back their results.
"""

from collections import deque
from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
Recursion: TypeAlias = Generator[list["Recursion[T]"], tuple[T, ...], T]


def run(call: Recursion[T], *, by_levels: bool = False) -> T:
    """The result of `call`. `by_levels` starts all the calls of one depth before any deeper."""
    # A frame is a call, its caller's frame, its place among that one's calls, the results of its
    # own calls, and how many of those are still running. It is a list, to be quick.
    ready: deque[list[Any]] = deque([[call, None, 0, None, 0]])
    take = ready.popleft if by_levels else ready.pop
    while True:
        call, caller, place, results, _ = frame = take()
        try:
            calls = call.send(results if results is None else tuple(results))
        except StopIteration as finished:
            result: T = finished.value
            if caller is None:
                return result
            caller[3][place] = result
            caller[4] -= 1
            if not caller[4]:
                ready.append(caller)
        else:
            frame[3:] = [None] * len(calls), len(calls)
            started = [[each, frame, i, None, 0] for i, each in enumerate(calls)]
            ready.extend(started if by_levels else reversed(started))
