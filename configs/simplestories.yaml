# SimpleStories, with its labels as controls:
#   storytok build hf:SimpleStories/SimpleStories -o out -c configs/simplestories.yaml
vocab_size: 8192
default_lang: en
# With no setting, `style` is a tag and `topic` and `theme` are keywords. This makes `theme` a kind.
tag_field: [theme=theme]
# Fold some of the dataset's styles into storytok's. The others become new values.
tag_values:
  style:
    lyric: poetic
    playful: humorous
