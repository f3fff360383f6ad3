"""Run by torchrun: each rank writes down the batches it got, plainly, through Accelerate and
in Lightning."""

import json
import sys
from itertools import islice
from pathlib import Path

import lightning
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

peeked = make_loader()
if accelerator.is_main_process:
    next(iter(peeked))
seen["peeked"] = labels(peeked)


def rates(loader):
    """The learning rate at each step, with a schedule that is made before `prepare`."""
    optimizer, steps, found = torch.optim.SGD([torch.zeros(1)], lr=1), len(loader), []
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: max(0, 1 - step / steps))
    optimizer, loader, schedule = Accelerator(cpu=True).prepare(optimizer, loader, schedule)
    for _ in loader:
        found.append(schedule.get_last_lr()[0])
        optimizer.step()
        schedule.step()
    assert len(found) == len(loader)
    return found


seen["rates"] = rates(make_loader())
seen["plain rates"] = rates(torch.utils.data.DataLoader(range(len(early.dataset)), batch_size=5))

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


class Recorder(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer, self.seen = torch.nn.Linear(64, 1), []

    def train_dataloader(self):
        return make_loader()

    def training_step(self, batch):
        self.seen += labels([batch])
        return self.layer(batch["input_ids"].float()).sum()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0)


def fit(epochs, checkpoint=None):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    saver = lightning.pytorch.callbacks.ModelCheckpoint(out / "lightning", "{epoch}", save_top_k=-1)
    trainer = lightning.Trainer(
        accelerator="cpu", devices=2, strategy="ddp", max_epochs=epochs, callbacks=saver, **quiet
    )
    trainer.fit(recorder := Recorder(), ckpt_path=checkpoint)
    return recorder.seen


seen["lightning"] = fit(2)
seen["lightning resumed"] = fit(3, out / "lightning" / "epoch=0.ckpt")
(out / f"{accelerator.process_index}.json").write_text(json.dumps(seen))
accelerator.end_training()
