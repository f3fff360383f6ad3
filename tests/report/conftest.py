import pytest

from storytok import Story, Tag, build

HOSTILE = "<script>document.title='run'</script> [bold]x[/bold] \x1b[2J :smile: {{ 7*7 }} <sad>"


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def odd_dataset(tmp_path_factory, dataset):
    """Text that looks like markup in every field that is shown, beside Arabic and Chinese."""
    speech = [Tag("style", "poetic"), Tag("character", "protagonist", 4), Tag("emotion", "sad", 4)]
    odd_tag = Tag('a"b', "x&y'\"")
    stories = [
        Story(HOSTILE, id="<img src=x>", lang='"><b>', work="[red]", tags=[odd_tag]),
        Story("قال «أين القمر؟» ثم نام.", id="arabic", lang="ar", tags=speech),
        Story("狐狸说：“月亮呢？”", id="chinese", lang="zh", tags=speech),
    ]
    folder = tmp_path_factory.mktemp("odd") / "<i>out"
    controls = {odd_tag.kind: [odd_tag.value]}
    build(stories, folder, tokenizer=dataset, no_tag=True, val=0, controls=controls)
    return folder
