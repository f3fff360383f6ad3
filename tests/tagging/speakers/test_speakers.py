"""Who is named as the speaker, and with which control."""

import pytest

from storytok import Story
from storytok.tagging.speakers import character_tags


def spoken(text, lang="en", cast=()):
    [tags] = character_tags([Story(text, lang=lang, cast=cast)])
    return [tag for tag in tags if tag.value != "narrator"]


def names(text, lang="en", cast=()):
    return [tag.name for tag in spoken(text, lang, cast)]


def controls(text, lang="en", cast=()):
    return {tag.name: tag.value for tag in spoken(text, lang, cast)}


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "“Run!” cried Mr. Quill.\n\nZorina said, “Why?”", ["Mr. Quill", "Zorina"]),
        (
            "en",
            "“Tea?” said the old woman.\n\n“Yes,” said the teapot sadly.",
            ["old woman", "teapot"],
        ),
        ("en", "The fox, seeing that the crow had cheese, said: “Sing!”", ["fox"]),
        ("en", "A Mouse peeped out of the wall. “Aha!” it cried.", ["Mouse"]),
        ("en", "A Fox saw figs, but they hung high: so he left, saying, “Sour.”", ["Fox"]),
        ("en", "Tom turned to Ada and said, “Come.”", ["Tom"]),
        ("en", "“Who is it?” I asked.\n\n“Me,” said Tom.", ["I", "Tom"]),
        ("zh", "老婆婆对小狐狸说：“进来吧。”小狐狸高兴地说：“谢谢！”", ["老婆婆", "小狐狸"]),
        (
            "zh",
            "宝玉听了，拉着黛玉笑道：“好妹妹。”黛玉道：“你又来了。”宝玉道：“不敢。”",
            ["宝玉", "黛玉", "宝玉"],
        ),
        ("zh", "“你去哪儿？”王大伟问。\n“回家。”李小梅说。", ["王大伟", "李小梅"]),
        (
            "zh",
            "周瑜大怒曰：「斬！」黃蓋曰：「不可。」瑜曰：「退下！」瑜又曰：「且慢。」",
            ["周瑜", "黃蓋", "周瑜", "周瑜"],
        ),
        (
            "ja",
            "「おはよう」と太郎は言った。\n「おはよう」とおばあさんが答えました。",
            ["太郎", "おばあさん"],
        ),
        (
            "ko",
            '"어디 가니?" 하고 토끼가 물었어요.\n"집에 가." 하고 민수가 대답했어요.',
            ["토끼", "민수"],
        ),
        ("ko", "“여긴 어디예요?” 지호가 물었다.", ["지호"]),
        ("de", "„Komm“, sagte der Fuchs.\n„Nein“, antwortete Anna.", ["Fuchs", "Anna"]),
        ("fr", "— Viens, dit le renard.\n— Non, répondit Mme Roux.", ["renard", "Mme Roux"]),
        (
            "es",
            "—Ven —dijo la abuela.\n—No —respondió don Luis.\n—¿Y yo? —pregunté.",
            ["abuela", "don Luis", "yo"],
        ),
        ("pt", "— Vem — disse o lobo.\n— Não — respondeu a Maria.", ["lobo", "Maria"]),
        (
            "ru",
            "— Иди, — тихо сказала старуха.\n— Нет, — ответил Иван Петрович.",
            ["старуха", "Иван Петрович"],
        ),
        ("ru", "— Уходи, — сказала дьячиха.", ["дьячиха"]),
        ("de", "„Nein“, log Anna.", ["Anna"]),
        ("fr", "— Non, dit madame de Barroy.", ["madame de Barroy"]),
        ("it", "«Vieni» disse Giulia.\n«No» rispose il signor Neri.", ["Giulia", "signor Neri"]),
        ("pl", "— Chodź — powiedziała Zosia.\n— Nie — odparł pan Nowak.", ["Zosia", "pan Nowak"]),
        ("pl", "„Chodź” – szepnął Marek.", ["Marek"]),
        ("nl", "‘Kom,’ zei Femke.\n‘Nee,’ antwoordde de vos.", ["Femke", "vos"]),
        ("tr", "“Gel,” dedi Ayşe.\n“Neden?” diye sordu Mehmet.", ["Ayşe", "Mehmet"]),
        ("tr", "Ali, Ayşe'ye “Gel,” dedi.", ["Ali"]),
        ("sv", "– Kom, sa Lotta.\n– Varför? frågade Emil.", ["Lotta", "Emil"]),
        ("sv", "”Kom”, sa Lotta.\n”Nej”, svarade räven.", ["Lotta", "räven"]),
        ("da", "»Kom,« sagde Freja.\n»Nej,« svarede Mads.", ["Freja", "Mads"]),
        ("nb", "«Kom,» sa Ingrid.\n– Hvorfor? spurte Ola.", ["Ingrid", "Ola"]),
        (
            "fi",
            "”Tule”, Aino sanoi.\n– Miksi? kysyi Eero.\n– Siksi, Aino vastasi.",
            ["Aino", "Eero", "Aino"],
        ),
        ("is", "„Komdu,“ sagði Sigrún.\n„Nei,“ svaraði Jón.", ["Sigrún", "Jón"]),
        (
            "en",
            "ANNA: Where to?\nMR. BROWN (rising): Out.\nANNA: Wait!",
            ["ANNA", "MR. BROWN", "ANNA"],
        ),
        ("en", "Zed: Where to?\nMira: Out.\nZed: Wait!", ["Zed", "Mira", "Zed"]),
        ("zh", "小明：你好！\n王老师（笑）：你好。", ["小明", "王老师"]),
        ("zh", "小明说：我们走吧。\n妈妈问：去哪儿？", ["小明", "妈妈"]),
        ("ja", "花子が見ていると、達二が言いました。\n「またあした。」", ["達二"]),
    ],
)
def test_speech_tags_name_the_speaker(lang, text, expected):
    assert names(text, lang) == expected


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        (
            "zh",
            "“要是下雨呢？”周远问。\n\n“那就不去了。”何姐说，“反正也不急。”\n\n周远没有回答。",
            ["周远", "何姐", "何姐"],
        ),
        ("zh", "“走吧。”何姐笑了笑，“反正也不急。”\n\n周远说了一句。", ["何姐", "何姐"]),
        (
            "en",
            "Ada rose. “It helps,” said she, “and I thank you.” Tom assured her of it.",
            ["Ada", "Ada"],
        ),
    ],
)
def test_both_halves_of_a_split_quotation_have_one_speaker(lang, text, expected):
    assert names(text, lang) == expected


