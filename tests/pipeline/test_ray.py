"""A real cluster of two nodes, on loopback."""

import threading
import time

import pytest
import ray
from ray.cluster_utils import Cluster

from storytok import StorytokError, build
from tests.ray_cluster import kept_to_this_machine

NODE = {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}


@pytest.fixture(scope="module")
def cluster():
    with kept_to_this_machine():
        quick = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}
        head = {**NODE, "include_dashboard": False, "_system_config": quick}
        nodes = Cluster(initialize_head=True, head_node_args=head)
        try:
            second = nodes.add_node(**NODE)
            ray.init(nodes.address, log_to_driver=False)
            assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"] * 2
            yield nodes, second
        finally:
            ray.shutdown()
            nodes.shutdown()


def test_without_a_cluster_one_is_started_and_stopped(data, tmp_path, plain, files_in, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr(
        ray._private.utils, "read_ray_address", lambda *_: None
    )  # as after `ray stop`
    build(data, tmp_path / "ray", engine="ray", workers=1, **plain)
    assert not ray.is_initialized()
    build(data, tmp_path / "local", **plain)
    assert files_in(tmp_path / "ray") == files_in(tmp_path / "local")


def test_a_mistake_on_a_node_arrives_as_one_clear_error(cluster, tmp_path, plain):
    (tmp_path / "cut.jsonl.gz").write_bytes(b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\xab")
    with pytest.raises(StorytokError, match=r"cut\.jsonl\.gz") as failure:
        build(tmp_path / "cut.jsonl.gz", tmp_path / "out", engine="ray", **plain)
    assert "Traceback" not in str(failure.value)


def test_ray_writes_the_local_bytes_though_a_node_dies(
    cluster, data, large_file, tmp_path, files_in
):
    nodes, second = cluster
    inputs, flags = [data, large_file], {"vocab_size": 1000, "sample_bytes": 200_000}
    work, parts_at_death = tmp_path / "ray" / ".storytok-build", []

    def kill_a_node_while_encoding():
        while not (tmp_path / "ray" / "manifest.json").exists() and ray.is_initialized():
            if parts := list(work.glob("*.receipt")):
                parts_at_death.extend(parts)
                nodes.remove_node(second, allow_graceful=False)
                return
            time.sleep(0.005)

    killer = threading.Thread(target=kill_a_node_while_encoding, daemon=True)
    killer.start()
    manifest = build(inputs, tmp_path / "ray", engine="ray", **flags)
    killer.join()
    build(inputs, tmp_path / "local", **flags)
    assert parts_at_death and manifest.ledger.skipped == {"duplicate": 5}
    assert files_in(tmp_path / "ray") == files_in(tmp_path / "local")
