"""Installs the committed project outside the checkout, from a wheel and from a git URL, and uses it.

python -m benchmarks.install_elsewhere PYTHON...      (such as python3.11 python3.13)
"""

import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from review_pipeline_tests.support import daemon
from review_pipeline_tests.support.fake_outscraper import make_reviews
from review_pipeline_tests.support.homes import write_answer

URL = f"git+{Path(__file__).parents[1].as_uri()}"


def check(python, source, folder):
    def run(*command):
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    run(python, "-m", "venv", "env")
    run(folder / "env/bin/pip", "install", "--quiet", source)  # With no pins, as a user's install has none.
    program = folder / "env/bin/review-pipeline"
    run(program, "demo")
    assert (folder / "demo/reports/index.html").exists()
    write_answer(folder / "export.json", "A", make_reviews("A", 12, datetime(2026, 1, 1, tzinfo=UTC)))
    assert "12 reviews: 8 scored" in run(program, "import", "export.json")
    port = daemon.free_port()
    with daemon.stopped_afterwards(
        subprocess.Popen([program, "ui", f"--port={port}"], cwd=folder, start_new_session=True)
    ):
        daemon.wait_for_graph(port)
    return run(folder / "env/bin/python", "--version").strip()


def main(pythons):
    with tempfile.TemporaryDirectory() as wheels:
        subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", wheels, URL], check=True)
        for python in pythons:
            for name, source in (("a wheel", next(Path(wheels).glob("*.whl"))), ("a git URL", URL)):
                with tempfile.TemporaryDirectory() as folder:
                    print(f"{check(python, source, Path(folder))}, from {name}: demo, import and ui work", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [sys.executable])