@pytest.mark.parametrize("name", ["顾晚晴", "王世才", "赵云峰", "欧阳明", "叶凡"])
def test_a_chinese_name_is_whole(name):
    text = f"{name}没有抬头。\n“当然。”{name}说。\n"
    text += f"{name}的脸色变了。\n{name}是房东。“说吧。”{name}看着他。"
    assert set(names(text, "zh")) == {name}


def test_lines_of_one_sentence_each_stay_with_the_speaker_of_the_narration_beside_them():
    scene = "“怎么办？”\n秦羽问道。\n“快走。”\n萧天葬沉声道。\n"
    scene += "“你不是他的对手。”\n萧天葬顿了顿。\n“留得青山在。”\n"
    assert names(scene * 2, "zh")[:4] == ["秦羽", "萧天葬", "萧天葬", "萧天葬"]


def test_a_name_that_the_cast_knows_is_never_given_outside_it():
    cast = [{"name": "Teapot", "control": "pot"}, {"name": "Dr. Oake", "aliases": ["Doctor"]}]
    text = "“Tea?” said the teapot.\n\n“Yes,” said the doctor.\n\n“No,” said TEAPOT."
    assert [(tag.name, tag.value) for tag in spoken(text, cast=cast)] == [
        ("Teapot", "pot"),
        ("Dr. Oake", "protagonist"),
        ("Teapot", "pot"),
    ]


def test_two_people_take_turns():
    lines = ["“Is it far?” asked Tom.", "“Not very,” said Ada.", "“Are you sure?”", "“Quite sure.”"]
    assert names("\n\n".join([*lines, "“Then lead on.”"])) == ["Tom", "Ada", "Tom", "Ada", "Tom"]


def test_a_later_name_settles_the_turns_before_it():
    text = "Tom and Ben sat down.\n\n“Is it far?”\n\n“No.”\n\n“Good,” said Ben.\n\n“Eat,” said Tom."
    assert names(text) == ["Ben", "Tom", "Ben", "Tom"]


def test_an_action_beside_the_speech_names_the_speaker():
    text = 'Kael drew his sword. "Stay back."\n\nLyra shook her head. "I can fight."'
    assert names(text) == ["Kael", "Lyra"]
    assert names("Sara sat down.\n\nBen's mom came in. “Home time,” she said.") == ["mom"]
    text = "“你怎么来了？”陈默抬起头。\n“来看看你。”林晚把伞放下。"
    assert names(text, "zh") == ["陈默", "林晚"]


def test_pronouns_follow_gender():
    text = "Mrs. Quill met Mr. Oake at the gate.\n\n“Late again,” he said.\n\n“Hardly,” she said."
    assert names(text) == ["Mr. Oake", "Mrs. Quill"]
    text = "王大伟走进屋里。李小梅站起来。\n“你来了？”她问。\n“来了。”他说。"
    assert names(text, "zh") == ["李小梅", "王大伟"]


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "“Hello,” said Tom. He waited.\n\n“Go away!” they shouted."),
        ("en", "“Hello,” said Tom. He waited.\n\n“Go away!” said one of the others."),
        ("zh", "宝玉道：“走罢。”众人都道：“好。”"),
        ("ru", "— Здравствуй, — сказал Иван.\n— Уходи, — сказали все."),
    ],
)
def test_a_stranger_does_not_get_a_known_name(lang, text):
    last = spoken(text, lang)[-1]
    assert (last.value, last.name) == ("speaker", None)


