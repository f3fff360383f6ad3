"""A real cluster of two nodes and a real S3 server, on loopback."""

import os
import threading
import time
from functools import cache

import pytest
import ray
from ray.cluster_utils import Cluster

from storytok import StorytokError, build
from storytok.config import RunOptions
from storytok.paths import as_path
from storytok.pipeline.engines import executor_for
from tests import s3_server
from tests.ray_cluster import kept_to_this_machine

NODE = {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    """Its URL; None where SeaweedFS is not installed. Nodes inherit the client's settings."""
    if not s3_server.program():
        yield None
        return
    with s3_server.serving(tmp_path_factory.mktemp("s3")):
        yield f"s3://{s3_server.BUCKET}"


@pytest.fixture(scope="module")
def cluster(bucket):
    with kept_to_this_machine():
        quick = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}
        head = {**NODE, "include_dashboard": False, "_system_config": quick}
        nodes = Cluster(initialize_head=True, head_node_args=head)
        try:
            second = nodes.add_node(**NODE, num_gpus=1)  # Ray counts it, and asks for no device
            ray.init(nodes.address, log_to_driver=False)
            assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"] * 2
            yield nodes, second
        finally:
            ray.shutdown()
            nodes.shutdown()


def test_without_a_cluster_it_says_so_and_runs_here(
    data, tmp_path, plain, files_in, monkeypatch, caplog
):
    # Whatever else runs on this machine, Ray is to find nothing.
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr("ray._private.services.find_gcs_addresses", cache(lambda: set()))
    monkeypatch.setattr("ray._private.services.find_bootstrap_address", lambda *_: None)
    with kept_to_this_machine():
        build(data, tmp_path / "ray", engine="ray", **plain)
    assert not ray.is_initialized() and "no Ray cluster to join" in caplog.text
    build(data, tmp_path / "local", **plain)
    assert files_in(tmp_path / "ray") == files_in(tmp_path / "local")


def test_a_mistake_on_a_node_arrives_as_one_clear_error(cluster, tmp_path, plain):
    (tmp_path / "cut.jsonl.gz").write_bytes(b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\xab")
    with pytest.raises(StorytokError, match=r"cut\.jsonl\.gz") as failure:
        build(tmp_path / "cut.jsonl.gz", tmp_path / "out", engine="ray", **plain)
    assert "Traceback" not in str(failure.value)


def test_one_process_owns_the_gpu_and_the_driver_a_server(cluster):
    def owner(_):
        return os.getpid(), os.environ.get("CUDA_VISIBLE_DEVICES")

    with executor_for(RunOptions(engine="ray")) as executor:
        ((process, device),) = set(executor.map_in_one_process(owner, range(6), gpu=True))
        assert process != os.getpid() and device
        assert set(executor.map_in_one_process(owner, range(6), gpu=False)) == {owner(0)}


def test_ray_writes_the_local_bytes_from_and_into_a_bucket_though_a_node_dies(
    cluster, bucket, make_texts, tmp_path, write_jsonl, files_in
):
    nodes, second = cluster
    root, texts = as_path(bucket or tmp_path), make_texts(500, words=2000)
    records = [
        {"text": text, "lang": "en", "work": f"book {number % 7}", "part": number}
        for number, text in enumerate(texts + texts[:5])
    ]
    stories, out = root / "stories.jsonl", root / "ray"
    stories.write_bytes(write_jsonl(tmp_path / "source.jsonl", records).read_bytes())
    flags, work_at_death = {"vocab_size": 1000, "sample_bytes": 200_000}, []

    def kill_a_node_while_tagging():
        while not (out / "manifest.json").exists() and ray.is_initialized():
            if done := list(out.glob(".storytok-build/*.tags.done")):
                work_at_death.extend(done)
                nodes.remove_node(second, allow_graceful=False)
                return
            time.sleep(0.02)

    killer = threading.Thread(target=kill_a_node_while_tagging, daemon=True)
    killer.start()
    manifest = build(stories, out, engine="ray", **flags)
    killer.join()
    build(stories, tmp_path / "local", **flags)
    assert work_at_death and manifest.ledger.skipped == {"duplicate": 5}
    local = files_in(tmp_path / "local")
    assert {name: (out / name).read_bytes() for name in local} == local
