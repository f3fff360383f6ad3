"""Keeping count of the records that did not become stories."""

from collections import Counter

import msgspec

from storytok.config import ReadOptions
from storytok.errors import StorytokError
from storytok.pipeline.tasks import Task
from storytok.sources import describe_bad_record
from storytok.sources.records import Reading, Skip


class Account(msgspec.Struct):
    """What one task left out. Its line numbers count from the start of their chunk."""

    read: int = 0
    skipped: dict[str, int] = {}  # by reason
    bad_records: list[tuple[str, Skip]] = []  # with the name of their source
    line_count: int = 0  # of the task's last chunk

    def add(self, source: str, reading: Reading) -> None:
        self.read += len(reading.stories) + len(reading.skips)
        self.line_count = reading.line_count
        for skip in sorted(reading.skips, key=lambda skip: skip.line):
            self.skipped[skip.reason] = self.skipped.get(skip.reason, 0) + 1
            if skip.error:
                self.bad_records.append((source, skip))


class Accounts:
    """Adds up the tasks' accounts in input order, which alone gives true line numbers."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.read = 0
        self.skipped: Counter[str] = Counter()
        self.bad_records: list[dict[str, object]] = []
        self._lines_read = 0

    def add(self, task: Task, account: Account) -> int:
        """Stop at a bad record unless told to skip it; return the lines before the task."""
        lines_before = self._lines_read if task.continues else 0
        self._lines_read = lines_before + account.line_count
        self.read += account.read
        self.skipped.update(account.skipped)
        for source, skip in account.bad_records:
            line = lines_before + skip.line
            if self.options.on_error == "stop":
                raise StorytokError(describe_bad_record(source, line, skip))
            self.bad_records.append(
                {"source": source, "line": line, "reason": skip.reason, "error": skip.error}
            )
        return lines_before

    def check_has_stories(self) -> None:
        if self.read > self.skipped.total():
            return
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        found = f"every record was skipped ({reasons})" if reasons else "it has no records"
        raise StorytokError(f"The input holds no stories: {found}. Check the files and filters.")
