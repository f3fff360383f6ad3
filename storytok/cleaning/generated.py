"""What a language model writes around a story, or in place of one."""

import re
from collections import Counter
from collections.abc import Iterator

from storytok.cleaning.findings import PREAMBLE, SIGN_OFF

_STORY = (
    r"(?:stor(?:y|ies)|tale|fable|poem|chapter|scene|narrative|draft|version|piece|continuation"
    r"|故事|小说|小說|童话|寓言|物語|お話|이야기|geschichte|märchen|historia|cuento|relato|histoire"
    r"|conte|récit|história|conto|storia|racconto|истори|рассказ|сказк)"
)
_ASSENT = (
    r"(?:(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright|no problem|gladly|gerne?"
    r"|natürlich|klar|claro(?: que s[íi]m?)?|por supuesto|bien sûr|certo|certamente|com certeza"
    r"|конечно|хорошо)\s?[,.!:—]|(?:好的|当然|當然|没问题|沒問題|もちろん|はい|かしこまりました"
    r"|물론|네)"
    r"|i(?:['’]d| would|['’]m| am) (?:be )?(?:happy|glad|delighted|love) to|what an? \w+ (?:idea"
    r"|prompt))"
)
_OFFER = (
    r"(?:here(?:['’]s| is| are| you go)|below is|the following is|i(?:['’]ve| have) (?:written"
    r"|crafted)"
    r"|(?:i['’]ll|let me|i can|happy to|glad to) (?:write|craft|create)|以下是|下面是|这是|這是"
    r"|为[你您]|為[你您]"
    r"|以下[はに]|こちら|다음은|hier ist|hier kommt|aquí (?:tienes|está|va|te)|voici|aqui está"
    r"|ecco|вот)"
)
_FOR_YOU = r"(?:for you|you (?:asked|requested)|as requested|your (?:prompt|request)|the words)"
_LINE = r"[^\n\"“「]{0,200}?"
# From assent to offer a model goes straight, or by way of the task: not "Sure, I killed him."
_BETWEEN = rf"(?:\W*|{_LINE}(?:{_STORY}|help|happy|glad|love|fun|idea|prompt|request){_LINE})"
_PREAMBLE = (
    rf"(?i)(?:<think>(?s:.*?)</think>"
    # An offer up to its colon, or a whole line of one that assents or speaks of the request.
    rf"|[¡*]*(?:{_ASSENT}{_BETWEEN})?{_OFFER}{_LINE}{_STORY}[^\n:：]{{0,300}}[:：]\**(?= *\n)"
    rf"|[¡*]*{_ASSENT}{_BETWEEN}{_OFFER}{_LINE}{_STORY}(?:[^\n:：.]{{0,200}}[:：]"
    rf"|[^\n]{{0,200}}(?=\n))"
    rf"|{_OFFER}{_LINE}{_STORY}[^\n]{{0,100}}{_FOR_YOU}[^\n]{{0,150}}(?=\n)"
    rf"|{_ASSENT}[^\n]{{0,30}}here (?:you go|it is)\W?(?=\n))"
    r"\s*(?:[-*_]{3,}\s*\n)?"
)
_SIGN_OFF = (
    rf"(?i)[(*_¡ ]*(?:(?:i )?hope (?:you|this|that)\b{_LINE}(?:{_STORY}|let me know"
    rf"|you were looking|helps)"
    r"|(?:please |just )?let me know (?:if|what|how|whether)\b"
    rf"{_LINE}(?:{_STORY}|you['’]d like|you would like|you want|you think|change|adjust)"
    rf"|(?:would you like|do you want|shall i|want) (?:me to |another |a )?{_LINE}"
    rf"(?:{_STORY}|continue|expand|adjust|revise|sequel|longer|shorter){_LINE}\?"
    rf"|(?:feel free to|if you['’]d like,? i can){_LINE}(?:{_STORY}|ask|adjust|expand|continue)"
    r"|word count\W+\d|\d+ words\W*$"
    rf"|希望{_LINE}(?:[你您]{_LINE}{_STORY}|{_STORY}{_LINE}[你您])|如果[你您]{_LINE}(?:告诉我"
    rf"|告訴我|我可以)"
    rf"|(?:ich hoffe|espero que|j['’]espère que|spero che|надеюсь)"
    rf"{_LINE}(?:{_STORY}|te guste|gefällt)"
    r"|いかがでしたか)"
)
# One of these is in every match of the patterns above, which are slow to compile and to try.
_OPENS_LIKE_CHAT = re.compile(
    r"(?i)[¡*<]?(?:sure|cert|of c|abso|ok|alri|no p|glad|gern|natü|klar|clar|por s|bien s|com c"
    r"|коне|хоро"
    r"|i['’ ]|what a|here|below|the foll|let me|hier|aqu|voici|ecco|вот|think|as an? |sorry|unfort"
    r"|lo s|je s"
    r"|es tut|изви|к сож|descul|[好当當没沒以下这這为為もはかこ물네다抱对對很作我申])"
)
_CLOSES_LIKE_CHAT = re.compile(
    r"(?i)[(*_¡ ]*(?:i hope|hope|please|just let|let me|would you|do you|shall i|want|feel f|if you"
    r"|word c|\d"
    r"|希望|如果|ich h|espero|j['’]es|spero|надею|いかが)"
)
_APOLOGY = r"(?:(?:i['’]m|i am) (?:\w+ )?(?:sorry|afraid)|i apologi[sz]e|sorry|unfortunately)"
_CANNOT = (
    r"\W*(?:but )?i(?: can(?:['’]t|not| not)| won['’]t| will not| must decline"
    r"|(?:['’]m| am) (?:not able|unable|not comfortable))"
)
_WRITE = r"(?:write|writing|create|generate|provide|produce|continue)"
_REFUSAL = (
    rf"(?i){_APOLOGY}?{_CANNOT}{_LINE}(?:request|content|assist|comply|guidelines|help with th"
    rf"|{_STORY} (?:that|involving|depicting|with)|something else|instead)"
    rf"|{_APOLOGY}{_CANNOT} {_WRITE} (?:that|this|such|an? {_LINE}{_STORY}|{_STORY})"
    rf"|as an? (?:ai|large language|language model)[\w ]*,(?:{_CANNOT}| i do(?:n['’]t| not) have)"
    rf"|(?:很|非常)?(?:抱歉|对不起|對不起|作为一?个?(?:ai|人工智能))?\W*我?{_LINE}(?:无法|無法"
    rf"|不能){_LINE}(?:请求|請求|内容|內容|创作|創作|生成)"
    rf"|申し訳{_LINE}(?:リクエスト|ご要望|内容|作成){_LINE}ません"
    rf"|(?:lo siento|je suis désolée?|es tut mir leid|извините|к сожалению|desculpe){_LINE}"
    rf"(?:no puedo|ne peux pas|kann|не могу|não posso){_LINE}"
    r"(?:solicitud|contenido|demande|contenu|anfrage|inhalt|запрос|контент|pedido|conteúdo"
    r"|ayudar\w* con)"
)
_LONGEST_REFUSAL, _LONGEST_SIGN_OFF = 1200, 500

