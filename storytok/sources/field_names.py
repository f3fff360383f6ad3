"""The usual names of a record's fields, as `control_name` spells them."""

from storytok.kinds import BRIEF_KINDS, INLINE_KINDS, KEYWORDS

TEXT_NAMES = frozenset(
    "text story content body story_text storytext full_text tale narrative passage document "
    "正文 内容 內容 故事 文本 本文 본문 texte texto текст histoire geschichte cuento".split()
)
# These hold the text only in a record that also has a request.
REPLY_NAMES = ("completion", "output", "response", "answer", "target")
REQUEST_NAMES = ("prompt", "instruction", "input", "question", "query")
TALK_NAMES = ("messages", "conversations", "conversation")
CHAPTER_LISTS = ("chapters", "episodes", "volumes")
LIST_NAMES = frozenset(
    "stories tales data records items rows examples entries documents docs results texts".split()
).union(CHAPTER_LISTS)
# A table or object with one of these may hold stories.
STORY_NAMES = TEXT_NAMES.union(REPLY_NAMES, TALK_NAMES)

# The brief's field for each name. Of two names for one field, the earlier is read.
BRIEF_NAMES = {
    name: field
    for field, names in {
        "title": "title story_title storytitle book_title 标题 標題 题目 題名 タイトル 제목 titre "
        "titel título titulo название заголовок",
        "prompt": "prompt instruction writing_prompt story_prompt 提示 提示词 指令",
        "summary": "summary synopsis story_summary plot_summary 摘要 简介 簡介 梗概 あらすじ "
        "줄거리 résumé resumen resumo zusammenfassung аннотация",
        KEYWORDS: "keywords key_words keyword 关键词 關鍵詞 キーワード 키워드 words tags",
    }.items()
    for name in names.split()
}
# Kinds on the whole story that a column gives, where it holds one of their values.
COLUMN_KINDS = {kind: BRIEF_KINDS[kind] for kind in ("mood", "ending", "chapter")}

SPLIT = "split"
# Holds those keys of `Story.meta` that would be taken for something else on a record's top level.
SHIELDED = "_meta"
CLAIMED_NAMES = TEXT_NAMES.union(
    ("id", "lang", "language", "work", "part", "tags", "cast", "brief"), INLINE_KINDS
)
