# TinyStories, in any of its layouts, for a model of a few million parameters:
#   storytok build TinyStoriesV2-GPT4-train.txt TinyStoriesV2-GPT4-valid.txt -o out -c configs/tinystories.yaml
# The pair of files is recognised as the dataset's own train and validation splits.

# The stories use a few thousand words, and 50,000 embeddings would outweigh such a model.
vocab_size: 4096
default_lang: en  # naming the language of each short story would be most of an untagged build
# Shrink stray runs of spaces, and leave out fragments.
tidy_whitespace: true
min_characters: 50
