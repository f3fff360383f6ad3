"""A loader's place in its run, as it is stored in a checkpoint."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec

from storytok.errors import StorytokError, check_format_version

FORMAT_VERSION = 1
# What a setting's difference means, where its value is a hash.
_HASHED = {
    "data": "it is from other data, or another split",
    "plan": "its rows were planned by another version of storytok",
}
# What a state means that is older than these settings.
_IMPLIED = {"context": 0, "balance": None, "whole_stories": True}


class _State(msgspec.Struct, omit_defaults=True):
    format_version: int
    epoch: int
    step: int  # global batches done in that epoch
    fingerprint: str  # the settings, as JSON
    offset: int = 0  # see `Place`; stored only where it is not 0


def save_state(epoch: int, step: int, offset: int, settings: Mapping[str, Any]) -> dict[str, Any]:
    fingerprint = json.dumps(settings, sort_keys=True, separators=(",", ":"))
    state: dict[str, Any] = msgspec.to_builtins(
        _State(FORMAT_VERSION, epoch, step, fingerprint, offset)
    )
    return state


def load_state(
    saved: Mapping[str, Any], settings: Mapping[str, Any], steps: int
) -> tuple[int, int, int]:
    """Return the saved epoch, step and offset, if they mean the same under `settings`."""
    try:
        version = msgspec.convert(saved, _Version).format_version
        check_format_version("This loader state", version, FORMAT_VERSION)
        state = msgspec.convert(saved, _State)
        then = msgspec.json.decode(state.fingerprint, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise StorytokError(f"This is not what StoryLoader.state_dict() gave: {error}.") from None
    then = _IMPLIED | {"brief_dropout": settings["brief_dropout"]} | then  # its data had no briefs
    changed = [name for name, value in settings.items() if then.get(name) != value]
    if len(changed) > 1 and "plan" in changed:
        changed.remove("plan")  # it follows from the others
    if changed:
        differences = "; ".join(
            _HASHED.get(name) or f"{name} was {then.get(name)!r} and is now {settings[name]!r}"
            for name in changed
        )
        raise StorytokError(
            f"This loader state does not fit: {differences}. Make the loader as it was, or call "
            f"set_epoch({state.epoch + bool(state.step)}) to go on with a new epoch instead."
        )
    if state.epoch < 0 or not (0 <= state.step < steps and 0 <= state.offset < steps):
        raise StorytokError(
            f"This loader state is damaged: there is no step {state.step} of epoch {state.epoch}."
        )
    return state.epoch, state.step, state.offset


class _Version(msgspec.Struct):
    format_version: int
