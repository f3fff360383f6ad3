"""datatrove's tokenizing step, unshuffled; its encoder uses every core."""

import sys
from pathlib import Path

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.tokens import DocumentTokenizer

if __name__ == "__main__":
    stories, tokenizer, out = map(Path, sys.argv[1:])
    steps = [
        JsonlReader(str(stories.parent), glob_pattern=stories.name, recursive=False),
        DocumentTokenizer(
            str(out), str(tokenizer / "tokenizer.json"), eos_token="<EOS>", shuffle_documents=False
        ),
    ]
    LocalPipelineExecutor(steps, logging_dir=str(out / "logs")).run()
