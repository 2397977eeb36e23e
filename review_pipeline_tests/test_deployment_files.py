"""What the deployment's files need of each other, which no tool of theirs checks."""

import re
from pathlib import Path

import yaml

DEPLOY = Path(__file__).parents[1] / "deploy"


def read(name):
    return yaml.safe_load((DEPLOY / name).read_text(encoding="utf-8"))


def variables_of(name):
    found = set(re.findall(r"\benv: (\w+)", (DEPLOY / name).read_text(encoding="utf-8")))
    assert found
    return found


def test_compose_sets_each_variable_that_dagsters_files_read():
    services = read("compose.yaml")["services"]
    for name in ("code", "daemon", "webserver", "app"):
        assert variables_of("dagster.yaml") | variables_of("workspace.yaml") <= set(services[name]["environment"])


def test_compose_opens_no_port_but_those_of_the_guarded_servers_on_loopback():
    services = read("compose.yaml")["services"]
    listening = [name for name, each in services.items() if "ports" in each or "--port" in each.get("command", ())]
    assert listening == ["app", "webserver"]
    assert all(port.startswith("127.0.0.1:") for name in listening for port in services[name]["ports"])
    assert services["webserver"]["command"][:2] == ["review-pipeline", "webserver"]
    folder = services["code"]["environment"]["CODE_SERVER_SOCKET"].rpartition("/")[0]
    for name in ("code", "daemon", "webserver"):
        assert f"sockets:{folder}" in services[name]["volumes"]


def test_composes_app_shares_the_home_and_the_locks_of_the_runs_and_starts_no_daemon():
    app, code = (read("compose.yaml")["services"][name] for name in ("app", "code"))
    assert "--external-dagster" in app["command"]
    assert code["environment"].items() <= app["environment"].items() and app["env_file"] == code["env_file"]
    assert set(code["volumes"]) - set(app["volumes"]) == {"sockets:/srv/sockets"}


def test_a_pod_has_each_variable_that_the_command_line_needs():
    (deployment,) = read("helm-values.yaml")["dagster-user-deployments"]["deployments"]
    assert variables_of("dagster.yaml") <= {variable["name"] for variable in deployment["env"]}


def test_the_image_can_copy_what_it_names():
    copied = re.findall(r"^COPY (?:--\S+ )?(.+) \S+$", (DEPLOY / "Dockerfile").read_text(encoding="utf-8"), re.M)
    let_in = (DEPLOY.parent / ".dockerignore").read_text(encoding="utf-8").split()
    assert copied
    for source in " ".join(copied).split():
        assert (DEPLOY.parent / source).exists()
        assert any(line.startswith(f"!{source}") for line in let_in), source
