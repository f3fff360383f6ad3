"""Untagged and tagged builds against the usual pipelines, which cannot tag."""

from benchmarks.build import UNTAGGED, check_ids, ours, peer
from benchmarks.harness import Bench, row


def run(bench: Bench) -> None:
    for name in ("all", "1kb"):
        stories = bench.file(name)
        rivals = ("datasets", "datatrove") if name == "all" else ("datasets",)
        untagged, tagged, *theirs = bench.race(
            ours(bench, stories, *UNTAGGED),
            ours(bench, stories),
            *(peer(bench, rival, stories) for rival in rivals),
        )
        check_ids(bench, stories, bench.scratch / "out-datasets" / "ids.bin")
        for rival, time in zip(rivals, theirs, strict=True):
            peer_time = f"{rival} {time:.1f} s"
            row(f"`build --no-tag`, {name}", f"{untagged:.2f} s", peer_time, time / untagged)
        usual = theirs[0]
        row(f"tagged `build`, {name}", f"{tagged:.2f} s", f"datasets {usual:.1f} s", usual / tagged)
