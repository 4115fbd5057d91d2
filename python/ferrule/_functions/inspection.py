"""The `inspect_*` methods of anything that is compiled from a template."""

from typing import Any, TextIO

from ferrule import _core, types
from ferrule._compiler.template import Params, Template, compiling, heading
from ferrule._types.base import read_signature


class Inspectable:
    _template: Template

    def inspect_types(
        self,
        file: TextIO | None = None,
        signature: Any = None,
        pretty: bool = False,
        style: str = "default",
    ) -> Any:
        """Print the source with each line's typed operations, for one signature or for all.

        With `pretty`, give an object that a notebook shows as HTML. There is only one `style`.
        """
        from ferrule._reports.annotations import Annotations

        if pretty and file is not None:
            raise ValueError("`file` must be None if `pretty=True`")
        with compiling:
            annotations = Annotations(self._template.function, self._inspected(signature).items())
        if pretty:
            return annotations
        print(annotations, end="", file=file)
        return None

    def inspect_llvm(self, signature: Any = None) -> Any:
        """Give the optimised LLVM IR for a signature, or a dict of it by signature."""
        return self._listings(_core.STAGE_LLVM, signature)

    def inspect_asm(self, signature: Any = None) -> Any:
        """Give the assembly for a signature, or a dict of it by signature."""
        return self._listings(_core.STAGE_ASSEMBLY, signature)

    def _listings(self, stage: int, signature: Any) -> Any:
        with compiling:
            listings = {
                tuple(map(types._wrap, params)): made.listing(stage)
                for params, made in self._inspected(signature).items()
            }
        return listings if signature is None else listings.popitem()[1]

    def _inspected(self, signature: Any) -> dict[Params, _core.Specialization]:
        function, known = self._template.function, self._template.specializations
        typed = {params: made for params, made in known.items() if made.result is not None}
        if signature is None:
            return typed
        params, _ = read_signature(signature)
        if params not in typed:
            have = "; ".join(heading(function, params) for params in typed) or "none"
            raise KeyError(f"{heading(function, params)} is not compiled; there is {have}")
        return {params: typed[params]}
