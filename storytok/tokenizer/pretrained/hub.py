"""Fetching a tokenizer's files from the Hugging Face Hub. No repository's code is fetched."""

import os
import re
from contextlib import suppress
from pathlib import Path

from storytok.errors import StorytokError, suggestion

PREFIX = "hf:"
TIMEOUT_SECONDS = 15.0
# The owners of models from before names had one.
_OWNERS = {
    r"gpt2(-medium|-large|-xl)?": "openai-community",
    r"distilgpt2|distil(ro)?berta?-base.*": "distilbert",
    r"t5-(small|base|large|3b|11b)": "google-t5",
    r"bert-(base|large)-.+": "google-bert",
    r"(xlm-)?roberta-(base|large)": "FacebookAI",
}
_NAME = re.compile(r"[A-Za-z0-9][\w-]*/\w[\w.-]*", re.ASCII)
_FILE_LIKE = re.compile(r"/tokenizer$|\.(json|model|txt|tiktoken)$")


def hub_name(where: str) -> str | None:
    """Return the repository that a missing path names, or None if it looks like a mistyped path."""
    name = where.removeprefix(PREFIX)
    for pattern, owner in _OWNERS.items():
        if re.fullmatch(pattern, name):
            return f"{owner}/{name}"
    if name != where:
        return name
    if not _NAME.fullmatch(name) or _FILE_LIKE.search(name):
        return None
    owner, _, last = name.partition("/")
    folders = [entry.name for entry in os.scandir() if entry.is_dir()]
    meant = [folder for folder in folders if Path(folder, last).exists()]
    return None if owner in folders or suggestion(owner, meant) else name


def download(name: str, files: list[str]) -> Path:
    """Return a cached folder with those of `files` that the repository has."""
    from huggingface_hub import HfApi, snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class Silent(tqdm):
        def __init__(self, *arguments: object, **options: object) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

    try:
        HfApi().model_info(name, timeout=TIMEOUT_SECONDS)  # a download would wait for ever
        return Path(snapshot_download(name, allow_patterns=files, tqdm_class=Silent))
    except Exception as error:  # its HTTP client's errors come through too
        with suppress(OSError, ValueError):
            return Path(snapshot_download(name, allow_patterns=files, local_files_only=True))
        reason = str(error).strip().partition("\n")[0]
        raise StorytokError(
            f"{name} is no local path, and the Hugging Face Hub did not give it ({reason}). Check "
            "the name and the network, set HF_TOKEN for a private or gated repository, or "
            "download its tokenizer.json and name that file."
        ) from None
