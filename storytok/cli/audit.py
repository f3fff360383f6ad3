"""`storytok audit`"""

from typing import Any

import click

from storytok.cli.flags import Command, inputs_argument, json_option, with_settings
from storytok.cli.printing import print_json
from storytok.config import Config, ReadOptions
from storytok.text.escaping import printable

_MOST_LANGUAGES = 12


@click.command(cls=Command)
@inputs_argument
@json_option
@with_settings(ReadOptions)
def audit(inputs: Any, as_json: bool, config: Config) -> None:
    """Show what is wrong with stories, with examples and fixes, without building."""
    from storytok.report import audit

    found = audit.audit(inputs, ReadOptions.load(config))
    if as_json:
        return print_json(found)
    languages = [f"{lang} {count:,}" for lang, count in found.languages.items()][:_MOST_LANGUAGES]
    lines = [f"{found.stories:,} stories, {found.characters:,} characters: {', '.join(languages)}"]
    for problem in found.findings:
        lines += ["", problem.summary]
        lines += [
            f"    {example.place}: {example.text}".rstrip(": ") for example in problem.examples
        ]
        lines.append(f"  {problem.fix}")
    print(printable("\n".join(lines if found.findings else [*lines, "Nothing wrong was found."])))
