"""Teach a stock GPT-2 storytok's controls, then give it a tagged prompt.

storytok build stories/ -o gpt2-stories --tokenizer openai-community/gpt2
python scripts/finetune_gpt2.py gpt2-stories -o gpt2-storyteller
"""

import argparse
from itertools import chain, repeat
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, PreTrainedModel, get_linear_schedule_with_warmup

from storytok import StoryLoader, Tokenizer


def grown_model(name: str, tok: Tokenizer) -> PreTrainedModel:
    """Return the model with an embedding for each appended special and control."""
    stock = Tokenizer.load(name)
    if stock.piece_bytes != tok.piece_bytes[: stock.vocab_size]:
        raise SystemExit(f"The dataset has another vocabulary. Build it with --tokenizer {name}.")
    model = AutoModelForCausalLM.from_pretrained(name)
    if tok.vocab_size > model.get_input_embeddings().num_embeddings:
        model.resize_token_embeddings(tok.vocab_size, mean_resizing=False)
    with torch.no_grad():
        for layer in {model.get_input_embeddings(), model.get_output_embeddings()}:
            # At the mean of the old rows, new ids start out unlikely and disturb the model least.
            layer.weight[stock.vocab_size :] = layer.weight[: stock.vocab_size].mean(0)
        # What the model knows as a text's start now has ids of its own.
        rows = model.get_input_embeddings().weight
        rows[[tok.bos_id, tok.cont_id]] = rows[stock.bos_id].clone()
    for config in (model.config, model.generation_config):
        config.bos_token_id, config.eos_token_id = tok.bos_id, tok.eos_id
        config.pad_token_id = tok.pad_id
    return model


def fine_tune(model: PreTrainedModel, loader: StoryLoader, steps: int, rate: float) -> list[float]:
    optimizer = torch.optim.AdamW(model.parameters(), lr=rate, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 20, steps)
    batches, losses = chain.from_iterable(repeat(loader)), []  # epoch after epoch
    model.train()
    for step in range(1, steps + 1):
        loss = model(**next(batches).to(model.device)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if step % 10 == 0 or step == steps:
            print(f"step {step}/{steps}  loss {losses[-1]:.3f}", flush=True)
    model.eval()
    return losses


def write(model: PreTrainedModel, tok: Tokenizer, prompt: str, tokens: int) -> str:
    ids = torch.tensor([tok.prompt(prompt, markup=True)], device=model.device)
    never = sorted({tok.pad_id, tok.bos_id, tok.cont_id} - {tok.eos_id})  # they are not targets
    story = model.generate(
        ids,
        attention_mask=torch.ones_like(ids),
        max_new_tokens=tokens,
        do_sample=True,
        temperature=0.8,
        suppress_tokens=[*never, *range(tok.vocab_size, model.config.vocab_size)] or None,
    )
    return tok.decode(story[0], markup=True)


def main(argv: list[str] | None = None) -> list[float]:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset", help="built with the model's tokenizer")
    parser.add_argument("-o", "--out", type=Path, default=Path("gpt2-storyteller"))
    parser.add_argument("--model", default="openai-community/gpt2", help="a Hub name or folder")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--seq-len", type=int, default=256)
    parser.add_argument("--learning-rate", type=float, default=1e-4)
    parser.add_argument("--prompt", default="<sad>Once upon a time", help="text with <controls>")
    parser.add_argument("--new-tokens", type=int, default=100)
    args = parser.parse_args(argv)

    torch.manual_seed(0)
    loader = StoryLoader(args.dataset, batch_size=args.batch_size, seq_len=args.seq_len)
    tok = loader.tokenizer
    model = grown_model(args.model, tok).to("cuda" if torch.cuda.is_available() else "cpu")
    losses = fine_tune(model, loader, args.steps, args.learning_rate)
    model.save_pretrained(args.out)
    tok.save(args.out)
    print(write(model, tok, args.prompt, args.new_tokens))
    return losses


if __name__ == "__main__":
    main()
