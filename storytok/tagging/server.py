"""A chat model behind an OpenAI-compatible URL."""

import logging
import os
import re
import urllib.parse
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import cached_property
from itertools import combinations
from typing import Any

import msgspec

from storytok.errors import StorytokError, import_extra
from storytok.paths import redacted
from storytok.text.escaping import printable

RETRIES = 4
_PATH = "/chat/completions"
_RETRIES_WHEN_LIMITED = 18  # the client waits up to 8 s between two: about two minutes in all
_TIMEOUT_SECONDS = 600
_REQUESTS_AT_ONCE = 8
_FAILURES_BEFORE_CHECK = 8
_WRONG_FOR_ALL = (401, 404, 405)  # the key, the model's name or the URL
_REFUSED = (400, 422)
_SYSTEM = "system"  # the role, which some chat templates lack
# The client also takes keys and headers from OPENAI_* variables, which were set for another host.
_SENT_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length")
_BYTES_A_TOKEN = 3.5

Request = Mapping[str, Any]  # `messages`, and parameters that a server may do without
_GREETING: Request = {"messages": [{"role": "user", "content": "Answer with one word: yes."}]}


class _Message(msgspec.Struct):
    content: Any = None


class _Choice(msgspec.Struct):
    message: _Message | None = None
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class _NoAnswer(Exception):
    """One request failed, which need not mean that others will."""


class _Refused(_NoAnswer):
    """The server may take the request in a plainer form."""


