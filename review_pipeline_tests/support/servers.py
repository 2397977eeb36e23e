"""Real servers on loopback, from Debian's or Ubuntu's packages: PostgreSQL, Caddy, and OpenStack Swift for S3."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import requests

from review_pipeline.config.home import Home
from review_pipeline.local.instance import instance_folder
from review_pipeline_tests.support.daemon import free_port, stopped_afterwards, wait_for
from review_pipeline_tests.support.homes import start_cli

REQUIRED = "LIVE_TEST_REQUIRE_SERVERS"  # .ci/run sets it.
_SYSTEM_PYTHON = "/usr/bin/python3"


def _lacking(package):
    reason = f"This needs a real server: apt-get install {package}"
    (pytest.fail if os.environ.get(REQUIRED) else pytest.skip)(reason)


@contextmanager
def unanswered_port():
    """One of our own on which nothing listens, as if its server were down."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@contextmanager
def postgres():
    """Gives the address of a new, empty server."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        _lacking("postgresql")
    programs, password = Path(found).resolve().parent, uuid.uuid4().hex
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "password").write_text(password)
        options = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # PostgreSQL will not run as root.
            options["user"] = "nobody"
            for path in (folder, folder / "password"):
                shutil.chown(path, "nobody")
        initdb = "-D data -U dagster -A scram-sha-256 --pwfile password --no-sync --no-locale -E UTF8"
        subprocess.run([programs / "initdb", *initdb.split()], check=True, **options)
        with unanswered_port() as port:
            pass
        settings = f"-D data -p {port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off"
        with (
            (folder / "log").open("w") as log,
            subprocess.Popen([programs / "postgres", *settings.split()], stderr=log, **options) as server,
        ):
            try:
                wait_for(lambda: _is_ready(server, folder / "log"), "PostgreSQL")
                yield f"postgresql://dagster:{password}@127.0.0.1:{port}/postgres"
            finally:
                server.send_signal(signal.SIGINT)  # SIGTERM would wait for its clients.


def _is_ready(server, log, sign="ready to accept connections"):
    assert server.poll() is None, log.read_text()
    return sign in log.read_text()


@contextmanager
def caddy(folder, url, app_port):
    """Runs deploy/Caddyfile at this address, on loopback and with a certificate of its own. Gives its log's path."""
    if not shutil.which("caddy"):
        _lacking("caddy")
    text = (Path(__file__).parents[2] / "deploy" / "Caddyfile").read_text(encoding="utf-8")
    for old, new in {
        "\n{\n": "\n{\nadmin off\nskip_install_trust\nauto_https disable_redirects\nocsp_stapling off\n",
        "\nreviews.example.com {\n": f"\n{url} {{\nbind 127.0.0.1\ntls internal\n",
        "127.0.0.1:8300": f"127.0.0.1:{app_port}",
    }.items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    folder.mkdir()
    (folder / "Caddyfile").write_text(text)
    log, command = folder / "log", [shutil.which("caddy"), "run", "--config", "Caddyfile"]
    variables = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    with log.open("w") as file, subprocess.Popen(command, cwd=folder, env=variables, stderr=file) as server:
        try:
            wait_for(lambda: _is_ready(server, log, "certificate obtained successfully"), "Caddy")
            yield log
        finally:
            server.terminate()


@dataclass
class PublicApp:
    url: str
    port: int  # The app's own.
    ui: subprocess.Popen
    output: Path  # All that `ui` printed.
    caddy_log: Path

    def stranger(self, address="127.0.0.1"):
        """A client at this loopback address, which trusts only this Caddy's certificate."""
        session = requests.Session()
        for adapter in session.adapters.values():
            adapter.init_poolmanager(1, 1, source_address=(address, 0))
        session.trust_env, session.headers["Origin"] = False, self.url
        session.verify = str(self.caddy_log.with_name("caddy") / "pki" / "authorities" / "local" / "root.crt")
        return session

    def signed_in(self, link):
        session, (address, _, code) = self.stranger(), link.partition("?code=")
        assert session.post(address, {"code": code}, allow_redirects=False).status_code == 303
        return session


@contextmanager
def public_app(home):
    """The real `ui --public-url` behind Caddy. It starts no Dagster."""
    url, port, output = f"https://localhost:{free_port()}", free_port(), home / "ui.log"
    options = ("--public-url", url, "--app-port", port, "--external-dagster")
    variables = {"REVIEW_PIPELINE_DAGSTER_HOME": str(instance_folder(Home(home)))}
    with output.open("w") as file:
        ui = start_cli(home, "ui", *options, stdout=file, start_new_session=True, env=variables)
    with stopped_afterwards(ui), caddy(home / "caddy", url, port) as log:
        wait_for(lambda: _is_ready(ui, output, "Open the app at "), "the app")
        yield PublicApp(url, port, ui, output, log)


class S3Server:
    """It checks each request's signature and region."""

    ACCESS_KEY, SECRET = "reviews:keyid7c41", "secret-90d2b6e1f3"

    def __init__(self, folder, port):
        from s3fs import S3FileSystem

        self._log = folder / "requests.log"
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_REGION": "eu-central-1",
            "AWS_ACCESS_KEY_ID": self.ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
        }
        self.files = S3FileSystem(
            endpoint_url=self.environment["AWS_ENDPOINT_URL"],
            key=self.ACCESS_KEY,
            secret=self.SECRET,
            client_kwargs={"region_name": self.environment["AWS_REGION"]},
            use_listings_cache=False,
        )

    def new_bucket(self):
        name = f"bucket-{uuid.uuid4().hex[:12]}"
        self.files.call_s3("create_bucket", Bucket=name)
        return name

    def buckets(self):
        return [bucket["Name"] for bucket in self.files.call_s3("list_buckets")["Buckets"]]

    @contextmanager
    def counting(self):
        """Gives a list that afterwards holds a line for each request of any process: `GET /bucket/key?query`."""
        start, requests = self._log.stat().st_size, []
        yield requests
        requests += self._log.read_bytes()[start:].decode().splitlines()


@contextmanager
def s3_server():
    if not Path("/usr/lib/python3/dist-packages/swift").is_dir():
        _lacking("python3-swift")
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("swift_node.py")
        command = [_SYSTEM_PYTHON, "-I", script, folder, S3Server.ACCESS_KEY, S3Server.SECRET]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            port = server.stdout.readline()
            assert port, "Swift did not start."
            yield S3Server(Path(folder), int(port))
