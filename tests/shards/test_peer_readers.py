"""Exports as the other tools' own code reads them."""

from itertools import chain

import pytest

from storytok import Shards

# The tools warn at import of the GPU libraries that they would like to have.
pytestmark = pytest.mark.filterwarnings("ignore")


def test_megatron_reads_each_story_as_a_document(cli, dataset, tmp_path):
    from megatron.core.datasets.indexed_dataset import IndexedDataset

    assert cli("export", dataset, "--to", "megatron", "-o", tmp_path)[0] == 0
    data = IndexedDataset(f"{tmp_path}/train")
    assert [story.tolist() for story in data[:]] == [ids.tolist() for ids in Shards(dataset)]
    assert data.document_indices.tolist() == list(range(len(data) + 1))


def test_datatrove_reads_the_ids_and_where_stories_start(cli, dataset, tmp_path):
    from datatrove.utils.dataset import DatatroveFolderDataset

    assert cli("export", dataset, "--to", "datatrove", "-o", tmp_path)[0] == 0
    folder, shards = f"{tmp_path}/train", Shards(dataset)
    data = DatatroveFolderDataset(folder, 63, filename_pattern="*.ds", return_positions=True)
    rows = [data[number] for number in range(len(data))]
    # It leaves out the end of each file that is short of a row.
    whole = [shards.tokens(n)[: shard.tokens // 64 * 64] for n, shard in enumerate(shards.entries)]
    assert [id for row in rows for id in row["input_ids"].tolist()] == list(chain(*whole))
    for row in rows:
        starts = row["input_ids"][1:] == shards.tokenizer.bos_id
        assert (row["positions"][1:] == 0).tolist() == starts.tolist()
