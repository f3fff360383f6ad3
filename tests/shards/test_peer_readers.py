"""Exports as the other tools' own code reads them. These run when `.venv-peers` has the tools."""

import json
import subprocess
from itertools import chain
from pathlib import Path

import pytest

from storytok import Shards

pytestmark = pytest.mark.peers
PEERS = Path(__file__).parents[2] / ".venv-peers"

MEGATRON = """
from megatron.core.datasets.indexed_dataset import IndexedDataset
data = IndexedDataset(f"{out}/train")
result = [[story.tolist() for story in data[:]], data.document_indices.tolist()]
"""
DATATROVE = """
from datatrove.utils.dataset import DatatroveFolderDataset
data = DatatroveFolderDataset(f"{out}/train", 63, filename_pattern="*.ds", return_positions=True)
result = [[data[n][key].tolist() for n in range(len(data))] for key in ("input_ids", "positions")]
"""


@pytest.fixture
def read_with(cli, dataset, tmp_path):
    def read(tool, code):
        if not any(PEERS.glob(f"lib/*/site-packages/{tool}")):
            pytest.skip(f"{PEERS.name} has no {tool}")
        assert cli("export", dataset, "--to", tool, "-o", tmp_path)[0] == 0
        program = f"import json\nout = {str(tmp_path)!r}\n{code}\nprint(json.dumps(result))"
        done = subprocess.run([PEERS / "bin/python", "-c", program], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return read


def test_megatron_reads_each_story_as_a_document(read_with, dataset):
    stories, documents = read_with("megatron", MEGATRON)
    assert stories == [ids.tolist() for ids in Shards(dataset)]
    assert documents == list(range(len(stories) + 1))


def test_datatrove_reads_the_ids_and_where_stories_start(read_with, dataset):
    rows, positions = read_with("datatrove", DATATROVE)
    shards = Shards(dataset)
    # It leaves out the end of each file that is short of a row.
    whole = [shards.tokens(n)[: shard.tokens // 64 * 64] for n, shard in enumerate(shards.entries)]
    assert list(chain(*rows)) == list(chain(*whole))
    for row, places in zip(rows, positions, strict=True):
        assert [place == 0 for place in places[1:]] == [
            id == shards.tokenizer.bos_id for id in row[1:]
        ]
