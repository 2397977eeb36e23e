"""`ui`: the owner's app, and Dagster's web UI and daemon on the home's lasting instance."""

import signal
import socket
import webbrowser
from contextlib import ExitStack, nullcontext
from threading import Event, Thread
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option
from review_pipeline.common.errors import UserError

if TYPE_CHECKING:
    from review_pipeline.config.home import Home


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True, help="Dagster's port.")
@click.option("--app-port", type=click.IntRange(1, 65535), help="The app's port. Default: 8300, or a free one.")
@click.option("--app-host", default="127.0.0.1", help="Where the app listens. Beyond 127.0.0.1 it needs --public-url.")
@click.option(
    "--public-url", metavar="URL", help="The https:// address of a reverse proxy to the app. It is saved; '' drops it."
)
@click.option("--external-dagster", is_flag=True, help="Start no Dagster, and watch the one in dagster_home.")
@click.option("--open", "opens_browser", is_flag=True, help="Open the app in your browser.")
@home_option
def ui(
    home: "Home",
    port: int,
    app_port: int | None,
    app_host: str,
    public_url: str | None,
    external_dagster: bool,
    opens_browser: bool,
) -> None:
    """Start the app, and the Dagster UI and daemon. The Friday schedule fires while this runs."""
    from review_pipeline.access.guard import HOST
    from review_pipeline.actions.configuring import change_variable
    from review_pipeline.actions.new_home import prepare_home
    from review_pipeline.app.server import listen, serving
    from review_pipeline.app.site import Site
    from review_pipeline.archive.opening import open_archive
    from review_pipeline.config.app_address import PUBLIC_URL_VARIABLE, parse_public_url
    from review_pipeline.local.first_load import is_unfinished
    from review_pipeline.local.supervisor import Supervisor
    from review_pipeline.local.watcher import ExternalWatcher
    from review_pipeline.outputs.messages.fatal_errors import check_home_or_alert
    from review_pipeline.queries.schedule import UI_LOCK

    check_home_or_alert(home)
    saved_url = home.environment.get(PUBLIC_URL_VARIABLE, "")
    url = parse_public_url(saved_url if public_url is None else public_url)
    if external_dagster and not home.settings.dagster_home:
        raise UserError("--external-dagster needs the setting dagster_home: the folder of that Dagster's dagster.yaml.")
    home = prepare_home(home)
    locks = open_archive(home).locks
    if locks.is_held(UI_LOCK):
        raise UserError(f"`review-pipeline ui` is already running for {home.root}.")
    if port == app_port:
        raise UserError("--port and --app-port must differ.")
    with ExitStack() as stack:
        with nullcontext() if external_dagster else _reserved(HOST, port):
            listener = stack.enter_context(listen(app_port, app_host, is_public=bool(url)))
        if public_url is not None and saved_url not in (public_url, url):
            home = change_variable(home, PUBLIC_URL_VARIABLE, lambda _: url or "")
        dagster = ExternalWatcher(home) if external_dagster else Supervisor(home, port)
        site, stop = Site(home, f"http://{HOST}:{port}", lambda: dagster.status), _stop_on_a_signal()
        stack.enter_context(locks.hold(UI_LOCK))
        link = stack.enter_context(serving(site, listener))
        click.echo(f"Open the app at {link}")
        if url:
            click.echo(
                f"Open Dagster at {site.accounts.home_link(site.dagster_url)}\n"
                f"Both links work only on this computer, or through an SSH tunnel. To sign in at {url}, get a link "
                "from `review-pipeline users add NAME --role owner`.",
                err=True,
            )
        else:
            click.echo(f"That link also signs you in to Dagster, at {site.dagster_url}. Stop with Ctrl-C.", err=True)
        if opens_browser:
            Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        if is_unfinished(home):  # Before Dagster starts, whose runs would read on without showing the time left.
            site.jobs.refresh(home)
        # The report and the messages must tell of a schedule that is stopped or stalled, and Dagster may not make them.
        dagster.run(stop, on_fault_change=lambda: site.jobs.refresh(home))


def _reserved(host: str, port: int) -> socket.socket:
    """Holds Dagster's port, so that the app does not take it."""
    try:
        return socket.create_server((host, port))
    except OSError:
        raise UserError(f"Port {port} is in use. Choose another with --port.") from None


def _stop_on_a_signal() -> Event:
    stop = Event()
    for each in signal.Signals:
        is_under_nohup = each.name == "SIGHUP" and signal.getsignal(each) is signal.SIG_IGN
        if each.name in ("SIGINT", "SIGTERM", "SIGHUP") and not is_under_nohup:
            signal.signal(each, lambda *_: stop.set())
    return stop
