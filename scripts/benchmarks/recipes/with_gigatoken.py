"""The fastest way to ids on disk without storytok: no BOS, EOS, index, split or checks."""

import sys

import awkward
import gigatoken
import numpy as np

stories, tokenizer, out = sys.argv[1:]
encoder = gigatoken.Tokenizer.from_sentencepiece(f"{tokenizer}/tokenizer.model")
ids = encoder.encode_files(gigatoken.JsonlFileSource([stories]))
awkward.to_numpy(awkward.flatten(ids)).astype(np.uint16).tofile(f"{out}/ids.bin")
