"""List the kernels that a first build compiles ahead. Run it after changing one's arguments.

python scripts/list_kernels.py
"""

import json
import tempfile
from pathlib import Path

import storytok
from storytok.jit import ahead, cache, signatures

SAMPLE = Path(__file__).parents[1] / "data"
# A noun for a named speaker, which the sample lacks and most corpora have.
RARER = storytok.Story(
    '"Hi," said Ann.\n\n"Go," said Tom.\n\n"No," said the girl.', cast=["Ann", "Tom"]
)


def kernels_of_a_build() -> list[str]:
    """Return a line for each kernel that this process first needs in a default build."""
    lines, load = [], cache.Cache.load_overload

    def noting(self, signature, context):
        name = f"{self.function.__module__}:{self.function.__name__}"
        described = list(map(signatures.described, signature))
        lines.append(json.dumps([name, described], separators=(",", ":")))
        return load(self, signature, context)

    cache.Cache.load_overload = noting
    with tempfile.TemporaryDirectory() as folder:
        storytok.build([*storytok.read(SAMPLE), RARER], Path(folder), vocab_size=3000, workers=1)
    return list(dict.fromkeys(lines))


if __name__ == "__main__":
    ahead.LIST.write_text("".join(line + "\n" for line in kernels_of_a_build()), encoding="utf-8")
