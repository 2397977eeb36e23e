"""With nothing kept, a chain's overview replays every place. That is done in the background, under a progress bar."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Event, Thread


class Preparation:
    """`work` fills caches alone, and yields after each of its `total` steps."""

    def __init__(self, work: Callable[[], Iterator[None]], total: int) -> None:
        self.done, self.total = 0, total
        self._is_stopped = Event()
        self._thread = Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def is_over(self) -> bool:
        return not self._thread.is_alive()

    def stop(self) -> None:
        self._is_stopped.set()
        self._thread.join()

    def _run(self, work: Callable[[], Iterator[None]]) -> None:
        with suppress(Exception):  # The page itself is drawn next, meets the same fault and tells it.
            for _ in work():
                self.done += 1
                if self._is_stopped.is_set():
                    return
