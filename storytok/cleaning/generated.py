"""What a language model writes around a story, or in place of one."""

import re
from collections import Counter
from collections.abc import Iterator

from storytok.cleaning.findings import PREAMBLE, SIGN_OFF

_LINE = r"[^\n\"“「]{0,200}?"
_STORY = (
    r"(?:stor(?:y|ies)|tale|fable|poem|chapter|scene|narrative|draft|version|piece|continuation"
    r"|故事|小说|小說|童话|寓言|续写|第\w+章|物語|お話|小説|童話|이야기|동화|소설|geschichte|märchen"
    r"|historia|cuento|relato|histoire|conte|récit|história|conto|storia|racconto|истори|рассказ"
    r"|сказк)"
)
# Openings that answer a request, and could not open a story.
_ANSWER = (
    r"(?:(?:what an? |great |thanks? (?:you )?for )[\w ]{0,20}(?:idea|prompt)|as requested"
    r"|based on your|i(?:['’]d| would|['’]m| am) (?:be )?(?:happy|glad|delighted|love) to(?= help"
    r"| write| craft| create)|(?:根据|根據|按照)[你您]的)"
)
_ASSENT = (
    r"(?:(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright|no problem|gladly|gerne?"
    r"|got it|understood|natürlich|klar|claro(?: que s[íi]m?)?|por supuesto|bien sûr|avec plaisir"
    r"|certo|certamente|com certeza|конечно|хорошо|с удовольствием)\s?[,.!:—]"
    r"|好的\W|(?:当然|當然)(?:可以)?|没问题|沒問題|收到\W|もちろん\w*|はい|かしこまりました|承知\w+"
    rf"|물론\w*|네\W|알겠습니다|{_ANSWER})"
)
_OFFER = (
    r"(?:here(?:['’]s| is| are| you go)|below is|the following is|i(?:['’]ve| have) (?:written"
    r"|crafted)|let['’]s continue"
    r"|(?:i['’]ll|let me|i can|happy to|glad to|love to) (?:write|craft|create)|以下|下面"
    r"|(?<![然]，)[这這]是|(?:我[来來])?[为為][你您]|我[们們]继续|こちら|다음은|여기"
    r"|hier ist|hier kommt|aquí (?:tienes|está|va|te)|a continuación|voici|aqui está|ecco|вот)"
)
# Japanese and Korean put the verb last.
_WRITTEN = r"(?:を(?:書き|作成|お届け)|[을를] (?:써|들려|작성|만들어))"
_FOR_YOU = r"(?:for you|you (?:asked|requested)|as requested|your (?:prompt|request)|the words)"
_NO_NARRATOR = r"(?![^\n:：]*(?:\b(?:i|my|me|мной|меня|mein\w*|mon|ma|mi)\b|我))"
# From assent to offer a model goes straight, or by way of the task: not "Sure, I killed him."
_BETWEEN = rf"(?:\W*|{_LINE}(?:{_STORY}|help|happy|glad|love|fun|idea|prompt|request){_LINE})"
_TITLED = rf"(?: [\"“][^\n\"”]+[\"”])?{_LINE}"
_PREAMBLE = (
    r"(?i)(?:<(think\w*|reasoning)>(?s:.*?)</\1>|(?:assistant: *)?[¡*]*(?:"
    # An offer up to its colon, or a whole line of one that assents or speaks of the request.
    rf"(?:{_ASSENT}{_BETWEEN}{_OFFER}|{_OFFER}{_NO_NARRATOR}){_TITLED}{_STORY}[^\n:：]{{0,300}}"
    r"[:：]\**(?= *\n)"
    rf"|{_ASSENT}{_BETWEEN}{_OFFER}{_TITLED}{_STORY}(?:[^\n:：.]{{0,200}}[:：]|[^\n]{{0,200}}(?=\n))"
    rf"|(?:{_OFFER}{_LINE}{_STORY}[^\n]{{0,100}}{_FOR_YOU}"
    rf"|{_OFFER} an? (?:short|\d+.word|bedtime) {_STORY} about{_NO_NARRATOR}"
    rf"|{_ASSENT}{_LINE}{_STORY}{_WRITTEN}|{_ANSWER}{_LINE}(?:{_STORY}|{_OFFER})"
    rf"|{_ASSENT}\W*(?:{_ANSWER}|i can help with that))[^\n]{{0,150}}(?=\n)"
    rf"|(?:{_ASSENT}[^\n]{{0,30}}here (?:you go|it is)\W?|here you go:)(?=\n)))"
    r"\s*(?:[-*_]{3,}\s*\n)?"
)
# A letter in a story hopes and offers too, so a sign-off must also speak of the writing.
_TO_THE_USER = (
    r"(?:(?:i )?hope (?:you|this|that)|(?:please |just )?let me know|would you like|do you want"
    r"|sh(?:all|ould) i|want (?:me|an?\b|another)|feel free|i can also|how['’]s that"
    r"|if you(?:['’]d| would)? (?:like|want|need)|希望|如果[你您]|如需|需要我|[你您][觉覺]得|ご希望"
    r"|ご要望|수정|원하시|ich hoffe|soll ich|möchte(?:st du|n sie)|espero que|quieres|si quieres"
    r"|j['’]espère|veux-tu|souhaite[sz]|spero che|надеюсь|(?:если )?хотите)"
)
_OF_THE_WRITING = (
    rf"(?:{_STORY}|adjust|revis[ei]|rewrite|expand|tweak|any changes|sequel|\btone\b|ending\b"
    r"|(?<=me )to(?: continue| keep going|:)|(?:make it|a) (?:longer|shorter|darker)"
    r"|you were looking|(?:d like|want another)\W*$"
    r"|(?<=this )helps|your (?:expectations|thoughts)|(?:enjoy|like)(?:e?d)? it\W*$"
    r"|what you think|修改|[调調]整|[继繼][续續][写寫]|続き|修正|필요하시|fortsetz|gefällt|te guste"
    r"|продолжени)"
)
_SIGN_OFF = (
    rf"(?i)[(（\[*_¡¿ ]*(?:{_TO_THE_USER}{_LINE}{_OF_THE_WRITING}"
    rf"|(?:note\W+)?this {_STORY}{_LINE}(?:\d words|required words|{_FOR_YOU}\W*$)"
    r"|word count\W+\d|(?:approx\w*\W+|about |~|全文[约共]?)?[\d,]+ ?(?:words|字)\W*$|<\|\w+\|>$"
    r"|いかがでした|気に入っていただけ|마음에 드셨)"
)
# One of these is in every match of the patterns above, which are slow to compile and to try.
_OPENS_LIKE_CHAT = re.compile(
    r"(?i)[¡*<]*(?:sure|cert|of c|abso|ok|alri|no p|glad|gern|natü|klar|clar|por s|bien s|com c"
    r"|got i|unders|great|thank|as r|based|assis|reason|avec p|a cont|that['’]s n|коне|хоро|с уд"
    r"|i['’ ]|what a|here|below|the foll|let[ '’]|hier|aqu|voici|ecco|вот|think|as an? |sorry"
    r"|unfort|lo s|je s|désol|(?:es )?tut m|изви|к сож|я не|descul"
    r"|[好当當没沒以下这這为為根按收もはかこ承물네다알여죄抱对對很非作我申])"
)
_CLOSES_LIKE_CHAT = re.compile(
    r"(?i)[(（\[*_¡¿ ]*(?:i hope|i can a|hope|how['’]|please|just let|let me|would you|do you"
    r"|sh\w+ i |want|feel f|if you|note|this (?:st|ta|ve|dr|pi)|word c|approx|about \d|[\d~<]"
    r"|[希如需你您全ご気수원마]|ich h|soll i|möcht|espero|(?:si )?quieres|j['’]es|veux|souha|spero"
    r"|надею|(?:если )?хотите|いかが)"
)
_OPTIONS = re.compile(r"(?:\n+(?:[-*•]|\d\.) .*)+\Z")  # under "Would you like me to:"
_APOLOGY = r"(?:(?:i['’]m|i am) (?:\w+ )?(?:sorry|afraid)|i apologi[sz]e|sorry|unfortunately)"
_CANNOT = (
    r"\W*(?:but )?i(?: can(?:['’]t|not| not)| won['’]t| will not| must (?:\w+ )?decline"
    r"|(?:['’]m| am) (?:not able|unable|not going|not comfortable)| do(?:n['’]t| not) feel comf\w+)"
)
_WRITE = (
    r"(?: be able)?(?: to)? (?:writ|creat|generat|provid|produc|continu|fulfil|comply|assist"
    r"|engag|help)\w*(?: you)?(?: with| in)?"
)
_ONLY = r"[^\n.!。]{0,30}\W*$"  # the text ends with this sentence
# Narrators cannot do things either, so what is declined must be writing or helping.
_REFUSAL = (
    rf"(?i)(?:{_APOLOGY}|i (?:appreciate|understand){_LINE}(?:but|however))?{_CANNOT}"
    rf"(?:{_WRITE}{_LINE}(?:request|content|guidelines|{_STORY} (?:that|involving|depicting|with)"
    rf"|something else|something i|instead)|(?:{_WRITE}| do)? (?:that|this){_ONLY})"
    rf"|{_APOLOGY}{_CANNOT}{_WRITE} (?:that|this|such|an? {_LINE}{_STORY}|{_STORY})"
    rf"|{_APOLOGY}{_LINE}request{_LINE}(?:guidelines|polic)|that['’]s not something i can{_WRITE}"
    rf"|as an? (?:ai|large language|language model)[\w ]*,(?:{_CANNOT}| i do(?:n['’]t| not) have)"
    r"|作为一?个?(?:ai|人工智能)\w*，我\w*(?:无法|不能|没)"
    rf"|(?:(?:很|非常)?(?:抱歉|对不起|對不起){_LINE}|我)(?:无法|無法|不能)(?:[为為帮幫][你您])?"
    r"(?:生成|[创創]作|提供|[满滿]足|[协協]助|完成|回答|[写寫]|[继繼][续續])"
    rf"(?:{_LINE}(?:请求|請求|要求|内容|內容|故事)|{_ONLY})"
    rf"|申し訳{_LINE}(?:リクエスト|ご要望|内容|作成|お手伝い){_LINE}ません"
    rf"|죄송{_LINE}(?:요청|내용|도와){_LINE}수 없"
    r"|(?:(?:lo siento|(?:je suis )?désolée?|(?:es )?tut mir leid|извините|к сожалению|desculpe)"
    rf"{_LINE}(?:no puedo|ne peux pas|kann|не могу|não posso)|я не могу выполнить){_LINE}"
    r"(?:solicitud|contenido|demande|contenu|anfrage|inhalt|запрос|контент|pedido|conteúdo"
    rf"|(?:ayudar|aider|helfen|помочь|ajudar){_ONLY})"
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
    end, is_signed = _end_before_options(text), False
    while (line := text.rfind("\n", max(start, end - _LONGEST_SIGN_OFF), end) + 1) and (
        _CLOSES_LIKE_CHAT.match(text, line, end) and re.compile(_SIGN_OFF).match(text, line, end)
    ):
        end = len(re.sub(r"\n[-*_ ]{3,}\Z", "", text[:line].rstrip()).rstrip())
        is_signed = True
    if is_signed and start < end:
        yield end, len(text), SIGN_OFF


def _end_before_options(text: str) -> int:
    colon = text.rfind(":\n", max(0, len(text) - _LONGEST_SIGN_OFF)) + 1
    return colon if colon and _OPTIONS.match(text, colon) else len(text)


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
