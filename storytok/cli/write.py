"""`storytok write`"""

import sys
from typing import Any

import click

from storytok.cli.printing import print_json
from storytok.errors import StorytokError
from storytok.text.escaping import printable

_KINDS = "language", "length", "mood", "ending", "style"
_FIELDS = "title", "prompt", "summary", "keywords"
_ROLES = "protagonist", "antagonist"


@click.command()
@click.argument("model", help="A folder from `storytok finetune`, or a name on the Hub.")
@click.argument("text", default="", help="The story's opening, if you have one.")
@click.option("--language", metavar="CODE")
@click.option("--length", type=int, help="In words, or Han characters.")
@click.option("--mood", help="happy, sad, tense, mysterious or neutral.")
@click.option("--ending", help="happy, sad or open.")
@click.option("--style", help="formal, casual, poetic or humorous.")
@click.option("--control", "controls", metavar="KIND=VALUE", multiple=True, help="Any other kind.")
@click.option("--protagonist", metavar="NAME")
@click.option("--antagonist", metavar="NAME")
@click.option("--character", "others", metavar="NAME", multiple=True, help="Another who speaks.")
@click.option("--keywords", metavar="A,B,C", help="Words for the story to use.")
@click.option("--title")
@click.option("--prompt", help="A request, if the model was trained on such.")
@click.option("--summary")
@click.option("--field", "fields", metavar="NAME=TEXT", multiple=True, help="Any other field.")
@click.option("--hold", metavar="VALUE", help="An emotion, say, that the story may not leave.")
@click.option("--plan", help="Sections in order, as in intro,climax+tense,resolution+happy.")
@click.option("--guidance", type=float, help="How hard to push; 1 for not at all. Default: 2.")
@click.option("--temperature", type=float, help="Default: 0.8.")
@click.option("--top-k", type=int, help="Default: 50.")
@click.option("--max-tokens", type=int, help="Default: by the length.")
@click.option("--seed", type=int, help="Default: a new one, which is printed.")
@click.option("-n", "--count", type=int, default=1, help="How many stories.")
@click.option("--markup", is_flag=True, help="Read typed controls in TEXT, and show controls.")
@click.option("--json", "as_json", is_flag=True, help="Print records with the tags and brief.")
def write(model: str, text: str, count: int, as_json: bool, **flags: Any) -> None:
    """Order a story from a model."""
    from storytok.finetuning import Writer
    from storytok.sources import to_record

    def taken(names: tuple[str, ...]) -> dict[str, Any]:
        return {name: value for name in names if (value := flags.pop(name)) is not None}

    controls: dict[str, Any] = taken(_KINDS) | _pairs("--control", flags.pop("controls"))
    cast = taken(_ROLES) | {f"speaker_{n}": name for n, name in enumerate(flags.pop("others"), 1)}
    brief = (
        taken(_FIELDS) | _pairs("--field", flags.pop("fields")) | ({"cast": cast} if cast else {})
    )
    options: dict[str, Any] = taken(tuple(flags)) | ({"brief": brief} if brief else {})
    writer = Writer.load(model)
    for kind in controls:
        writer.tok.controls[kind]  # says which kinds there are, if this is none of them
    stories = writer.write_many(count, text, **controls | options)
    if "seed" not in options:
        print(f"seed {stories[0].meta['seed']}", file=sys.stderr)
    if as_json:
        print_json([to_record(story) for story in stories])
        return
    tok = writer.tok
    texts = [
        tok.decode(tok.encode(story), markup=True) if options["markup"] else story.text
        for story in stories
    ]
    print(printable("\n\n* * *\n\n".join(texts)))


def _pairs(flag: str, given: tuple[str, ...]) -> dict[str, str]:
    for pair in given:
        if "=" not in pair:
            raise StorytokError(
                f"{flag} takes a name and a value, as in genre=fable, not {pair!r}."
            )
    return dict(pair.split("=", 1) for pair in given)
