"""Telling a URL from a path, and naming one in a message."""

import re

from storytok.errors import StorytokError

# A user and password (which may hold slashes, unlike a port), a user alone, or a query.
_CREDENTIALS = re.compile(r"(?<=://)(?:[^/@:]*:(?!\d+/|:)[^@?]*@)?(?:[^/?]*@)?|\?.*", re.DOTALL)


class StorageError(StorytokError, OSError):
    """A server could not be reached or refused a request. Finished work is still good."""


def is_url(where: object) -> bool:
    return "://" in str(where)


def redacted(where: object) -> str:
    """Return a location fit for messages and manifests: a URL loses its password and query."""
    text = str(where)
    return _CREDENTIALS.sub("", text) if is_url(text) else text
