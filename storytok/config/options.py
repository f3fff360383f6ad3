"""What each stage's settings have in common: declaring, loading and checking them."""

import dataclasses
import typing
from collections.abc import Mapping
from typing import Any, Self

import msgspec

from storytok.config.values import converted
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
        if isinstance(config, Options):
            given, where = vars(config), "the config"
        elif config is None or isinstance(config, Mapping):
            given, where = dict(config or {}), "the config"
        else:
            given, where = read_yaml(config, as_text=True), redacted(config)
        # A config may serve every command, so it may hold other stages' keys.
        settings = _converted(given, _widest(Options), where)
        settings |= _converted(flags, cls, "the options")
        own = {field.name for field in dataclasses.fields(cls)}
        return cls(**{key: value for key, value in settings.items() if key in own})


def _widest(group: type) -> type:
    """Return the group that derives from the most others, and so has every key: `Config`."""
    return max([group, *map(_widest, group.__subclasses__())], key=lambda one: len(one.__mro__))


def read_yaml(where: Location, *, as_text: bool = False) -> dict[str, Any]:
    """Return the mapping that a YAML file holds.

    With `as_text`, no value is taken for a number, date or switch: `no` may be Norwegian.
    """
    import yaml

    name = redacted(where)

    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            _check_keys_differ(node, name)
            return super().construct_mapping(node, deep)

    if as_text:
        for kind in ("bool", "int", "float", "timestamp", "value"):
            Loader.add_constructor(f"tag:yaml.org,2002:{kind}", Loader.construct_yaml_str)
    try:
        content = yaml.load(as_path(where).read_bytes(), Loader)
    except OSError as error:
        raise StorytokError(f"Cannot read {name}: {error.strerror or error}.") from error
    except yaml.MarkedYAMLError as error:
        place = f"{name}, line {error.problem_mark.line + 1}" if error.problem_mark else name
        raise StorytokError(
            f"{place} is not valid YAML: {error.problem}. Indent with spaces, not tabs, put a "
            "space after each colon, and put 'quotes' around a value with marks in it."
        ) from error
    except yaml.YAMLError as error:
        raise StorytokError(f"{name} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from error
    if not isinstance(content, dict | None):
        raise StorytokError(f"{name} must hold `key: value` lines, with a space after the colon.")
    return content or {}


def _check_keys_differ(mapping: Any, name: str) -> None:
    """YAML libraries keep the last of two equal keys, without a word."""
    lines: dict[str, int] = {}
    for key in (key for key, _ in mapping.value if key.id == "scalar"):
        line = key.start_mark.line + 1
        if key.value in lines:
            raise StorytokError(
                f"{name}, line {line}: {key.value!r} is also on line {lines[key.value]}. Keep one."
            )
        lines[key.value] = line


def _converted(given: Mapping[str, Any], group: type, where: str) -> dict[str, Any]:
    types = typing.get_type_hints(group, include_extras=True)
    settings = {}
    for spelling, value in given.items():
        key = str(spelling).replace("-", "_")
        if key not in types:
            raise StorytokError(f"Unknown key {spelling!r} in {where}.{suggestion(key, types)}")
        if key in settings:
            raise StorytokError(f"`{key}` is in {where} twice, in two spellings. Keep one.")
        try:
            if value is None:
                settings[key] = _default(group, key)
            else:
                settings[key] = converted(key, value, types[key])
        except (ValueError, msgspec.ValidationError) as error:
            cause = f"{error}{'' if str(error).endswith(('.', '?')) else '.'}"
            raise StorytokError(f"Wrong value {value!r} for `{key}` in {where}: {cause}") from None
    return settings


def _default(group: Any, key: str) -> Any:
    field = group.__dataclass_fields__[key]
    return field.default_factory() if field.default is dataclasses.MISSING else field.default
