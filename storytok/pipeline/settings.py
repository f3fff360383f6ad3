"""The settings that decide what a build writes, as they are compared and recorded."""

import dataclasses
from typing import Any

import msgspec

from storytok.config import Config, RunOptions
from storytok.paths import is_url, redacted
from storytok.shards.manifest import Manifest

_LEFT_OUT = {"append", *(field.name for field in dataclasses.fields(RunOptions))}


def deciding(config: Config, dataset: Manifest | None = None) -> dict[str, Any]:
    """A setting that is newer than `dataset` counts only when it is used."""
    defaults = vars(Config())
    return {
        key: value
        for key, value in vars(config).items()
        if key not in _LEFT_OUT
        and not (dataset and key not in dataset.config and value == defaults[key])
    }


def recorded(config: Config) -> dict[str, Any]:
    """Those settings as a manifest holds them."""
    plain = msgspec.to_builtins(deciding(config), enc_hook=_callable_name, str_keys=True)
    return {key: _public(value) for key, value in plain.items()}


def _callable_name(function: object) -> str:
    return f"<function {getattr(function, '__qualname__', type(function).__qualname__)}>"


def _public(setting: Any) -> Any:
    """Take the credentials out of every URL."""
    if isinstance(setting, dict):
        return {key: _public(value) for key, value in setting.items()}
    if isinstance(setting, list | tuple):
        return [_public(value) for value in setting]
    return redacted(setting) if isinstance(setting, str) and is_url(setting) else setting
