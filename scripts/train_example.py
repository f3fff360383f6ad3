"""Train a small Llama on a storytok dataset, then let it write. Run it again to resume.

python scripts/train_example.py out -o model
torchrun --nproc-per-node 2 scripts/train_example.py out -o model
"""

import argparse
import os
from itertools import chain, islice, repeat
from pathlib import Path

import torch
import torch.distributed as dist
from transformers import LlamaConfig, LlamaForCausalLM

from storytok import Shards, StoryLoader, Tokenizer

DEFAULT_WORK = 1.5e12  # weights times tokens: under ten minutes on two cores


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal. In float32, since PyTorch's bfloat16 one crawls on most CPUs."""

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                x = weight.grad.lerp(momentum.lerp_(weight.grad, 0.1), 0.9)
                tallness = weight.shape[0] / weight.shape[1]
                x = (x.T if tallness > 1 else x) / (x.norm() + 1e-7)
                for _ in range(5):  # Newton-Schulz steps, which bring the singular values near 1
                    gram = x @ x.T
                    x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
                weight.mul_(1 - 0.05 * group["lr"])
                weight.sub_(x.T * tallness**0.5 if tallness > 1 else x, alpha=group["lr"])


def make_model(tok: Tokenizer, args: argparse.Namespace) -> LlamaForCausalLM:
    config = LlamaConfig(
        vocab_size=tok.vocab_size,
        hidden_size=32 * args.heads,
        intermediate_size=256 * args.heads // 3,
        num_attention_heads=args.heads,
        num_hidden_layers=args.layers,
        max_position_embeddings=args.seq_len,
        bos_token_id=tok.bos_id,
        eos_token_id=tok.eos_id,
        pad_token_id=tok.pad_id,
    )
    model = LlamaForCausalLM(config)
    torch.nn.init.normal_(model.model.embed_tokens.weight)  # as large as what the layers add
    return model


def make_optimizers(model: LlamaForCausalLM) -> list[torch.optim.Optimizer]:
    matrices = [weight for weight in model.model.layers.parameters() if weight.ndim == 2]
    norms = [weight for weight in model.parameters() if weight.ndim == 1]
    groups = [
        {"params": [model.model.embed_tokens.weight], "lr": 0.1},
        {"params": [model.lm_head.weight, *norms], "lr": 0.004},
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
    return [adam, Muon(matrices, {"lr": 0.015})]


@torch.no_grad()
def validation_loss(model: LlamaForCausalLM, loader: StoryLoader, batches: int = 20) -> float:
    totals = torch.zeros(2, device=model.device)
    loader.set_epoch(0)  # the same rows every time
    for batch in islice(loader, batches):
        totals[0] += model(**batch.to(model.device)).loss * batch.num_targets
        totals[1] += batch.num_targets
    if dist.is_initialized():
        dist.all_reduce(totals)
    return float(totals[0] / totals[1])


def train(args: argparse.Namespace) -> tuple[LlamaForCausalLM, Tokenizer]:
    torch.manual_seed(args.seed)
    torch.set_flush_denormal(True)  # tiny gradients slow a CPU down
    device = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu"
    rank, ranks = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
    shape = {"batch_size": args.batch_size, "seq_len": args.seq_len, "seed": args.seed}
    loader = StoryLoader(args.dataset, control_dropout=args.control_dropout, **shape)
    has_val = len(Shards(args.dataset, "val")) > 0  # a handful of stories may leave none
    held_out = StoryLoader(args.dataset, "val", shuffle=True, **shape) if has_val else None
    model = make_model(loader.tokenizer, args).to(device)
    work = model.num_parameters(exclude_embeddings=True) * ranks * args.batch_size * args.seq_len
    steps = args.steps or max(1, round(DEFAULT_WORK / work))

    def warm_up_then_decay(step: int) -> float:
        return min((step + 1) / (0.02 * steps), 1, (steps - step) / (0.7 * steps))

    optimizers = make_optimizers(model)
    schedules = [torch.optim.lr_scheduler.LambdaLR(one, warm_up_then_decay) for one in optimizers]
    parts, checkpoint = [loader, model, *schedules, *optimizers], args.out / "checkpoint.pt"
    if checkpoint.exists():
        for part, state in zip(parts, torch.load(checkpoint, map_location="cpu"), strict=True):
            part.load_state_dict(state)
    synced = torch.nn.parallel.DistributedDataParallel(model) if ranks > 1 else model

    batches = chain.from_iterable(repeat(loader))  # epoch after epoch
    for step in range(schedules[0].last_epoch + 1, steps + 1):
        loss = synced(**next(batches).to(device)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if step % args.save_every == 0 or step == steps:
            val = f"  val {validation_loss(model, held_out):.3f}" if held_out else ""
            if rank == 0:
                print(f"step {step}/{steps}  train {loss.item():.3f}{val}", flush=True)
                args.out.mkdir(parents=True, exist_ok=True)
                torch.save([part.state_dict() for part in parts], args.out / "unfinished.pt")
                (args.out / "unfinished.pt").replace(checkpoint)
    if rank == 0:
        model.save_pretrained(args.out)
        loader.tokenizer.save(args.out)
    return model.eval(), loader.tokenizer


def arguments(argv: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset", help="a folder from `storytok build`")
    parser.add_argument("-o", "--out", type=Path, default=Path("model"))
    parser.add_argument("--steps", type=int, help="default: under ten minutes on two cores")
    parser.add_argument("--batch-size", type=int, default=16, help="rows for each rank")
    parser.add_argument("--seq-len", type=int, default=128)
    parser.add_argument("--heads", type=int, default=3, help="each adds 32 to the model's width")
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--control-dropout", type=float, default=0.1)
    parser.add_argument("--save-every", type=int, default=250, help="steps between checkpoints")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--prompt", action="append", help="text to go on from, with <controls>")
    return parser.parse_args(argv)


def main(args: argparse.Namespace) -> None:
    if dist.is_torchelastic_launched():
        if torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        dist.init_process_group()
    model, tok = train(args)
    if os.environ.get("RANK", "0") == "0":
        for text in args.prompt or ["<happy>Once", "<sad>Once"]:
            prompt = torch.tensor([tok.prompt(text, markup=True)], device=model.device)
            room = max(1, args.seq_len - prompt.shape[1])
            story = model.generate(prompt, max_new_tokens=room, do_sample=True, temperature=0.8)
            print(f"\n{tok.decode(story[0].tolist(), markup=True)}")
    if dist.is_initialized():
        dist.destroy_process_group()


if __name__ == "__main__":
    main(arguments())
