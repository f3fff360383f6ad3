# A shelf of novels as text, Markdown, HTML or EPUB files:
#   storytok build shelf/ -o out -c configs/books.yaml
chapters: true
on_error: skip  # list a damaged file in skipped.jsonl, and go on
duplicates: near  # two editions of one book
normal_form: NFC
min_characters: 200
cleaning_by_language:
  zh: {min_characters: 80}
  ja: {min_characters: 100}
