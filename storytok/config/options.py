"""What each stage's settings have in common: declaring, loading and checking them."""

import dataclasses
import os
import typing
from collections.abc import Mapping
from typing import Any, Self

import msgspec

from storytok.errors import StorytokError, suggestion
from storytok.paths import Location, as_path, redacted


def flag(default: Any, help: str, *, name: str | None = None) -> Any:
    """Declare a setting that is also a command-line flag, spelled `name` if not like its key."""
    return dataclasses.field(default=default, metadata={"help": help, "name": name})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """A group of settings. Keys are flat: the same in YAML, as keywords and as flags."""

    def check(self) -> None:
        """Raise if settings are wrong in a way that their types cannot say. Calls `super()`."""

    def __post_init__(self) -> None:
        self.check()

    @classmethod
    def load(
        cls, config: "Options | Mapping[str, Any] | Location | None" = None, **flags: Any
    ) -> Self:
        """Return the settings of a YAML file, mapping or `Options`, with `flags` on top."""
        from storytok.config import Config

        if isinstance(config, Options):
            given, where = vars(config), "the config"
        elif config is None or isinstance(config, Mapping):
            given, where = dict(config or {}), "the config"
        else:
            given, where = read_yaml(config), redacted(config)
        # A config may serve every command, so it may hold other stages' keys.
        settings = _converted(given, Config, where) | _converted(flags, cls, "the options")
        own = {field.name for field in dataclasses.fields(cls)}
        return cls(**{key: value for key, value in settings.items() if key in own})


def read_yaml(where: Location) -> dict[str, Any]:
    """Return the mapping that a YAML file holds."""
    import yaml

    try:
        content = yaml.safe_load(as_path(where).read_bytes())
    except OSError as error:
        raise StorytokError(f"Cannot read {redacted(where)}: {error.strerror}.") from error
    except yaml.YAMLError as error:
        raise StorytokError(f"{redacted(where)} is not valid UTF-8 YAML: {error}") from error
    if not isinstance(content, dict | None):
        raise StorytokError(f"{redacted(where)} must hold `key: value` lines.")
    return content or {}


def _converted(given: Mapping[str, Any], group: type, where: str) -> dict[str, Any]:
    types = typing.get_type_hints(group, include_extras=True)
    settings = {}
    for spelling, value in given.items():
        key = str(spelling).replace("-", "_")
        if key not in types:
            raise StorytokError(f"Unknown key {spelling!r} in {where}.{suggestion(key, types)}")
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if isinstance(value, str) and typing.get_origin(types[key]) is tuple:
            value = [value]
        try:
            settings[key] = msgspec.convert(value, types[key], strict=False)
        except msgspec.ValidationError as error:
            raise StorytokError(f"Wrong value {value!r} for `{key}` in {where}: {error}.") from None
    return settings
