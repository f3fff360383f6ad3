# SimpleStories, with its labels as controls:
#   storytok build hf:SimpleStories/SimpleStories -o out -c configs/simplestories.yaml
vocab_size: 8192
default_lang: en
# `style` is read with no setting. This makes `theme` a kind of its own.
tag_field: [theme=theme]
# Fold some of the dataset's styles into storytok's. The others become new values.
tag_values:
  style:
    lyric: poetic
    playful: humorous
