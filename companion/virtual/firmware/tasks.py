"""asyncio's task and queue. MicroPython's own are in C and read the desktop's clock, so these stand in for them.

Follows MicroPython's extmod/modasyncio.c.
"""

import sys

from shared_spec.portable import TYPE_CHECKING

from .modules import Overlay

if TYPE_CHECKING:
    from typing import Any


class TaskQueue:
    time: "Any"

    def __init__(self) -> None:
        self._tasks: "list[Task]" = []

    def peek(self) -> "Task | None":
        return self._tasks[0] if self._tasks else None

    def push(self, task: "Task", due_ticks: "int | None" = None) -> None:
        task.data = None
        task.ph_key = self.time.ticks_ms() if due_ticks is None else due_ticks
        index = len(self._tasks)
        while index and self.time.ticks_diff(self._tasks[index - 1].ph_key, task.ph_key) > 0:
            index -= 1
        self._tasks.insert(index, task)

    def pop(self) -> "Task":
        return self._tasks.pop(0)

    def remove(self, task: "Task") -> None:
        self._tasks.remove(task)


class Task:
    """asyncio's loop reads and writes these attributes by name."""

    def __init__(self, coro: "Any", _: "Any" = None) -> None:
        self.coro = coro
        self.data: "Any" = None  # what it waits on, or its result
        self.state: "Any" = True  # True or a queue of waiters while it runs; then None, or False once awaited
        self.ph_key = 0

    def done(self) -> bool:
        return not self.state

    def __iter__(self) -> "Task":
        if self.done():
            self.state = False
        elif self.state is True:
            self.state = TaskQueue()
        return self

    def __next__(self) -> None:
        if self.done():
            raise self.data
        waiter = sys.modules["asyncio.core"].cur_task
        self.state.push(waiter)
        waiter.data = self

    def cancel(self) -> bool:
        core, task = sys.modules["asyncio.core"], self
        if self.done():
            return False
        if self is core.cur_task:
            raise RuntimeError("can't cancel self")
        while isinstance(task.data, Task):
            task = task.data
        (task.data if hasattr(task.data, "remove") else core._task_queue).remove(task)
        core._task_queue.push(task)
        task.data = core.CancelledError
        return True


def module(time: "Any") -> Overlay:
    TaskQueue.time = time
    return Overlay(None, Task=Task, TaskQueue=TaskQueue)
