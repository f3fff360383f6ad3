"""A real S3 server for the tests: SeaweedFS, on the loopback address alone, with made-up keys."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

HOST = "127.0.0.1"
KEY, SECRET = "STORYTOKTESTKEY", "made-up/secret+for-tests"
BUCKET = "stories"
_PORTS = [
    f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]
_START_SECONDS = 120
_ONE_VOLUME = {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}  # making more stalls a young server


def program():
    """`weed`, from the PATH or beside the interpreter."""
    return shutil.which("weed") or shutil.which("weed", path=Path(sys.executable).parent)


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in sockets]


def client_environment(port):
    """Settings that lead a client to this port and nowhere else."""
    return {
        "AWS_ENDPOINT_URL": f"http://{HOST}:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": HOST,
        "no_proxy": HOST,
    }


@contextmanager
def running(folder, set_variable):
    """Start the server with one bucket, and point clients at it through `set_variable`."""
    ports = dict(zip(_PORTS, free_ports(len(_PORTS)), strict=True))
    # The tests' user may not create buckets, which this server would do unasked for an admin.
    users = {"admin": ["Admin"], KEY: ["Read", "Write", "List"]}
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in users.items()
    ]
    (folder / "users.json").write_text(json.dumps({"identities": identities}))
    flags = ports | {
        "dir": folder,
        "ip": HOST,
        "ip.bind": HOST,
        "master.peers": "none",
        "master.telemetry": "false",
        "s3": "true",
        "s3.config": folder / "users.json",
        "s3.port.iceberg": 0,
    }
    command = [program(), "server", *(f"-{name}={value}" for name, value in flags.items())]
    with (folder / "log").open("wb") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, env=_ONE_VOLUME)
    try:
        for name, value in client_environment(ports["s3.port"]).items():
            set_variable(name, value)
        _make_bucket(ports["s3.port"], server, folder / "log")
        yield server
    finally:
        server.kill()
        server.wait()
        for port in ports.values():  # it leaves a socket file for some of its ports
            for path in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                path.unlink()


@contextmanager
def serving(folder):
    """Like `running`, in an environment that is cleared of other S3 settings and put back after."""
    import pytest
    import s3fs

    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_S3"))]:
            patch.delenv(name)
        s3fs.S3FileSystem.clear_instance_cache()
        with running(folder, patch.setenv) as server:
            yield server
    s3fs.S3FileSystem.clear_instance_cache()


def _make_bucket(port, server, log):
    import s3fs

    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionError), socket.create_connection((HOST, port)):
            admin = s3fs.S3FileSystem(key="admin", secret=SECRET)
            admin.call_s3("create_bucket", Bucket=BUCKET)
            admin.pipe_file(f"{BUCKET}/ready", b"ready")
            return
        time.sleep(0.05)
    raise RuntimeError(f"The S3 server did not start:\n{log.read_text()[-3000:]}")
