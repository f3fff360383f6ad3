# A kind of your own, tagged by a sentence encoder from a few words on each value.
#   storytok tag data/en.jsonl -c configs/own-tags.yaml       tag with the teacher itself
#   storytok learn data/en.jsonl -c configs/own-tags.yaml     distil it into setting.tagger
# Needs the "transformers" extra.
teachers:
  - kind: setting
    scope: story
    model: sentence-transformers/all-MiniLM-L6-v2
    values:
      water: a story of rivers, boats and the sea
      country: a story of farms, forests and animals
      town: a story of streets, shops and offices
