"""The call to an OpenAI-compatible server: what it sends, and each way in which it fails."""

import gzip
import logging
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from review_pipeline.common.errors import FieldErrors, ModelFailure
from review_pipeline.config.language_model import LanguageModel, parse_endpoint
from review_pipeline.config.roles import Role
from review_pipeline.text.language_model.endpoint import ask_endpoint
from review_pipeline.text.language_model.prompts import translation_prompt
from review_pipeline_tests.support.fake_model import completion, fake_model

KEY = "sk-hunter2secret"


@pytest.fixture
def server():
    with fake_model() as running:
        yield running


def ask(url, key=KEY, seconds=30):
    """From a thread, as the app does. Once a test has used the browser, the main one runs Playwright's loop."""
    endpoint, prompt = parse_endpoint(url, key), translation_prompt("Gut.", "en")
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(ask_endpoint, endpoint, "tiny", prompt, seconds).result()


def test_only_our_own_address_and_key_are_used_and_none_is_logged(server, monkeypatch, caplog):
    with fake_model() as other:
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "ambient")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: Bearer ambient")
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY"):
            monkeypatch.setenv(name, other.url)
        caplog.set_level(logging.DEBUG)
        assert ask(server.url) == ask(server.url, "") == server.answer
        ask(f"http://me:hunter2%40@{server.host}/hunter2/chat/completions?token=hunter2", "")
    logins = [call.headers.get("Authorization") for call in server.calls]
    assert logins == [f"Bearer {KEY}", None, "Basic bWU6aHVudGVyMkA="]
    assert server.calls[-1].path == "/hunter2/chat/completions?token=hunter2"
    assert not other.calls and "ambient" not in str(server.calls) and "stainless" not in str(server.calls).lower()
    assert caplog.text and "hunter2" not in caplog.text


FAILURES = {
    "did not accept the key": (401, {}, f'{{"error": "Incorrect key: {KEY}"}}'.encode()),
    "no such model": (404, {}, b""),
    "busy": (429, {"Retry-After": "0"}, b"{}"),
    "error 500": (500, {"X-Should-Retry": "true"}, KEY.encode()),
    "never followed": (307, {"Location": "/elsewhere"}, b""),
    "not a model’s answer": (200, {"Content-Type": "text/html"}, f"<h1>{KEY}</h1>".encode()),
    "was not a model": (200, {}, completion(f"Your key is {KEY}")),
    "came back was not": (200, {}, completion(["no", "text"])),
    "address may be wrong": (200, {"Content-Encoding": "gzip"}, gzip.compress(completion("Packed."))),
    "far too long": (200, {}, completion("x" * 600_000)),
    "did not finish": (200, {}, completion("Thank you for", "length")),
    "broke off": (200, {"Content-Length": "999"}, b"{"),
}


@pytest.mark.parametrize("reason", FAILURES)
def test_a_failure_is_named_without_the_key_and_never_sent_again(server, reason):
    server.answer = FAILURES[reason]
    with pytest.raises(ModelFailure, match=reason) as failure:
        ask(server.url)
    assert len(server.calls) == 1 and KEY not in "".join(traceback.format_exception(failure.value))


def test_the_deadline_holds_for_a_server_that_trickles(server):
    server.open.clear()
    with pytest.raises(ModelFailure, match=r"within 0\.3 seconds"):
        ask(server.url, seconds=0.3)


def test_a_manager_may_call_only_a_model_on_the_own_network_that_takes_no_key():
    def role(url, key=""):
        return LanguageModel("tiny", parse_endpoint(url, key)).least_role

    free = "http://localhost:11434", "http://192.168.1.5/v1", "http://ollama:1/v1", "http://[::1]/", "http://a.local"
    assert {role(url) for url in free} == {Role.MANAGER}
    paid = [("https://a.example/v1",), ("http://localhost", KEY), ("http://a:b@localhost",), ("http://localhost?k=v",)]
    assert {role(*each) for each in paid} | {LanguageModel("tiny", None).least_role} == {Role.OPERATOR}


@pytest.mark.parametrize("name", ["gpt-oss:120b-cloud", "gemma4:cloud"])
def test_a_model_that_a_local_ollama_passes_on_to_its_cloud_is_neither_called_local_nor_free(name):
    model = LanguageModel(name, parse_endpoint("http://localhost:11434/v1", ""))
    assert (model.recipient, model.least_role) == ("Ollama’s cloud, through localhost:11434", Role.OPERATOR)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "hunter2",
        "ftp://hunter2",
        "http://a.example/hunter2",
        "https://me:hunter2/x@a.example",
        "https://hunter2/x@a",
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(url):
    with pytest.raises(FieldErrors) as error:
        parse_endpoint(url, "")
    assert [*error.value.problems] == ["address"] and "hunter2" not in str(error.value)