class Server:
    def __init__(self, url: str, model: str, key_env: str) -> None:
        parts = urllib.parse.urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
            raise StorytokError(
                f"The url {redacted(url)} must look like https://host/v1, with no password in it. "
                f"Put the key in ${key_env}."
            )
        path = parts.path.rstrip("/").removesuffix(_PATH)
        self.url = parts._replace(path=path, query="", fragment="").geturl()
        self.model, self._key_env = model, key_env
        self._query = dict(urllib.parse.parse_qsl(parts.query))
        # Parameters, and `_SYSTEM`, that the server is known to take and to refuse.
        self._supported: set[str] = set()
        self._unsupported: set[str] = set()
        self._has_said_why = False

    def ask_all(self, requests: Mapping[str, Request]) -> Iterator[tuple[str, str]]:
        """Yield (key, reply) in any order, leaving out the requests that get no whole reply.

        Raises if the server answers nothing at all, after yielding the replies under way.
        """
        error, failures_in_a_row, cause = None, 0, ""
        _ = self._client  # made once, before threads share it
        pool = ThreadPoolExecutor(_REQUESTS_AT_ONCE)
        try:
            asked = {pool.submit(self._ask, request): key for key, request in requests.items()}
            waiting = list(asked)
            for future in as_completed(asked):
                try:
                    if not future.cancelled() and (reply := future.result()):
                        failures_in_a_row = 0
                        yield asked[future], reply
                except _NoAnswer as failure:
                    failures_in_a_row, cause = failures_in_a_row + 1, cause or str(failure)
                    if not error and failures_in_a_row in (_FAILURES_BEFORE_CHECK, len(requests)):
                        error, failures_in_a_row = self._why_nothing_works(), 0
                except StorytokError as fatal:
                    error = error or fatal
                while error and waiting:
                    waiting.pop().cancel()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if error:
            raise error
        if cause and not self._has_said_why:
            self._has_said_why = True
            logging.getLogger("storytok").warning(
                "A request to %s failed, and the run goes on: %s", self.url, printable(cause)
            )

    def _why_nothing_works(self) -> StorytokError | None:
        try:
            self._ask(_GREETING)
        except _NoAnswer as failure:
            return self._error(str(failure))
        except StorytokError as error:
            return error
        return None

    def _ask(self, request: Request) -> str:
        """If the server refuses, do without as few of the request's parameters as it takes."""
        body, left_out = {"temperature": 0, **request}, set(self._unsupported)
        optional = {*body, *(message["role"] for message in body["messages"])}
        optional -= {"messages", "user", "assistant", *left_out}
        try:
            reply = self._send(_without(body, left_out))
        except _Refused:
            # Servers word a refusal in many ways, so only a trial shows what it is about.
            suspects = sorted(optional - self._supported, reverse=True)
            for count in range(1, len(suspects) + 1):
                for names in combinations(suspects, count):
                    with suppress(_Refused):
                        reply = self._send(_without(body, {*left_out, *names}))
                        self._unsupported.update(names)
                        self._supported.update(optional.difference(names))
                        return reply
            raise
        self._supported.update(optional)
        return reply

    def _send(self, body: Request) -> str:
        import openai

        try:
            return self._reply(body)
        except openai.APIStatusError as error:
            said = self._hidden(error.response.text)
            problem = f"HTTP {error.status_code} {said[:300].strip()}"
            if error.status_code in _WRONG_FOR_ALL:
                raise self._error(problem) from None
            names_one = any(name in said.lower() for name in body if name != "messages")
            is_refusal = error.status_code in _REFUSED or names_one
            raise (_Refused if is_refusal else _NoAnswer)(problem) from None
        except openai.APITimeoutError:
            raise _NoAnswer(f"no answer in {_TIMEOUT_SECONDS} s") from None
        except openai.APIConnectionError as error:
            raise _NoAnswer(self._hidden(str(error.__cause__ or error))) from None
        except (msgspec.DecodeError, UnicodeError):
            raise _NoAnswer("its answer is not a chat completion") from None

    def _reply(self, body: Request) -> str:
        """Return the model's text without its reasoning; "" if there is none, or it is cut off."""
        import openai

        def post(client: Any) -> str:
            # As text, since the client's own types take any JSON for a completion.
            return str(client.post(_PATH, body={"model": self.model, **body}, cast_to=str))

        try:
            response = post(self._client)
        except openai.RateLimitError as error:
            if error.code == "insufficient_quota":  # waiting will not mend that
                raise
            response = post(self._client.with_options(max_retries=_RETRIES_WHEN_LIMITED))
        for choice in msgspec.json.decode(response, type=_Completion).choices[:1]:
            if choice.message and choice.finish_reason not in ("length", "content_filter"):
                text = _text_of(choice.message.content).rpartition("</think>")[2]
                return "" if "<think>" in text else text.strip()
        return ""

    @cached_property
    def _key(self) -> str:
        key = os.environ.get(self._key_env, "").strip()
        if not re.fullmatch("[ -~]*", key):
            raise StorytokError(f"${self._key_env} must hold the key alone, on one line.")
        return key

    @cached_property
    def _client(self) -> Any:
        openai = import_extra("openai", extra="llm", purpose="A model behind a URL")
        own = {"User-Agent": "storytok"}
        own |= {"Authorization": f"Bearer {self._key}"} if self._key else {}

        def set_headers(request: Any) -> None:
            for name in set(request.headers).difference(_SENT_HEADERS):
                del request.headers[name]
            request.headers.update(own)

        hooks = {"request": [set_headers]}
        return openai.OpenAI(
            base_url=self.url,
            api_key="unused",
            default_query=self._query,
            max_retries=RETRIES,
            timeout=openai.Timeout(_TIMEOUT_SECONDS, connect=10),
            http_client=openai.DefaultHttpxClient(event_hooks=hooks, follow_redirects=False),
        )

    def _hidden(self, text: str) -> str:
        return text.replace(self._key, "***") if self._key else text

    def _error(self, problem: str) -> StorytokError:
        return StorytokError(
            f"The model at {self.url} does not answer: {problem}. Check the url, the model's name "
            f"and the key in ${self._key_env}. Answers so far are kept for the next run."
        )


def rough_tokens(text: str) -> int:
    """Guess a text's tokens, since a server's tokenizer is not known."""
    return round(len(text.encode(errors="replace")) / _BYTES_A_TOKEN)


def _without(body: Request, names: set[str]) -> Request:
    """Leave out some parameters. Without `_SYSTEM`, its text opens the user's first message."""
    plainer = {name: value for name, value in body.items() if name not in names}
    if _SYSTEM in names and body["messages"][0]["role"] == _SYSTEM:
        task, first, *rest = body["messages"]
        opening = {**first, "content": f"{task['content']}\n\n{first['content']}"}
        plainer["messages"] = [opening, *rest]
    return plainer


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(map(_text_of, content))
    if isinstance(content, dict):
        return _text_of(content.get("text")) if content.get("type", "text") == "text" else ""
    return content if isinstance(content, str) else ""
