"""Has Linux run the tests with less waste. Elsewhere, this changes nothing."""

import atexit
import ctypes
import os
import platform
import shutil
import struct
import sys
import tempfile

_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # The system call's number. Python has no function for it.
_KEEP_POLICY, _TURN_NANOSECONDS = 0x08, 30_000_000
_MEMORY, _BYTES_NEEDED, _ROOT = "/dev/shm", 8 * 2**30, "PYTEST_DEBUG_TEMPROOT"


def take_long_turns():
    """Asks that this process, and those that it starts, keep a core for 30 ms at a time. Linux 6.12 and later heed it.

    The tests run more processes than there are cores. With the usual few milliseconds, refilling the processor's
    caches after each switch takes an eighth of the time.
    """
    if sys.platform == "linux" and (call := _SCHED_SETATTR.get(platform.machine())):
        wish = struct.pack("IIQiIQQQ", 48, 0, _KEEP_POLICY, os.nice(0), 0, _TURN_NANOSECONDS, 0, 0)
        ctypes.CDLL(None).syscall(call, 0, wish, 0)


def keep_folders_in_memory():
    """Puts `tmp_path` where a sync costs nothing, if there is room. It goes at the end: `--basetemp` keeps one."""
    if sys.platform != "linux" or {"TMPDIR", _ROOT} & os.environ.keys() or not os.access(_MEMORY, os.W_OK):
        return
    if shutil.disk_usage(_MEMORY).free > _BYTES_NEEDED and not os.statvfs(_MEMORY).f_flag & os.ST_NOEXEC:
        os.environ[_ROOT] = tempfile.mkdtemp(prefix="review-pipeline-tests-", dir=_MEMORY)
        atexit.register(shutil.rmtree, os.environ[_ROOT], ignore_errors=True)
