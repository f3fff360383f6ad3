import shutil

import pytest
import xxhash

from storytok.shards.manifest import File, Manifest


@pytest.fixture
def copy(dataset, tmp_path):
    """The sample dataset, to damage or replace."""
    return shutil.copytree(dataset, tmp_path / "copy")


@pytest.fixture
def forge():
    """Rewrite a file and the manifest to match, as a faulty writer would have left them."""

    def rewrite(folder, name, data):
        (folder / name).write_bytes(data)
        manifest = Manifest.load(folder)
        manifest.files[name] = File(len(data), xxhash.xxh3_128_hexdigest(data))
        manifest.save(folder)

    return rewrite


@pytest.fixture
def flip():
    def flip_a_bit(path, at=None):
        data = bytearray(path.read_bytes())
        data[len(data) // 2 if at is None else at] ^= 1
        path.write_bytes(data)

    return flip_a_bit
