"""A real `llama-server` on loopback, and Llama models in the file format that it reads."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from re import search

import pytest
from sentencepiece import SentencePieceProcessor

needs_llama_server = pytest.mark.skipif(
    not shutil.which("llama-server"), reason="llama.cpp is not installed"
)


def write_gguf(path, model, tokenizer):
    """Convert a transformers Llama model, as llama.cpp's convert_hf_to_gguf.py does.

    `tokenizer` is a byte-level BPE one of transformers, or a folder with a tokenizer.model.
    """
    import gguf

    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    (_add_pieces if isinstance(tokenizer, Path) else _add_merges)(writer, tokenizer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads}
    for name, tensor in model.state_dict().items():
        weights = tensor.float().numpy()
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not halves
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2)
        writer.add_tensor(names.get_name(name, [".weight"]), weights.reshape(tensor.shape))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_merges(writer, tokenizer):
    import gguf

    pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    kinds, added = gguf.TokenType, tokenizer.added_tokens_decoder
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(pieces)
    writer.add_token_types(
        [kinds.CONTROL if n in added else kinds.NORMAL for n in range(len(pieces))]
    )
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_chat_template(tokenizer.chat_template)


def _add_pieces(writer, folder):
    import gguf

    model = SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
    ids, kinds = range(model.vocab_size()), gguf.TokenType
    tests = {
        kinds.UNKNOWN: model.is_unknown,
        kinds.CONTROL: model.is_control,
        kinds.BYTE: model.is_byte,
    }
    settings = json.loads((folder / "tokenizer_config.json").read_text("utf-8"))
    writer.add_tokenizer_model("llama")
    writer.add_token_list([model.id_to_piece(id) for id in ids])
    writer.add_token_scores([model.get_score(id) for id in ids])
    writer.add_token_types(
        [next((kind for kind in tests if tests[kind](id)), kinds.NORMAL) for id in ids]
    )
    if "add_prefix_space" in settings:
        writer.add_add_space_prefix(settings["add_prefix_space"])
    gguf.SpecialVocab(folder, n_vocab=len(ids)).add_to_gguf(writer)


@contextmanager
def llama_server(gguf_file, *flags):
    """Yield the server's address, on a port of the system's choice."""
    log = gguf_file.with_suffix(".log")
    command = ["llama-server", "-m", gguf_file, "--host", "127.0.0.1", "--port", "0", "-t", "1"]
    with (
        log.open("w") as out,
        subprocess.Popen([*command, *flags], stdout=out, stderr=out) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while not (
                ready := search(r"listening on (http://\S+)", log.read_text(errors="replace"))
            ):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield ready[1]
        finally:
            server.kill()
