"""Recursion that needs no stack, so that a tree may be of any depth.

A recursive function is written as a generator. Where it would call itself, it yields a list of
those calls, and gets back their results.
"""

from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
Recursion: TypeAlias = Generator[list["Recursion[T]"], tuple[T, ...], T]


def run(call: Recursion[T]) -> T:
    """The result of `call`. Calls are made in the order in which plain recursion makes them."""
    stack: list[tuple[Recursion[T], list[Recursion[T]], list[T]]] = []
    reply: Any = None
    while True:
        try:
            stack.append((call, call.send(reply), []))
        except StopIteration as finished:
            result: T = finished.value
            if not stack:
                return result
            stack[-1][2].append(result)
        _, calls, results = stack[-1]
        if len(results) < len(calls):
            call, reply = calls[len(results)], None
        else:
            call, reply = stack.pop()[0], tuple(results)


def run_by_levels(calls: list[Recursion[T]]) -> list[T]:
    """Their results, if none yields twice. All the calls of one depth start before any deeper."""
    levels = []
    while calls:
        results: list[Any] = []
        waiting: list[tuple[int, Recursion[T], int]] = []
        below: list[Recursion[T]] = []
        for call in calls:
            try:
                below += next(call)
            except StopIteration as finished:
                results.append(finished.value)
            else:
                waiting.append((len(results), call, len(below)))
                results.append(None)
        levels.append((results, waiting))
        calls = below
    results = []
    while levels:
        (results, waiting), replies, start = levels.pop(), tuple(results), 0
        for place, call, stop in waiting:
            try:
                call.send(replies[start:stop])
            except StopIteration as finished:
                results[place], start = finished.value, stop
    return results
