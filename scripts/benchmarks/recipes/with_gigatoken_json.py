"""The fastest way to a byte-level BPE's ids on disk without storytok."""

import sys

import awkward
import gigatoken
import numpy as np

stories, tokenizer, out = sys.argv[1:]
encoder = gigatoken.Tokenizer(f"{tokenizer}/tokenizer.json")
ids = encoder.encode_files(gigatoken.JsonlFileSource([stories]))
awkward.to_numpy(awkward.flatten(ids)).astype(np.uint16).tofile(out)
