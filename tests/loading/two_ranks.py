"""Run by torchrun: each rank writes down the batches it got, plainly and through Accelerate."""

import json
import sys
from itertools import islice
from pathlib import Path

import psutil
import torch
from accelerate import Accelerator

from storytok import StoryLoader

LOOPBACK = {"127.0.0.1", "::ffff:127.0.0.1"}
folder, out = sys.argv[1], Path(sys.argv[2])


def labels(batches):
    return [batch["labels"].tolist() for batch in batches]


def make_loader():
    return StoryLoader(folder, seq_len=64, batch_size=5, control_dropout=0)


early = make_loader()  # before the process group is up
accelerator = Accelerator(cpu=True)
assert torch.distributed.get_backend() == "gloo"
for process in (psutil.Process(), psutil.Process().parent()):
    assert {connection.laddr.ip for connection in process.net_connections()} <= LOOPBACK
seen = {"early": labels(early), "plain": labels(make_loader())}

model, loader = accelerator.prepare(torch.nn.Linear(64, 1), make_loader())
running = iter(loader)
seen["prepared"] = labels(islice(running, 3))
accelerator.save_state(out / "checkpoint")
accelerator.wait_for_everyone()
for batch in running:  # a rank with fewer batches would leave the other waiting here
    accelerator.backward(model(batch["input_ids"].float()).sum())
    seen["prepared"] += labels([batch])
accelerator.load_state(out / "checkpoint")
seen["resumed"] = labels(loader)
(out / f"{accelerator.process_index}.json").write_text(json.dumps(seen))
accelerator.end_training()
