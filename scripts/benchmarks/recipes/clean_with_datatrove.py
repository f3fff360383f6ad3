"""datatrove with its ftfy formatter, Gopher repetition filter and tokenizer, on every core."""

import os
import sys
from pathlib import Path

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.filters import GopherRepetitionFilter
from datatrove.pipeline.formatters import FTFYFormatter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.tokens import DocumentTokenizer

if __name__ == "__main__":
    folder, tokenizer, out = map(Path, sys.argv[1:])
    steps = [
        JsonlReader(str(folder)),
        FTFYFormatter(),
        GopherRepetitionFilter(),
        DocumentTokenizer(
            str(out), str(tokenizer / "tokenizer.json"), eos_token="<EOS>", shuffle_documents=False
        ),
    ]
    LocalPipelineExecutor(steps, tasks=os.cpu_count(), logging_dir=str(out / "logs")).run()
