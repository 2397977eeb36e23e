"""`ui`: the owner's app, and Dagster's web UI and daemon on the home's lasting instance."""

import os
import signal
import socket
import subprocess
import sys
import webbrowser
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option
from review_pipeline.errors import UserError

if TYPE_CHECKING:
    from review_pipeline.home import Home

_HOST = "127.0.0.1"  # Dagster's UI has no sign-in, and can spend money.
_MODULE = "review_pipeline.definitions"
_STOPS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_HOUR_SECONDS = 3600
_RELOAD = f'mutation {{ reloadRepositoryLocation(repositoryLocationName: "{_MODULE}") {{ __typename }} }}'


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True, help="Dagster's port.")
@click.option("--app-port", type=click.IntRange(1, 65535), help="The app's port. Default: 8300, or a free one.")
@click.option("--open", "opens_browser", is_flag=True, help="Open the app in your browser.")
@home_option
def ui(home: "Home", port: int, app_port: int | None, opens_browser: bool) -> None:
    """Start the app, and the Dagster UI and daemon, on 127.0.0.1. The Friday schedule fires while this runs."""
    from review_pipeline.app.server import listen, serving
    from review_pipeline.app.site import Site
    from review_pipeline.defs.partitions import register_places
    from review_pipeline.home import HOME_VARIABLE
    from review_pipeline.local.instance import instance_folder, open_instance
    from review_pipeline.local.pruning import prune_history
    from review_pipeline.outputs.messages.standstill import check_home_or_alert
    from review_pipeline.services import open_archive, prepare_home
    from review_pipeline.variables import APP_URL_VARIABLE

    check_home_or_alert(home)
    home = prepare_home(home)
    archive = open_archive(home)
    if archive.locks.is_held("ui"):
        raise UserError(f"`review-pipeline ui` is already running for {home.root}.")
    if port == app_port:
        raise UserError("--port and --app-port must differ.")
    try:
        kept_for_dagster = socket.create_server((_HOST, port))
    except OSError:
        raise UserError(f"Port {port} is in use. Choose another with --port.") from None
    with kept_for_dagster:
        listener = listen(app_port)
    dagster_url = f"http://{_HOST}:{port}"
    with archive.locks.hold("ui"), serving(Site(home, dagster_url, partial(_reload, dagster_url)), listener) as link:
        click.echo(f"Open the app at {link}")
        click.echo(f"Dagster is starting at {dagster_url}. Stop both with Ctrl-C.", err=True)
        if opens_browser:
            Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        with open_instance(home) as instance:
            register_places(instance, home.settings, archive)
        # Anyone on this machine can open Dagster, so it gets the address without the secret.
        variables = {HOME_VARIABLE: str(home.root), APP_URL_VARIABLE: link.partition("?")[0]}
        status = _run_dagster(instance_folder(home), port, variables, hourly=partial(prune_history, home))
    sys.exit(status)


def _run_dagster(folder: Path, port: int, variables: Mapping[str, str], hourly: Callable[[], None]) -> int:
    """Until it ends by itself, or is asked to, which is no failure."""
    environment = {**os.environ, **variables, "DAGSTER_HOME": str(folder), "PYTHONWARNINGS": "ignore"}
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", _MODULE]
    command += ["--host", _HOST, "--port", str(port), "--log-level", "warning", "--code-server-log-level", "warning"]
    # Started with `&`, we ignore SIGINT. Dagster's processes would inherit that, and they stop each other with it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    was_stopped = Event()

    def stop(*_: object) -> None:
        was_stopped.set()
        if os.name != "nt":  # There it would be a hard kill, which orphans the daemon. Dagster gets the Ctrl-C itself.
            dagster.terminate()

    with subprocess.Popen(command, env=environment, cwd=folder) as dagster:
        for each in _STOPS:
            if signal.getsignal(each) is not signal.SIG_IGN:  # As under nohup.
                signal.signal(each, stop)
        while dagster.returncode is None:
            hourly()
            with suppress(subprocess.TimeoutExpired):
                dagster.wait(_HOUR_SECONDS)
    return 0 if was_stopped.is_set() else dagster.returncode


def _reload(dagster_url: str) -> None:
    """Its schedule and partitions hold the time zone that they were loaded with."""
    import requests

    def ask() -> None:
        # If it is not up yet, it will load the new one.
        with suppress(requests.RequestException), requests.Session() as session:
            session.trust_env = False
            session.post(f"{dagster_url}/graphql", json={"query": _RELOAD})

    Thread(target=ask, daemon=True).start()
