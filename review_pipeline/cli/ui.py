"""`ui`: Dagster's web UI and daemon, on the home's lasting instance."""

import os
import signal
import socket
import subprocess
import sys
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option
from review_pipeline.errors import UserError

if TYPE_CHECKING:
    from review_pipeline.home import Home

_HOST = "127.0.0.1"  # The UI has no sign-in, and can spend money.


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True, help="The port on 127.0.0.1.")
@home_option
def ui(home: "Home", port: int) -> None:
    """Start the Dagster UI and daemon. The Friday schedule fires while this runs."""
    from review_pipeline.defs.partitions import register_places
    from review_pipeline.home import HOME_VARIABLE
    from review_pipeline.local.instance import instance_folder, open_instance
    from review_pipeline.outputs.messages.alerts import read_settings_or_alert
    from review_pipeline.services import open_archive, prepare_home

    read_settings_or_alert(home)
    home = prepare_home(home)
    archive = open_archive(home)
    if archive.locks.is_held("ui"):
        raise UserError(f"`review-pipeline ui` is already running for {home.root}.")
    try:
        socket.create_server((_HOST, port)).close()
    except OSError:
        raise UserError(f"Port {port} is in use. Choose another with --port.") from None
    with open_instance(home) as instance:
        register_places(instance, home.settings, archive)
    folder = instance_folder(home)
    environment = os.environ | {HOME_VARIABLE: str(home.root), "DAGSTER_HOME": str(folder), "PYTHONWARNINGS": "ignore"}
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", "review_pipeline.definitions"]
    command += ["--host", _HOST, "--port", str(port), "--log-level", "warning", "--code-server-log-level", "warning"]
    click.echo(f"Dagster is starting at http://{_HOST}:{port}. Stop it with Ctrl-C.", err=True)
    # Started with `&`, we ignore SIGINT. Dagster's processes would inherit that, and they stop each other with it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with archive.locks.hold("ui"), subprocess.Popen(command, env=environment, cwd=folder) as dagster:
        for stop in (signal.SIGINT, signal.SIGTERM):
            # On Windows that would be a hard kill, which orphans the daemon; there it gets the Ctrl-C itself.
            signal.signal(stop, lambda *_: None if os.name == "nt" else dagster.terminate())
    sys.exit(dagster.returncode)
