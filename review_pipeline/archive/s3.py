"""An archive in a bucket of Amazon S3, or of a store that speaks its protocol. The bucket is never created."""

import re
import sys
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from review_pipeline.archive.storage import RemoteStore, StoreUnavailable
from review_pipeline.common.installation import python_command

S3_SCHEMES = ("s3", "s3a")
_KEY_VARIABLES = {"key": "AWS_ACCESS_KEY_ID", "secret": "AWS_SECRET_ACCESS_KEY", "token": "AWS_SESSION_TOKEN"}
_REFUSALS = ("NotImplemented", "MethodNotAllowed", "InvalidRequest")
_KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"


class Bucket(RemoteStore):
    """An archive on S3. Each read and listing is one request, and a listing one more per thousand names."""

    def __init__(self, url: str, environment: Mapping[str, str]) -> None:
        root = url.partition("://")[2].strip()
        self._name = root.partition("/")[0]
        # Neither message quotes the address, in case it holds a key.
        if "@" in root:
            raise StoreUnavailable(f"archive_url must hold no keys. Put {_KEYS} in the home's .env file.")
        if not re.fullmatch(r"[\w.-]+|arn:.+", self._name):
            raise StoreUnavailable("archive_url must look like s3://bucket/folder.")
        keys = {option: environment[name].strip() for option, name in _KEY_VARIABLES.items() if name in environment}
        if keys and not (keys.get("key") and keys.get("secret")):
            raise StoreUnavailable(f"An archive on S3 needs both {_KEYS}. Set the missing one in the home's .env file.")
        super().__init__(_file_system(keys, environment), root, filter(None, keys.values()))

    def delete_old_versions(self, path: str) -> bool:
        """False if the keys may not, if a lock forbids it, or if the store does not know the request."""
        bucket, key, _ = self._fs.split_path(f"{self._root}/{path}")
        with self._failures_explained():
            try:
                listed = self._fs.call_s3("list_object_versions", Bucket=bucket, Prefix=key)
                for version in listed.get("Versions", ()):
                    if version["Key"] == key and not version["IsLatest"]:
                        self._fs.call_s3("delete_object", Bucket=bucket, Key=key, VersionId=version["VersionId"])
            except OSError as error:
                if isinstance(error, PermissionError) or _code(error) in _REFUSALS:
                    return False
                raise
        return not listed.get("IsTruncated")

    # With a prefix, s3fs does not go on to ask whether an empty folder is a file.
    def _list(self, folder: str) -> Iterable[Mapping[str, Any]]:
        return list(self._fs.find(self._root, prefix=f"{folder}/", maxdepth=1, withdirs=True, detail=True).values())

    def _find(self, folder: str) -> Iterable[str]:
        return list(self._fs.find(self._root, prefix=f"{folder}/"))

    def _upload(self, address: str, content: bytes) -> None:
        self._fs.pipe_file(address, content)

    def _is_absence(self, error: Exception) -> bool:
        """Whether the file is missing. FileNotFoundError would also cover a missing bucket, or any server's 404."""
        return _code(error) == "NoSuchKey"

    def _advice(self, error: Exception) -> str:
        if _code(error) == "NoSuchBucket":
            return f'There is no bucket "{self._name}". Correct archive_url, or create the bucket yourself.'
        if type(error).__name__ == "NoCredentialsError":
            return f"Put {_KEYS} in the home's .env file."
        if isinstance(error, PermissionError):
            return (
                f'Check {_KEYS}, and that they may list, read and write the bucket "{self._name}". '
                "A variable of the shell comes before one in .env."
            )
        return "Check the network, AWS_ENDPOINT_URL and AWS_REGION, then run again."


def _install_command() -> str:
    if Path(sys.prefix, "uv-receipt.toml").exists():  # Left by `uv tool install`, whose environments have no pip.
        return f'uv tool install --reinstall --python "{sys.base_prefix}" --constraints constraints.txt'
    if not find_spec("pip"):  # As after `uv venv`.
        return f'uv pip install --python "{sys.executable}" --constraints constraints.txt'
    return f"{python_command('pip')} install --constraint constraints.txt"


def _file_system(keys: Mapping[str, str], environment: Mapping[str, str]) -> Any:
    """Connects to S3. AWS's library finds what the home's variables lack in its usual places, such as a role."""
    try:
        from s3fs import S3FileSystem
        from s3fs.core import AioConfig  # noqa: F401 - absent from the 2020 release that pip may have chosen
    except ImportError:
        raise StoreUnavailable(
            "An archive on S3 needs review-pipeline installed with its s3 extra. In the folder that holds "
            f'constraints.txt, run: {_install_command()} ".[s3]"'
        ) from None

    options: dict[str, Any] = {**keys, "config_kwargs": {"retries": {"mode": "standard"}}}
    if endpoint := (environment.get("AWS_ENDPOINT_URL_S3") or environment.get("AWS_ENDPOINT_URL", "")).strip():
        if not re.fullmatch(r"https?://[^\s@?#]+", endpoint):
            raise StoreUnavailable("AWS_ENDPOINT_URL must look like https://s3.example.com.")
        options["endpoint_url"] = endpoint
        # Many other stores refuse, or misread, the chunked upload that Amazon's optional checksum needs.
        options["config_kwargs"]["request_checksum_calculation"] = "when_required"
    if region := environment.get("AWS_REGION") or environment.get("AWS_DEFAULT_REGION"):
        options["client_kwargs"] = {"region_name": region.strip()}
    if profile := environment.get("AWS_PROFILE"):
        options["profile"] = profile
    # With any concurrency, s3fs asks for a file's size before it reads it.
    file_system = S3FileSystem(**options, use_listings_cache=False, max_concurrency=1)
    file_system.retries = 2  # These multiply the library's three attempts, and a silent store would hold a run up.
    return file_system


def _code(error: Exception) -> str | None:
    response = getattr(error.__cause__, "response", None) or {}
    code: str | None = response.get("Error", {}).get("Code")
    return code
