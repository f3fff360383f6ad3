"""Untagged builds of the same stories from each format: as one large file, and as many small."""

import csv
import html
import json
import shutil
import sys
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import Bench, python, row, seconds

SMALL_FILES = 5000
Writer = Callable[[Path, list[str]], None]


def write_jsonl(path: Path, texts: list[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)


def write_zstd(path: Path, texts: list[str]) -> None:
    write_jsonl(path, texts)
    path.write_bytes(pa.compress(path.read_bytes(), "zstd", asbytes=True))


def write_json(path: Path, texts: list[str]) -> None:
    path.write_text(json.dumps([{"text": text} for text in texts], ensure_ascii=False), "utf-8")


def write_csv(path: Path, texts: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text"], *([text] for text in texts)])


def write_parquet(path: Path, texts: list[str], rows_in_group: int | None = 1000) -> None:
    pq.write_table(pa.table({"text": texts}), path, row_group_size=rows_in_group)


def write_arrow(path: Path, texts: list[str]) -> None:
    table = pa.table({"text": texts})
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=1000)


def write_separated(path: Path, texts: list[str]) -> None:
    path.write_text("".join(f"{text}\n<|endoftext|>\n" for text in texts), "utf-8")


def write_plain(path: Path, texts: list[str]) -> None:
    path.write_text("\n\n".join(texts), "utf-8")


def page(texts: list[str]) -> str:
    paragraphs = (f"<p>{html.escape(p)}</p>\n" for text in texts for p in text.split("\n\n"))
    return f"<html><body>{''.join(paragraphs)}</body></html>"


def write_html(path: Path, texts: list[str]) -> None:
    path.write_text(page(texts), "utf-8")


def write_epub(path: Path, texts: list[str]) -> None:
    package = '<package><item id="a" href="a.xhtml"/><itemref idref="a"/></package>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="book.opf"/></c>')
        book.writestr("book.opf", package)
        book.writestr("a.xhtml", page(texts))


# Parquet in groups of 1,000 rows is what the Hub serves; one group is pyarrow's default.
COLLECTIONS: dict[str, Writer] = {
    "stories.jsonl": write_jsonl,
    "stories.parquet": write_parquet,
    "one-row-group.parquet": partial(write_parquet, rows_in_group=None),
    "separated.txt": write_separated,
    "stories.csv": write_csv,
    "stories.json": write_json,
    "stories.arrow": write_arrow,
    "stories.jsonl.zst": write_zstd,
}
DOCUMENTS: dict[str, Writer] = {
    "story.txt": write_plain,
    "story.md": write_plain,
    "story.html": write_html,
    "story.epub": write_epub,
}


def run(bench: Bench) -> None:
    texts = [story.text for story in bench.stories("1kb")]
    folder = bench.scratch / "formats"
    large = {name: [texts] for name in COLLECTIONS}
    race(bench, f"{len(texts):,} stories of 1 KB", prepare(folder / "large", large))

    few = texts[:: len(texts) // SMALL_FILES or 1][:SMALL_FILES]
    names = ["stories.jsonl", "stories.parquet", "stories.csv", "stories.json", *DOCUMENTS]
    small = dict.fromkeys(names, [[text] for text in few])  # noqa: RUF024
    race(bench, f"{len(few):,} files of 1 KB", prepare(folder / "small", small))

    books = {name: [few] for name in ("stories.jsonl", *DOCUMENTS)}
    race(bench, f"one book of {len(few) / 1000:.0f} MB", prepare(folder / "books", books))
    separated_memory(bench, folder / "large" / "separated.txt")


def prepare(folder: Path, files: dict[str, list[list[str]]]) -> dict[str, Path]:
    """Write a folder for each name, with one file for each list of texts."""
    for name, contents in files.items():
        if not (folder / name).exists():
            (partial_folder := folder / f"{name}.partial").mkdir(parents=True, exist_ok=True)
            for number, texts in enumerate(contents):
                (COLLECTIONS | DOCUMENTS)[name](partial_folder / f"{number}-{name}", texts)
            partial_folder.rename(folder / name)
    return {name: folder / name for name in files}


def build_command(bench: Bench, source: Path) -> list[object]:
    out = bench.scratch / "formats" / "out"
    shutil.rmtree(out, ignore_errors=True)
    # Naming each story's language costs the same in every format, and would hide the differences.
    flags = ["--no-tag", "--default-lang=en", f"--tokenizer={bench.tokenizer}"]
    return ["-m", "storytok", "build", source, "-o", out, *flags]


def race(bench: Bench, what: str, sources: dict[str, Path]) -> None:
    def build(source: Path) -> float:
        return seconds(partial(python, *build_command(bench, source)))

    times = bench.race(*(partial(build, source) for source in sources.values()))
    for name, taken in zip(sources, times, strict=True):
        row(f"{what}, {name}", f"{taken:.2f} s", f"JSONL, {times[0]:.2f} s", times[0] / taken)


def separated_memory(bench: Bench, source: Path) -> None:
    """The largest process's peak, for the file and for ten of it end to end."""
    text = next(source.iterdir()).read_bytes()
    longer = source.with_name("tenfold.txt")
    with longer.open("wb") as file:
        file.writelines([text] * 10)
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=2); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)"
    )
    peaks = [
        int(python("-c", measure, sys.executable, *build_command(bench, one), "--duplicates=keep"))
        for one in (source, longer)
    ]
    longer.unlink()
    row("peak memory, separated text ten times as long", f"{peaks[1]} MB", f"once, {peaks[0]} MB")
