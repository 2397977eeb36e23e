"""The language model that a home has chosen for drafts and translations, and where it is reached."""

from base64 import b64encode
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import parse_qsl, unquote, urlsplit

from review_pipeline.common.errors import FieldErrors
from review_pipeline.config.home import Home
from review_pipeline.config.roles import Role

URL_VARIABLE, KEY_VARIABLE = "REVIEW_PIPELINE_MODEL_URL", "REVIEW_PIPELINE_MODEL_KEY"
CORTEX = "cortex"  # As `language_model`, it stands for `cortex_model` in the home's Snowflake account.
_LOCAL_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server. Only `host` may be shown, since any other part of an address can hold a secret."""

    host: str  # With its port.
    is_local: bool  # On this computer or its network.
    base_url: str = field(repr=False)  # Without a login or a query.
    query: dict[str, str] = field(repr=False)
    authorization: str = field(repr=False)  # The header's value, or empty.
    secrets: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True)
class LanguageModel:
    name: str
    endpoint: Endpoint | None  # None for Cortex.

    @property
    def recipient(self) -> str:
        if not self.endpoint:
            return "Cortex in your Snowflake account"
        return f"Ollama’s cloud, through {self.endpoint.host}" if self._is_ollama_cloud else self.endpoint.host

    @property
    def is_free(self) -> bool:
        """Whether a call surely costs nothing. A local server that takes a key may be a gateway to a paid one."""
        return bool(
            self.endpoint and self.endpoint.is_local and not self.endpoint.secrets and not self._is_ollama_cloud
        )

    @property
    def least_role(self) -> Role:
        """Who may call it. Only an operator spends."""
        return Role.MANAGER if self.is_free else Role.OPERATOR

    @property
    def _is_ollama_cloud(self) -> bool:
        """Whether the name is one that a local Ollama passes on to ollama.com, which bills its account."""
        return self.name.lower().endswith((":cloud", "-cloud"))


def chosen_model(home: Home) -> LanguageModel | None:
    """The home's model, or None if it has none. Raises FieldErrors if its set-up is incomplete."""
    settings, variables = home.settings, home.environment
    if not (name := settings.language_model.strip()):
        return None
    if name.lower() != CORTEX:
        return LanguageModel(name, parse_endpoint(variables.get(URL_VARIABLE, ""), variables.get(KEY_VARIABLE, "")))
    if settings.warehouse != "snowflake":
        raise FieldErrors({"language_model": "Cortex needs a home whose warehouse is Snowflake."})
    return LanguageModel(settings.cortex_model, None)


def parse_endpoint(url: str, key: str) -> Endpoint:
    """Raises FieldErrors, for `address` or `key`, that quote neither."""
    url, key = url.strip(), key.strip()
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.port != 0 and _is_plain(url)
    except ValueError:
        is_valid = False
    # A login with a slash or a question mark in it would be read as the host, and shown.
    if not is_valid or not parts.hostname or "@" in parts.path + parts.query + parts.fragment:
        raise FieldErrors({"address": "Give the model’s whole address, such as http://localhost:11434/v1 for Ollama."})
    if not _is_plain(key):
        raise FieldErrors({"key": "A key has no spaces or accents. Copy it again."})
    if parts.scheme == "http" and not _is_local(parts.hostname):
        raise FieldErrors({"address": "An address outside your own network must begin with https://."})
    login, _, host = parts.netloc.rpartition("@")
    if login and key:
        raise FieldErrors({"key": "The address holds a login already. Give either that or a key."})
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    basic = b64encode(f"{user}:{password}".encode()).decode() if login else ""
    path, query = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1", dict(parse_qsl(parts.query))
    return Endpoint(
        host.lower(),
        _is_local(parts.hostname),
        f"{parts.scheme}://{host}{path}",
        query,
        f"Bearer {key}" if key else basic and f"Basic {basic}",
        tuple(filter(None, (key, password or user, basic, *query.values()))),
    )


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable() and not {" ", "\\"} & {*text}


def _is_local(hostname: str) -> bool:
    try:
        return not ip_address(hostname).is_global
    except ValueError:
        is_bare_name = "." not in hostname and hostname[0].isalpha()  # Such as a container's.
        return is_bare_name or hostname.endswith(_LOCAL_ENDINGS)
