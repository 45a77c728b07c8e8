"""Locks that the system releases however a process ends.

They only save work: whatever they guard stays right on a file system that has none, as some clusters' have not.
"""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ccrtools.files import unwritable

NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def locked(path: Path, wait_seconds: float = 0) -> Iterator[bool]:
    """Whether this process has the lock. A negative wait has no end."""
    lock, is_ours = FileLock(path, wait_seconds, fallback_to_soft=False), True
    try:
        lock.acquire()
    except Timeout:
        is_ours = False
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise unwritable(path.parent, error) from error
    try:
        yield is_ours
    finally:
        lock.release()
