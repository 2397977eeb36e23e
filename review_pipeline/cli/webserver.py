"""`webserver`: Dagster's web UI alone, behind the sign-in. `ui` starts one, and so does the Compose file."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option

if TYPE_CHECKING:
    from review_pipeline.config.home import Home


@click.command()
@click.option("--workspace", type=click.Path(exists=True, path_type=Path), required=True, help="A workspace.yaml.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Where to listen. In a container, 0.0.0.0.")
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True, help="The port.")
@click.option("--quiet", is_flag=True, help="Do not print the link that signs a browser in.")
@home_option
def webserver(home: "Home", workspace: Path, host: str, port: int, quiet: bool) -> None:
    """Serve Dagster's web UI behind the sign-in, in place of dagster-webserver."""
    import socket

    from review_pipeline.access.accounts import Accounts
    from review_pipeline.access.guard import HOST
    from review_pipeline.local.webserver import serve_dagster

    accounts = Accounts(home.existing())
    with socket.create_server((host, port)) as listener:
        if not quiet:
            click.echo(f"Open Dagster at {accounts.home_link(f'http://{HOST}:{port}')}")
        serve_dagster(home, accounts, workspace, listener)
