"""numba's compiler without the passes for what in-place kernels and helpers never hold.

Those are closures, comprehensions, `with` blocks and expressions on whole arrays. Looking for them
is a tenth of the time to compile.
"""

from typing import Any

from numba.core import compiler

UNNEEDED = {
    "with_lifting",
    "inline_closure_likes",
    "rewrite_semantic_constants",
    "dead_branch_prune",
    "nopython_rewrites",
    "inline_inlinables",
    "inline_overloads",
}


class ShortPipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager: Any = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)  # type: ignore[no-untyped-call]
        manager.passes = [one for one in manager.passes if one[0].name() not in UNNEEDED]
        manager.finalize()
        return [manager]
