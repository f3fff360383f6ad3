"""Other people's tokenizers: files, folders, Hub names and tiktoken encodings."""
