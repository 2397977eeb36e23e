"""Says in one line why this Python cannot install the project. make runs it, and so does pip, as a build hook.

`requires-python` is not enough: an older pip reads it last, after failing with a page about some library's versions.
"""

from __future__ import annotations

import platform
import sys
import sysconfig

OLDEST, NEWEST = 11, 14


def objection(minor: int, build: str, is_older_mac: bool) -> str | None:
    """`build` is the platform that Python was built for."""
    if not OLDEST <= minor <= NEWEST:
        return f"review-pipeline needs Python 3.{OLDEST} to 3.{NEWEST}, and this is 3.{minor}. Install Python 3.13"
    if is_older_mac and minor > 13:  # ONNX Runtime has no release for both.
        return f"review-pipeline needs Python 3.{OLDEST} to 3.13 on an Intel Mac or macOS 13. Install Python 3.13"
    if build in ("win32", "win-arm64"):  # pyarrow, grpcio and Snowflake's connector have no wheels.
        return "review-pipeline needs Python's 64-bit (x86-64) build, which Windows 11 on ARM runs too. Install that"
    return None


def stop_if_unsupported() -> None:
    is_older_mac = sys.platform == "darwin" and (platform.machine() == "x86_64" or "Version 22." in platform.version())
    if line := objection(sys.version_info.minor, sysconfig.get_platform(), is_older_mac):
        sys.exit(line)


def get_build_hook() -> type:
    """Hatchling calls this before it builds. Its own hook does nothing more."""
    from hatchling.builders.hooks.plugin.interface import BuildHookInterface

    stop_if_unsupported()
    return BuildHookInterface


if __name__ == "__main__":
    stop_if_unsupported()
