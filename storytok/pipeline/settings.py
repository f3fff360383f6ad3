"""The settings that decide what a build writes, as they are compared and recorded."""

import dataclasses
from typing import Any

import msgspec
import xxhash

from storytok.config import Config, RunOptions
from storytok.paths import is_url, redacted
from storytok.shards.manifest import Manifest

_FIRST_RELEASE_TAGGING = "1411f04cf20d5c2ee91641122e346c53"  # the digest of its default taggers
_LEFT_OUT = {"append", *(field.name for field in dataclasses.fields(RunOptions))}


def deciding(config: Config) -> dict[str, Any]:
    return {key: value for key, value in vars(config).items() if key not in _LEFT_OUT}


def first_release_fingerprint(
    inputs: list[Any], config: Config, tokenizer: str | None, dataset: Manifest
) -> str | None:
    """Return what storytok 0.1 entered in `builds`, so that its finished builds stay finished."""

    def digest(*things: object) -> str:
        packed = msgspec.msgpack.encode(("0.1.0", things), enc_hook=str, order="deterministic")
        return xxhash.xxh3_128_hexdigest(packed)

    settings, defaults = deciding(config), deciding(Config())
    if any(settings[key] != defaults[key] for key in settings.keys() - dataset.config.keys()):
        return None
    settings = {key: settings.get(key) for key in dataset.config}
    settings["strip_html"] = bool(config.strip_html)
    tagging = "" if config.no_tag else _FIRST_RELEASE_TAGGING
    return digest(inputs, settings, tokenizer or digest(None), tagging)


def recorded(config: Config) -> dict[str, Any]:
    """Those settings as a manifest holds them."""
    plain = msgspec.to_builtins(deciding(config), enc_hook=_callable_name, str_keys=True)
    return {key: _public(value) for key, value in plain.items()}


def _callable_name(function: object) -> str:
    return str(getattr(function, "__qualname__", type(function).__qualname__))


def _public(setting: Any) -> Any:
    """Take the credentials out of every URL."""
    if isinstance(setting, dict):
        return {key: _public(value) for key, value in setting.items()}
    if isinstance(setting, list | tuple):
        return [_public(value) for value in setting]
    return redacted(setting) if isinstance(setting, str) and is_url(setting) else setting
