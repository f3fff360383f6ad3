"""The files of a tokenizer's folder."""

SETTINGS = "storytok.json"
MODEL = "tokenizer.model"
# As they were learned or loaded. JSON and CONFIG beside them have the controls too.
BASE, BASE_CONFIG = "base_tokenizer.json", "base_config.json"
JSON, CONFIG = "tokenizer.json", "tokenizer_config.json"
VOCAB, MERGES = "vocab.json", "merges.txt"
FILES = (MODEL, BASE, BASE_CONFIG, JSON, CONFIG, VOCAB, MERGES, SETTINGS)

# `save_pretrained` moves the chat template to this file, which then wins over the config's.
TEMPLATE = "chat_template.jinja"
# It also drops SETTINGS, but keeps a key of CONFIG that it does not know.
CONTROLS_KEY = "storytok_controls"
