"""Records that hold a talk, as `messages` or ShareGPT do -> a record for each reply."""

from collections.abc import Iterator
from typing import Any

import xxhash

from storytok.sources.cells import bad_field, parsed, shown
from storytok.sources.records import BadInput, Tally
from storytok.story import control_name

_ROLES = {
    **dict.fromkeys(("user", "human", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "bot", "ai", "bard", "bing"), "model"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "function_call", "observation"), "tool"),
}
_SEVERAL = (
    "A talk has several replies. Each is a story, with the request before it as its prompt, and "
    "they go to one split."
)


def replies(record: dict[Any, Any], keys: list[Any], tally: Tally) -> list[dict[Any, Any]]:
    """Return a plain record for each reply in the lists of messages under `keys`."""
    messages = [pair for key in keys for pair in _messages(record.pop(key), key)]
    exchanges: list[tuple[str, str]] = []
    requests: list[str] = []
    has_user = any(role == "user" for role, _ in messages)
    for role, text in messages:
        if role == "model" and text.strip():
            exchanges.append(("\n\n".join(requests).strip(), text))
            requests = []
        elif role == "user" or (role == "system" and not has_user):
            requests.append(text)
        else:
            tally.drop(f"{role} message", len(text))
    if not exchanges:
        raise bad_field(keys[-1], "holds no reply by the assistant, which would be the story")
    tally.drop("request without a reply", sum(map(len, requests)))
    own = {control_name(str(key)): key for key in record}
    brief = record.get("brief") if type(record.get("brief")) is dict else {}
    records = [
        record | {"text": text, "brief": (brief or {}) | {"prompt": prompt}}
        for prompt, text in exchanges
    ]
    if len(records) > 1:
        tally.notice(_SEVERAL)
        work = f"talk-{xxhash.xxh3_64_hexdigest(exchanges[0][1].encode())}"
        for number, one in enumerate(records, 1):
            one[own.get("work", "work")] = record.get(own.get("work")) or work
            if record.get(own.get("id")) is not None:
                one[own["id"]] = f"{record[own['id']]}/{number}"
    return records


def is_rendered(messages: Any, text: Any) -> bool:
    """Whether a record's text is only its talk, put through a chat template."""
    try:
        said = {role: words.strip() for role, words in _messages(messages, "") if words.strip()}
    except BadInput:
        return False
    if type(text) is not str or "user" not in said or "model" not in said:
        return False
    return said["model"] in text.partition(said["user"])[2]


def request_in(messages: list[Any], key: Any) -> str:
    """Return what the user says in a prompt that is a list of messages."""
    return "\n\n".join(text for role, text in _messages(messages, key) if role == "user")


def _messages(given: Any, key: Any) -> Iterator[tuple[str, str]]:
    given = parsed(given)
    for message in given if type(given) is list else [given]:
        if type(message) is not dict:
            raise bad_field(key, f'holds {shown(message)}, not {{"role": ..., "content": ...}}')
        role = message.get("role") or message.get("from")
        if (known := _ROLES.get(str(role).lower())) is None:
            raise bad_field(key, f"has the role {shown(role)}, not user, assistant or system")
        content = next(filter(None, map(message.get, ("content", "value", "text"))), "")
        if type(content) is list:  # parts, of which some may be pictures
            parts = (part.get("text") if type(part) is dict else part for part in content)
            content = "\n".join(part for part in parts if type(part) is str)
        if type(content) is not str:
            raise bad_field(key, f"has a message that holds {shown(content)}, not text")
        yield known, content
