"""One call to an OpenAI-compatible server. Importing this takes a second, so only a press does."""

import asyncio
import logging
from collections.abc import AsyncIterator

import httpx2
import openai
from pydantic import BaseModel, Field, ValidationError

from review_pipeline.common.errors import ModelFailure
from review_pipeline.config.language_model import Endpoint
from review_pipeline.text.language_model.prompts import Prompt

THINKING_TOKENS = 2000  # Many models think before they answer, and that counts towards the limit.
_MOST_BYTES = 500_000
_SHORTEST_SECRET = 6  # A shorter one turns up in ordinary words.
# These refuse `max_tokens` for their newer models. Many other servers know no other name for the limit.
_OPENAI_HOSTS = ("api.openai.com", ".azure.com")
_NOT_AN_ANSWER = "What came back was not a model’s answer. The address may be wrong."
_REFUSALS = {
    401: "The model’s server did not accept the key.",
    402: "The model’s provider asks for payment.",
    403: "The model’s server did not accept the key.",
    404: "The model’s server knows no such model or address.",
    429: "The model’s server is busy, or its quota is used up.",
}

logging.getLogger("httpx2").setLevel(logging.WARNING)  # Below that, it logs each address whole.


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    """What we need of an answer. The client library checks nothing."""

    choices: list[_Choice] = Field(min_length=1)


def ask_endpoint(endpoint: Endpoint, model: str, prompt: Prompt, seconds: float) -> str:
    """Sends the prompt once. Raises ModelFailure, which never quotes the server: its errors can repeat the key."""
    try:
        body = asyncio.run(asyncio.wait_for(_post(endpoint, model, prompt), seconds))
        choice = _Completion.model_validate_json(body).choices[0]
    except TimeoutError:
        raise ModelFailure(f"The model did not answer within {seconds:g} seconds.") from None
    except ValidationError:
        raise ModelFailure(_NOT_AN_ANSWER) from None
    except (openai.OpenAIError, httpx2.HTTPError, httpx2.InvalidURL, OSError):
        raise ModelFailure(f"The model at {endpoint.host} could not be reached, or broke off.") from None
    if choice.finish_reason in ("length", "content_filter"):
        raise ModelFailure("The model did not finish its answer.")
    text = choice.message.content or ""
    if any(secret in text for secret in endpoint.secrets if len(secret) >= _SHORTEST_SECRET):
        raise ModelFailure(_NOT_AN_ANSWER)
    return text


async def _post(endpoint: Endpoint, model: str, prompt: Prompt) -> bytes:
    async def set_headers(request: httpx2.Request) -> None:
        """Replaces every header, since the library adds some from OPENAI_* variables and some about this computer."""
        headers = {
            "Host": endpoint.host,
            "User-Agent": "review-pipeline",
            "Content-Type": "application/json",
            "Content-Length": str(len(request.content)),
            "Accept-Encoding": "identity",
            "Authorization": endpoint.authorization,
        }
        request.headers = httpx2.Headers({name: value for name, value in headers.items() if value})

    http = httpx2.AsyncClient(
        follow_redirects=False,
        trust_env=not endpoint.is_local,  # A proxy would carry a local call out of the network.
        event_hooks={"request": [set_headers], "response": [_screen]},
    )
    limit = "max_completion_tokens" if endpoint.host.endswith(_OPENAI_HOSTS) else "max_tokens"
    question = f"{prompt.data}\n{prompt.reminder}"
    messages = [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": question}]
    body = {"model": model, "messages": messages, limit: prompt.most_tokens + THINKING_TOKENS}
    async with openai.AsyncOpenAI(
        base_url=endpoint.base_url, api_key="unused", max_retries=0, timeout=None, http_client=http
    ) as client:
        answer = await client.post(
            "/chat/completions", cast_to=httpx2.Response, body=body, options={"params": endpoint.query}
        )
        return answer.content


async def _screen(response: httpx2.Response) -> None:
    """Refuses a failure unread, and bounds the body of a success. A packed body could unpack to any size."""
    if 300 <= response.status_code < 400:
        raise ModelFailure("The model’s server pointed to another address, which is never followed.")
    if (status := response.status_code) != 200:
        raise ModelFailure(_REFUSALS.get(status, f"The model’s server answered with error {status}."))
    if response.headers.get("Content-Encoding", "identity") != "identity":
        raise ModelFailure(_NOT_AN_ANSWER)
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Bounded(response.stream)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > _MOST_BYTES:
                raise ModelFailure("The model’s answer was far too long.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
