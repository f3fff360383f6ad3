"""Inputs, output and the loader on a real S3 server. Skipped where SeaweedFS is not installed."""

import multiprocessing
import os
import pickle
import sys
import threading
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import storytok
from storytok import Shards, StorytokError, build
from storytok.paths import StorageError, as_path, cache_folder, redacted
from storytok.pipeline import lock, records, sharding
from storytok.shards.folder import DatasetFolder
from storytok.shards.verifying import verify
from tests import s3_server
from tests.s3_server import BUCKET, KEY, SECRET

s3fs = pytest.importorskip("s3fs")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not s3_server.program():
        pytest.skip("`weed` (SeaweedFS) is not installed")
    with s3_server.serving(tmp_path_factory.mktemp("s3")) as process:
        yield process


@pytest.fixture
def url(server, request, tmp_path, monkeypatch):
    """A folder of this test's own, and an empty cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return f"s3://{BUCKET}/{request.node.name}"


@pytest.fixture
def client_setting(monkeypatch):
    """Change the environment for a new client."""

    def change(**settings):
        monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()

    yield change
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def flags(dataset):
    return {"tokenizer": dataset, "no_tag": True, "val": 0, "workers": 1}


@pytest.fixture
def uploaded(dataset, url):
    upload(dataset, url)
    return url


@pytest.fixture
def quick_lease(monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT_SECONDS", 0.05)


def upload(folder, url):
    for name, data in files_in(folder).items():
        (as_path(url) / name).write_bytes(data)


def files_in(where):
    folder = as_path(where)
    if "://" in str(where):
        return {name: (folder / name).read_bytes() for name in folder.sizes()}
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def lists(shards):
    return [ids.tolist() for ids in shards]


def texts(where):
    shards = Shards(where)
    return [shards.tokenizer.decode(ids) for ids in shards]


def cached():
    return [path for path in cache_folder("shards").iterdir() if path.is_file()]


def test_the_server_listens_on_the_loopback_address_alone(server):
    connections = psutil.Process(server.pid).net_connections()
    assert {end.ip for one in connections for end in (one.laddr, one.raddr) if end} == {"127.0.0.1"}


def test_forked_workers_build_the_same_bytes_from_and_into_a_bucket(cli, data, url, tmp_path):
    upload(data, f"{url}/in")
    command = ["build", f"{url}/in", "--no-tag", "--vocab-size", 1000, "--shard-tokens", 6000]
    status, out, err = cli(*command, "-o", f"{url}/out", "--workers", 2)
    assert status == 0, err
    assert cli(*command, "-o", tmp_path / "out", "--workers", 1)[0] == 0
    built = files_in(f"{url}/out")
    assert built == files_in(tmp_path / "out")
    assert "train/00001.bin" in built
    for secret in (KEY, SECRET):
        assert secret not in out + err
        assert not any(secret.encode() in content for content in built.values())
    assert "nothing to do" in cli(*command, "-o", f"{url}/out")[2]
    assert files_in(f"{url}/out") == built


def test_globs_and_compressed_and_parquet_inputs(url, tmp_path):
    import gzip

    import pyarrow as pa
    import pyarrow.parquet as pq

    as_path(f"{url}/a.jsonl.gz").write_bytes(gzip.compress(b'{"text": "One."}\n'))
    pq.write_table(pa.table({"text": ["Two."]}), tmp_path / "b.parquet")
    as_path(f"{url}/b.parquet").write_bytes((tmp_path / "b.parquet").read_bytes())
    assert [story.text for story in storytok.read(url)] == ["One.", "Two."]
    as_path(f"{url}/c d#1.txt").write_bytes(b"Three.")  # a cached listing would miss it
    assert [story.text for story in storytok.read(f"{url}/*.txt")] == ["Three."]


def test_append_and_overwrite(url, flags):
    url += "/out [1]"  # not a glob
    build(["One.", "Two."], url, shard_tokens=1, **flags)
    as_path(f"{url}/notes.txt").write_bytes(b"mine")
    with pytest.raises(StorytokError, match="--overwrite"):
        build(["Three."], url, **flags)
    build(["Two.", "Three."], url, append=True, **flags)
    assert texts(url) == ["One.", "Two.", "Three."]
    manifest = build(["Four."], url, overwrite=True, **flags)
    assert texts(url) == ["Four."]
    assert set(files_in(url)) == {*manifest.files, "manifest.json", "notes.txt"}
    assert verify(url).faults == {}


def test_a_folder_of_other_files_is_left_alone(url, flags):
    as_path(f"{url}/notes.txt").write_bytes(b"mine")
    with pytest.raises(StorytokError, match="not a storytok dataset"):
        build(["One."], url, **flags)
    with pytest.raises(StorytokError, match="no stories"):
        build([" "], f"{url}/out", **flags)
    assert files_in(url) == {"notes.txt": b"mine"}


def test_a_killed_build_is_absent_and_then_goes_on(
    data, url, flags, tmp_path, quick_lease, monkeypatch
):
    def build_until_killed():
        sharding.ShardWriter.names_json = lambda *_: os._exit(9)
        build(data, url, **flags)

    killed = multiprocessing.get_context("fork").Process(target=build_until_killed)
    killed.start()
    killed.join()
    assert killed.exitcode == 9
    with pytest.raises(StorytokError, match="run it again"):
        Shards(url)
    build(data, tmp_path / "unbroken", **flags)
    monkeypatch.delattr(records, "read_chunk")  # nothing is encoded twice
    build(data, url, **flags)
    assert files_in(url) == files_in(tmp_path / "unbroken")


def test_of_rival_builds_one_wins(url, flags, monkeypatch):
    """All find the folder free before any of them takes it."""
    together, content, outcomes = threading.Barrier(3), lock._content, []
    losers_left = threading.Event()

    def look_together(path):
        found = content(path)
        if path.name == "lock-0" and found is None and not losers_left.is_set():
            together.wait(60)
        return found

    def rival(text):
        def stories():
            yield text  # the first is read before the lock is taken
            losers_left.wait(60)

        try:
            build(stories(), url, **flags)
        except StorytokError as error:
            outcomes.append(str(error))
            if len(outcomes) == 2:
                losers_left.set()
            return []
        return [text]

    monkeypatch.setattr(lock, "_content", look_together)
    with ThreadPoolExecutor(3) as pool:
        winners = [text for won in pool.map(rival, ["One.", "Two.", "Three."]) for text in won]
    assert ["Another build is writing" in outcome for outcome in outcomes] == [True, True]
    assert texts(url) == winners


def test_a_live_build_keeps_its_lease(url, flags, quick_lease, monkeypatch):
    monkeypatch.setattr(lock, "_MISSED_BEATS", 1000)
    with (
        lock.locked(as_path(url) / ".storytok-build"),
        pytest.raises(StorytokError, match="Another build"),
    ):
        build(["One."], url, **flags)
    build(["Two."], url, **flags)
    assert texts(url) == ["Two."]


def test_a_stalled_build_that_lost_its_lease_does_not_publish(url, flags, monkeypatch):
    def stall_while_another_builds():
        yield "One."
        monkeypatch.setattr(lock, "_MISSED_BEATS", 0)
        build(["Two."], url, **flags)

    with pytest.raises(StorageError, match="Another build took over"):
        build(stall_while_another_builds(), url, **flags)
    assert texts(url) == ["Two."]


def test_shards_read_through_a_bounded_cache(uploaded, dataset, monkeypatch):
    monkeypatch.setenv("STORYTOK_CACHE_GB", "8e-6")
    shards, local = pickle.loads(pickle.dumps(Shards(uploaded))), Shards(dataset)
    assert sum(shard.tokens * 2 for shard in shards.entries) > 2 * 8000
    for number in range(len(local)):
        assert shards[number].tolist() == local[number].tolist()
        assert shards.origin(number) == local.origin(number)
        assert 0 < sum(path.stat().st_size for path in cached()) <= 8000
    monkeypatch.setenv("STORYTOK_CACHE_GB", "plenty")
    with pytest.raises(StorytokError, match="STORYTOK_CACHE_GB is 'plenty'"):
        lists(Shards(uploaded))


def test_a_machines_processes_download_each_file_once(uploaded, dataset, tmp_path, monkeypatch):
    download, log = DatasetFolder._download, tmp_path / "downloads"

    def logged(self, name, copy):
        with log.open("a") as file:
            print(name, file=file)
        download(self, name, copy)

    def read():
        together.wait(60)
        sys.exit(lists(shards) != lists(Shards(dataset)))

    monkeypatch.setattr(DatasetFolder, "_download", logged)
    shards, context = Shards(uploaded), multiprocessing.get_context("fork")
    together, ranks = context.Barrier(3), [context.Process(target=read) for _ in range(3)]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join()
    assert [rank.exitcode for rank in ranks] == [0, 0, 0]
    assert list(Counter(log.read_text().split()).values()) == [1] * 2 * len(shards.entries)


def test_a_damaged_copy_is_fetched_again(uploaded, dataset):
    lists(Shards(uploaded))
    for path in cached():
        path.write_bytes(bytes(path.stat().st_size))
    assert lists(Shards(uploaded)) == lists(Shards(dataset))


def test_damage_in_the_bucket_is_named_and_never_cached(cli, uploaded):
    path = as_path(f"{uploaded}/train/00000.bin")
    path.write_bytes(bytes(path.stat().st_size))
    with pytest.raises(StorytokError, match=r"train/00000\.bin does not match its hash"):
        Shards(uploaded).tokens(0)
    assert cached() == []
    assert f"{path} does not match its hash" in cli("verify", uploaded)[2]
    path.unlink()
    with pytest.raises(StorytokError, match=r"train/00000\.bin is missing"):
        Shards(uploaded)


def test_a_replacement_is_never_mixed_in(url, flags):
    build(["a", "b"], url, shard_tokens=1, **flags)
    shards = Shards(url)
    assert shards.tokenizer.decode(shards[0]) == "a"
    build(["c", "d"], url, shard_tokens=1, overwrite=True, **flags)
    with pytest.raises(StorytokError, match="replaced or removed while in use"):
        shards[1]


def test_the_loader_trains_on_every_token_once(data, url, flags, tmp_path, monkeypatch):
    build(data, tmp_path / "out", shard_tokens=1500, **flags)
    upload(tmp_path / "out", url)
    monkeypatch.setenv("STORYTOK_CACHE_GB", "15e-6")
    targets = Counter()
    for rank in range(2):
        loader = storytok.StoryLoader(
            url,
            batch_size=4,
            seq_len=128,
            control_dropout=0,
            rank=rank,
            world_size=2,
            num_workers=rank,
        )
        for batch in loader:
            targets.update(batch["labels"][batch["labels"] != -100].tolist())
    assert targets == Counter(id for ids in lists(Shards(tmp_path / "out")) for id in ids[1:])


@pytest.mark.parametrize("to", ["megatron", "hf", "jsonl"])
def test_exports_from_and_into_a_bucket(cli, uploaded, dataset, tmp_path, to):
    assert cli("export", uploaded, "--to", to, "-o", f"{uploaded}-out")[0] == 0
    assert cli("export", dataset, "--to", to, "-o", tmp_path / "out")[0] == 0
    assert files_in(f"{uploaded}-out") == files_in(tmp_path / "out")
    assert "Name a new or empty" in cli("export", dataset, "--to", to, "-o", uploaded)[2]


def test_a_failed_export_leaves_nothing(cli, uploaded):
    path = as_path(f"{uploaded}/val/00000.bin")
    path.write_bytes(bytes(path.stat().st_size))
    for to, out in [("nanogpt", "folder"), ("jsonl", "one.jsonl")]:
        assert "its hash" in cli("export", uploaded, "--to", to, "-o", f"{uploaded}-out/{out}")[2]
    assert files_in(f"{uploaded}-out") == {}


def test_a_large_file_goes_up_in_parts_or_not_at_all(url):
    path, data = as_path(f"{url}/large"), os.urandom(6 << 20)
    with pytest.raises(KeyboardInterrupt), path.open("wb", block_size=5 << 20) as file:
        file.write(data)
        raise KeyboardInterrupt
    assert not path.exists()
    with path.open("wb", block_size=5 << 20) as file:
        file.write(data)
        file.write(b"end")
    assert path.read_bytes() == data + b"end"


def test_the_parts_of_an_upload_have_one_size(url, monkeypatch):
    """Some stores refuse any others."""
    sizes, call = [], s3fs.S3File._call_s3

    def spy(file, method, *arguments, **keywords):
        if method == "upload_part":
            sizes.append(len(keywords["Body"]))
        return call(file, method, *arguments, **keywords)

    monkeypatch.setattr(s3fs.S3File, "_call_s3", spy)
    with as_path(f"{url}/large").open("wb", block_size=5 << 20) as file:
        for megabytes in (6, 3, 4):
            file.write(bytes(megabytes << 20))
    assert sizes == [5 << 20, 5 << 20, 3 << 20]


@pytest.mark.parametrize(
    "fault", ["wrong key", "wrong secret", "secret with a newline", "no server"]
)
def test_a_wrong_key_or_a_dead_server_is_one_clear_error(
    cli, data, dataset, url, tmp_path, client_setting, fault
):
    (port,) = s3_server.free_ports(1)
    settings, advice = {
        "wrong key": ({"AWS_ACCESS_KEY_ID": f"{KEY}2"}, "AWS_ACCESS_KEY_ID"),
        "wrong secret": ({"AWS_SECRET_ACCESS_KEY": f"{SECRET}2"}, "AWS_SECRET_ACCESS_KEY"),
        "secret with a newline": ({"AWS_SESSION_TOKEN": f"{SECRET}\nx"}, ""),
        "no server": ({"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}, "AWS_ENDPOINT_URL"),
    }[fault]
    client_setting(**settings, AWS_MAX_ATTEMPTS="1")
    for command in [
        ("build", data, "-o", url, "--no-tag"),
        ("build", url, "-o", tmp_path / "out", "--no-tag"),
        ("verify", url),
        ("export", dataset, "--to", "llmc", "-o", url),
    ]:
        status, out, err = cli(*command)
        assert (status, out, err.count("\n")) == (1, "", 1), err
        assert url in err and advice in err, err
        assert KEY not in err and SECRET not in err
    with pytest.raises(StorageError) as failure:
        Shards(url)
    assert SECRET not in "".join(traceback.format_exception(failure.value))


def test_a_mistyped_bucket_is_not_created(cli, data, url, client_setting):
    status, _, err = cli("build", data, "-o", "s3://stroies/out", "--no-tag")
    assert status == 1
    assert "s3://stroies/out" in err
    client_setting(AWS_ACCESS_KEY_ID="admin")
    as_path("s3://stroies/out").mkdir(parents=True, exist_ok=True)
    assert not as_path("s3://stroies").exists()


def test_keys_in_a_url_are_refused_and_not_repeated(cli, data, url):
    with_keys = url.replace("://", f"://{KEY}:{SECRET}@")
    for command in [
        ("build", data, "-o", with_keys),
        ("build", with_keys, "-o", url),
        ("verify", with_keys),
    ]:
        status, _, err = cli(*command)
        assert status == 1
        assert err.startswith(f"error: {url}: keys cannot go in the URL")


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("s3://KEY:se/cr+et@bucket/a", "s3://bucket/a"),
        ("https://user:p@ss@host:80/a@b?token=1", "https://host:80/a@b"),
        ("https://token@host/a", "https://host/a"),
        ("http://host:80/a@b", "http://host:80/a@b"),
        ("zip://a.txt::https://token@host/b.zip", "zip://a.txt::https://host/b.zip"),
        ("stories/me@home?.txt", "stories/me@home?.txt"),
    ],
)
def test_locations_are_shown_without_credentials(given, shown):
    assert redacted(given) == shown


def test_an_unknown_kind_of_url_is_explained(cli):
    assert "a URL that fsspec knows" in cli("verify", "s4://bucket/out")[2]
