"""`build`, the main job."""

import logging
from collections.abc import Mapping
from typing import Any

from storytok.config import Config, Options
from storytok.errors import StorytokError
from storytok.jit.ahead import compiling_ahead
from storytok.paths import Location, as_path, redacted
from storytok.pipeline.appending import with_own_settings
from storytok.pipeline.engines import executor_for
from storytok.pipeline.inputs import check_unchanged, list_inputs
from storytok.pipeline.output import claimed
from storytok.pipeline.stages import Build
from storytok.shards.manifest import MANIFEST, Manifest, dataset_folder
from storytok.tokenizer import Tokenizer


def build(
    inputs: Any,
    out: Location,
    config: Options | Mapping[str, Any] | Location | None = None,
    *,
    tokenizer: Tokenizer | Location | None = None,
    **flags: Any,
) -> Manifest:
    """Turn stories into a dataset in the folder `out`, and return its manifest.

    `inputs` is whatever `read` takes. `config` is a `Config` or a YAML file, and `flags` override
    its keys. A stopped build goes on when it is called again, and a finished one does nothing.

    >>> build("data/", "out", vocab_size=8000).ledger.written
    34
    """
    if tokenizer is not None and not isinstance(tokenizer, Tokenizer):
        flags["tokenizer"], tokenizer = tokenizer, None
    settings = Config.load(config, **flags)
    if settings.append and settings.overwrite:
        raise StorytokError("--append keeps the dataset and --overwrite replaces it. Pass one.")
    folder = as_path(out).absolute()
    if settings.append and (dataset_folder(folder) / MANIFEST).exists():
        settings = with_own_settings(settings, Manifest.load(dataset_folder(folder)))
    listing = list_inputs(inputs, settings, folder)
    is_learning = tokenizer is None and not settings.tokenizer and not settings.append
    with (
        compiling_ahead(tagging=not settings.no_tag, training=is_learning),
        claimed(folder, overwrite=settings.overwrite) as output,
        executor_for(settings) as pool,
    ):
        run, existing = Build(settings, listing, tokenizer, output, pool), output.existing
        if existing and run.is_finished(existing):
            output.keep(existing)
            logging.getLogger("storytok").warning(
                f"{redacted(out)} already holds this build; nothing to do."
            )
            return existing
        if existing and not settings.append:
            raise StorytokError(
                f"{redacted(out)} holds a dataset built from other inputs or settings, or by "
                "another version. Pass --overwrite to replace it or --append to add to it, or name "
                "another folder."
            )
        manifest = run.write()
        check_unchanged(listing, inputs, settings, folder)
        output.publish(manifest)
    return manifest
