"""The files with which `AutoTokenizer` loads a saved folder, without storytok."""
