"""Checks that the project installs without a compiler on each machine and Python that the README names.

python -m scripts.check_wheels

It asks the package index, and installs nothing. Each pair is resolved with the pins, and as an install without them is.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
EXTRAS = ("postgres", "s3")
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# For 3.14, Dagster's watchdog has no wheel for any Mac, and onnxruntime none for the older ones.
MAC_PYTHONS = PYTHONS[:-1]


class Unresolved(Exception):
    pass


@dataclass(frozen=True)
class Machine:
    name: str
    uv_platform: str
    sys_platform: str
    processor: str
    pythons: tuple[str, ...] = PYTHONS
    macos: int = 0

    def applicable(self, lines: Iterable[str], python: str) -> list[str]:
        """Without their markers. They are settled here because uv knows no other machine's `platform_version`."""
        environment = {
            "sys_platform": self.sys_platform,
            "platform_machine": self.processor,
            "platform_version": f"Darwin Kernel Version {self.macos + 9}.0.0" if self.macos else "",
            "python_version": python,
            "python_full_version": f"{python}.0",
        }
        return [
            line.partition(";")[0].strip()
            for line in lines
            if not (marker := Requirement(line).marker) or marker.evaluate(environment)
        ]


MACHINES = (
    Machine("Linux, x86-64", "x86_64-manylinux_2_28", "linux", "x86_64"),
    Machine("Linux, ARM", "aarch64-manylinux_2_28", "linux", "aarch64"),
    Machine("Windows, x86-64", "x86_64-pc-windows-msvc", "win32", "AMD64"),
    # 14 stands for every later macOS, which takes the same requirements and the same wheels.
    *(
        Machine(f"macOS {macos}, {chip}", f"{uv_name}-apple-darwin", "darwin", processor, MAC_PYTHONS, macos)
        for chip, uv_name, processor in (("Apple silicon", "aarch64", "arm64"), ("Intel", "x86_64", "x86_64"))
        for macos in (13, 14)
    ),
)


def resolve(machine: Machine, python: str, requirements: list[str], *options: str) -> list[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate"]
    done = subprocess.run(
        [*command, f"--python-platform={machine.uv_platform}", f"--python-version={python}", *options],
        input="\n".join(requirements),
        env=os.environ | ({"MACOSX_DEPLOYMENT_TARGET": f"{machine.macos}.0"} if machine.macos else {}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise Unresolved(" ".join(done.stderr.split()))
    return done.stdout.split()


def check_pinned(machine: Machine, python: str, requirements: list[str]) -> None:
    pins = machine.applicable((ROOT / "constraints.txt").read_text().splitlines(), python)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "pins.txt")).write_text("\n".join(pins))
        chosen = resolve(machine, python, requirements, "--only-binary=:all:", f"--constraints={file}")
    if unpinned := sorted(set(chosen) - set(pins)):
        raise Unresolved(f"constraints.txt lacks {', '.join(unpinned)}. Run `make pins`.")


def check_newest(machine: Machine, python: str, requirements: list[str]) -> None:
    """An installer takes the newest release even where it has no wheel, so those are chosen first."""
    resolve(machine, python, resolve(machine, python, requirements), "--only-binary=:all:")


def outcomes(machine: Machine, python: str) -> dict[str, str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = project["dependencies"] + [line for extra in EXTRAS for line in project["optional-dependencies"][extra]]
    found = {}
    for name, check in (("pinned", check_pinned), ("newest", check_newest)):
        try:
            check(machine, python, machine.applicable(declared, python))
            outcome = "ok"
        except Unresolved as error:
            outcome = f"FAILED: {error}"
        found[f"{machine.name}, Python {python}, {name}"] = outcome
    return found


def main() -> int:
    has_failed = False
    with ThreadPoolExecutor(4) as threads:  # Most of the time is spent waiting for the index.
        for job in [threads.submit(outcomes, machine, python) for machine in MACHINES for python in machine.pythons]:
            for name, outcome in job.result().items():
                print(f"{name}: {outcome}", flush=True)
                has_failed |= outcome != "ok"
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
