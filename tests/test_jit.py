"""The cache of compiled code, on a package of three files."""

import contextlib
import gc
import importlib
import json
import sys
import threading
import time

import numba
import numpy as np
import pytest
from filelock import FileLock

from storytok import jit
from storytok.jit import ahead, pipeline, signatures

FILES = {
    "constants": "STEP = 1",
    "helpers": """
from storytok.jit import helper
@helper
def doubled(number: int) -> int:
    return 2 * number
""",
    "kernels": """
from sample.constants import STEP
from sample.helpers import doubled
from storytok.jit import in_place_kernel
@in_place_kernel
def answer(number):
    return doubled(number) + STEP
""",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "sample").mkdir()
    for name, source in FILES.items():
        (tmp_path / "sample" / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "sample"


def run():
    """Return the kernel's answer after a fresh import, and whether it came from the cache."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "sample"]:
        del sys.modules[name]
    jit.fingerprint._source_hash.cache_clear()
    answer = importlib.import_module("sample.kernels").answer
    return answer(10), bool(answer.stats.cache_hits)


def test_a_kernel_is_compiled_once(package):
    assert [run(), run()] == [(21, False), (21, True)]


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"), [("constants", "1", "5", 25), ("helpers", "2", "3", 31)]
)
def test_an_edit_in_another_file_recompiles(package, file, old, new, expected):
    run()
    (package / f"{file}.py").write_text(FILES[file].replace(old, new))
    assert run() == (expected, False)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: data[:2000] + bytes(512) + data[2512:],
    ],
)
def test_a_damaged_file_is_made_anew(package, damage):
    run()
    (file,) = package.parent.glob("cache/*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(21, False), (21, True)]


def test_a_cache_that_cannot_be_written_is_done_without(package):
    (package.parent / "cache").write_text("a file where the folder should be")
    assert [run(), run()] == [(21, False), (21, False)]


def test_a_read_only_installation_uses_the_users_cache(package, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    (package / "__pycache__").write_text("a file where the folder should be")
    assert [run(), run()] == [(21, False), (21, True)]


def test_code_without_bounds_checks_is_not_loaded_in_place_of_checked_code(package, monkeypatch):
    monkeypatch.delenv("NUMBA_BOUNDSCHECK", raising=False)
    run()
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    assert run() == (21, False)
    monkeypatch.undo()
    numba.core.config.reload_config()


def test_numba_still_has_the_hook_that_we_turn_off():
    assert hasattr(numba.njit(lambda: 0), "_compilation_chain_init_hook")


def test_numba_still_has_the_passes_that_we_leave_out():
    compiled = numba.njit(lambda: 0)
    compiled()
    passes = compiled.get_metadata(())["pipeline_times"]["nopython"]
    assert {name.partition("_")[2] for name in passes} >= pipeline.UNNEEDED


def test_a_helper_reads_a_records_field(package):
    def first(records):
        return field_of(records, 0)

    assert jit.in_place_kernel(first)(np.array([(7,)], [("age", "i4")])) == 7


@jit.hot_helper
def field_of(records: np.ndarray, at: int) -> int:
    return records[at]["age"]


def test_an_in_place_kernel_cannot_allocate(package):
    with pytest.raises(Exception, match="NRT"):
        jit.in_place_kernel(lambda: np.empty(3))()


@jit.helper
def wrapped(number: np.uint64, shift: int) -> tuple[int, bool]:
    return number >> np.uint64(shift), shift > 0


def test_a_helper_is_compiled_once_into_its_kernel_for_its_annotated_types(package):
    def twice(small):
        return wrapped(-1, 60)[0] + wrapped(small[0], small[0])[1]

    compiled = jit.in_place_kernel(twice)
    with numba.core.event.install_recorder("numba:compile") as recorder:
        assert compiled(np.ones(1, np.int8)) == 16
    names = {event.data["dispatcher"].py_func.__name__ for _, event in recorder.buffer}
    assert "twice" in names and "wrapped" not in names
    assert gc.isenabled()


def test_the_list_of_kernels_is_mostly_up_to_date():
    entries = list(map(json.loads, ahead.LIST.read_text().splitlines()))
    current = 0
    for name, arguments in entries:
        with contextlib.suppress(ImportError, AttributeError, TypeError):
            described = list(map(signatures.described, signatures.signature(arguments)))
            assert json.loads(json.dumps(described)) == arguments
            current += signatures.named(name).py_func.__code__.co_argcount == len(arguments)
    assert current > 0.8 * len(entries), "run scripts/list_kernels.py"


@pytest.mark.skipif(ahead.cores() < 2, reason="with one core, nothing is compiled ahead")
def test_another_process_compiles_the_end_of_the_list(package):
    with ahead.compiling_ahead(tagging=False, training=False):
        run()
        deadline = time.monotonic() + 120
        while len(list(package.parent.glob("cache/*/*.kernel"))) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_a_compile_that_fails_keeps_nobody_waiting(package):
    kernel = importlib.import_module("sample.kernels").answer
    with pytest.raises(numba.TypingError):
        kernel("text")
    assert not list(package.parent.glob("cache/*/*.lock"))


def test_a_kernel_that_another_is_compiling_is_waited_for(package):
    run()
    (file,) = package.parent.glob("cache/*/*")
    aside, lock = (
        file.rename(package / "aside"),
        FileLock(file.with_suffix(".lock"), thread_local=False),
    )
    lock.acquire()
    finishing = threading.Timer(0.3, lambda: (aside.rename(file), lock.release()))
    finishing.start()
    assert run() == (21, True)
    finishing.join()