def test_a_guess_has_less_confidence_than_a_speech_tag():
    tags = spoken("“Is it far?” asked Tom.\n\n“Not very,” said Ada.\n\n“Are you sure?”")
    assert tags[2].confidence < tags[0].confidence


def test_aliases_are_one_character_and_a_wife_is_another():
    text = (
        "Mr. Silas Crake came in with Mrs. Crake.\n\n“Sit,” said Crake.\n\n“No,” said Mrs. Crake."
        "\n\n“Please,” said Mr. Crake.\n\n“No,” said Mrs. Crake.\n\n“Stand, then,” said Silas."
    )
    found = [(tag.name, tag.value) for tag in spoken(text)]
    assert found[0] == found[2] == found[4] != found[1] == found[3]


def test_a_noun_takes_the_name_it_is_introduced_with():
    text = "There was a little girl named Zuri.\n\n“Hello,” said the girl."
    assert names(text) == ["Zuri"]


def test_a_narrator_takes_the_name_that_others_use():
    text = (
        "“Come here, Pell,” said Ada.\n\n“Why?” I asked.\n\n“Hurry, Pell!” said Ada.\n\n"
        "“Coming,” I said. I ran."
    )
    assert controls(text) == {"Ada": "speaker_1", "Pell": "protagonist"}


TALE = (
    "A little goat lived by the wood. The goat went out one day, and she met a wicked wolf.\n\n"
    "“I will eat you!” snarled the wolf.\n\n“Not today,” said the goat.\n\n"
    "“Run!” cried the owl. The goat ran home, and the goat was safe."
)


def test_roles_need_evidence():
    assert controls(TALE) == {"wolf": "antagonist", "goat": "protagonist", "owl": "speaker_1"}
    cruel = TALE.replace("wolf", "bear")
    assert controls(cruel)["bear"] == "antagonist"
    kind = cruel.replace("wicked ", "").replace("eat", "help").replace("snarled", "said")
    assert controls(kind) == {"bear": "speaker_1", "goat": "protagonist", "owl": "speaker_2"}


def test_speakers_past_the_eighth_keep_their_name():
    people = ["Ada", "Ben", "Carl", "Dora", "Eva", "Fred", "Gus", "Hans", "Ivan", "Jill"]
    found = controls("\n\n".join(f"“Here,” said {name}." for name in people))
    numbered = [f"speaker_{number}" for number in range(1, 9)]
    assert found == dict(zip(people, ["protagonist", *numbered, "speaker"], strict=True))


def test_a_cast_gives_names_and_controls_and_others_are_still_found():
    cast = [
        {"name": "Sun Wukong", "aliases": ["the Monkey King"], "control": "Sun Wukong"},
        {"name": "Tang Sanzang", "control": "protagonist"},
        {"name": "Sha Wujing", "control": "speaker_1"},
    ]
    text = (
        "“Go,” said Pigsy. Pigsy sat.\n\n“No,” said the Monkey King.\n\n“Peace,” said Sanzang."
        "\n\n“Well,” said Wukong."
    )
    assert [(tag.name, tag.value) for tag in spoken(text, cast=cast)] == [
        ("Pigsy", "speaker_2"),
        ("Sun Wukong", "sun_wukong"),
        ("Tang Sanzang", "protagonist"),
        ("Sun Wukong", "sun_wukong"),
    ]


def test_a_chinese_cast():
    cast = [{"name": "孙悟空", "aliases": ["行者", "大圣"], "control": "悟空"}]
    text = "行者笑道：“不怕。”三藏道：“小心。”悟空道：“晓得。”"
    assert [tag.value for tag in spoken(text, "zh", cast)] == ["悟空", "protagonist", "悟空"]


def test_a_cast_names_the_narrator():
    cast = [{"name": "Ishmael", "aliases": ["I"]}]
    assert names("“I see,” said Tom.\n\n“Do you?” I asked.", cast=cast) == ["Tom", "Ishmael"]


def test_an_alias_does_not_match_a_plain_word_or_a_relative():
    cast = [{"name": "Will Bennet", "aliases": ["Will", "Bennet"]}]
    text = "“Sit,” said Mrs. Bennet.\n\n“I will,” said Will."
    assert names(text, cast=cast) == ["Mrs. Bennet", "Will Bennet"]


def test_the_sample_stories_mostly_get_their_own_speakers(stories):
    right = total = 0
    for story in stories:
        given = {t.start: t.name for t in story.tags if t.kind == "character" and t.name}
        cast = [{"name": name} for name in dict.fromkeys(given.values())]
        [tags] = character_tags([story.replace(cast=[*story.cast, *cast])])
        for start, name in given.items():
            in_force = [tag.name for tag in tags if tag.start <= start + 1]
            right, total = right + (in_force[-1:] == [name]), total + 1
    assert total > 30
    assert right / total > 0.8
