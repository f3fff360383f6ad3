"""Teachers' answers on disk, so that nothing is asked or paid for twice."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing

from storytok.errors import StorytokError
from storytok.paths import cache_folder

_LOCK_WAIT_SECONDS = 120


def remembered(
    question: str, texts: list[str], ask: Callable[[list[str]], Iterable[tuple[str, bytes]]]
) -> list[bytes]:
    """Return the answer to `question` about each text.

    `ask` gets the new texts and yields (text, answer) in any order. Each answer is stored as it
    comes, so a failed run keeps what it had. Only hashes of the texts are stored.
    """
    prefix = hashlib.sha256(question.encode()).digest()
    keys = {
        text: hashlib.sha256(prefix + text.encode(errors="surrogatepass")).digest()
        for text in texts
    }
    file = cache_folder("teachers") / "answers-1.sqlite"
    file.parent.mkdir(parents=True, exist_ok=True)
    answers = {}
    try:
        with closing(sqlite3.connect(file, _LOCK_WAIT_SECONDS, isolation_level=None)) as store:
            store.execute("PRAGMA synchronous = NORMAL")
            store.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer BLOB)")

            def recall(text: str) -> None:
                query = "SELECT answer FROM answers WHERE key = ?"
                for (answer,) in store.execute(query, (keys[text],)):
                    answers[text] = answer

            for text in keys:
                recall(text)
            if new := [text for text in keys if text not in answers]:
                for text, answer in ask(new):
                    # The first answer stands, so that workers who asked at once agree.
                    store.execute(
                        "INSERT OR IGNORE INTO answers VALUES (?, ?)", (keys[text], answer)
                    )
                    recall(text)
    except sqlite3.Error as error:
        raise StorytokError(
            f"Cannot use the cache of teachers' answers, {file}: {error}. Delete it, or set "
            "XDG_CACHE_HOME to another folder."
        ) from error
    return [answers[text] for text in texts]