_PROBE, _FEWEST_TURNS = 24, 4
_LOOP_WINDOW = 3000  # characters on each side of a probe
_SHORTEST_LOOP, _SURE_LOOP, _LOOP_SHARE = 100, 1000, 0.3


def chatter(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and name of a preamble and of a sign-off."""
    start = 0
    while _OPENS_LIKE_CHAT.match(text, start) and (
        match := re.compile(_PREAMBLE).match(text, start)
    ):
        yield start, match.end(), PREAMBLE
        start = match.end()
    end = len(text)
    while (line := text.rfind("\n", max(start, end - _LONGEST_SIGN_OFF), end) + 1) and (
        _CLOSES_LIKE_CHAT.match(text, line, end) and re.compile(_SIGN_OFF).match(text, line, end)
    ):
        end = len(re.sub(r"\n[-*_ ]{3,}\Z", "", text[:line].rstrip()).rstrip())
    if start < end < len(text):
        yield end, len(text), SIGN_OFF


def is_refusal(text: str) -> bool:
    is_likely = len(text) <= _LONGEST_REFUSAL and _OPENS_LIKE_CHAT.match(text)
    return bool(is_likely and re.match(_REFUSAL, text))


def loops(text: str) -> bool:
    """Whether a long run of the text says nothing new; a refrain has new lines between turns."""
    for place in (len(text) - 2 * _PROBE, len(text) // 2):
        start, probe = max(0, place - _LOOP_WINDOW), text[place : place + _PROBE]
        if place > 0 and text.count(probe, start, place + _LOOP_WINDOW) >= _FEWEST_TURNS:
            enough = min(_SURE_LOOP, max(_SHORTEST_LOOP, _LOOP_SHARE * len(text)))
            if _longest_repetition(text[start : place + _LOOP_WINDOW]) >= enough:
                return True
    return False


def _longest_repetition(text: str) -> int:
    seen: Counter[str] = Counter()
    longest = run = 0
    for start in range(len(text) - _PROBE):
        shingle = text[start : start + _PROBE]
        seen[shingle] += 1
        run = run + text[start].isalnum() if seen[shingle] >= _FEWEST_TURNS - 1 else 0
        longest = max(longest, run)
    return longest
