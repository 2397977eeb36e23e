"""The demo, which is built once for all the test processes."""

import os
import shutil

from filelock import FileLock

from review_pipeline_tests.support.homes import cli


def copy_of_demo(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "built-demo"
    with FileLock(folder.with_suffix(".lock")):
        if not (built := folder.with_suffix(".done")).exists():
            cli(folder, "demo")
            built.touch()
    return shutil.copytree(folder, tmp_path_factory.mktemp("demo"), dirs_exist_ok=True)
