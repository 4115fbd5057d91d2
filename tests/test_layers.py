"""The package's parts depend one way. Only an import inside a function may reach upwards."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "python" / "ferrule"

# From the bottom up. A public module shares a layer with what implements it.
LAYERS = [
    *("_core _intrinsics _public _startup _stored errors", "config", "_types types numpy_support"),
    *("_compiler", "_host", "_reports", "_functions dispatcher extending", "_decorators"),
    *("_language tuples", "_numba as_numba", "_pickles", "_devices", "_offload", "cuda", "ufuncs"),
    *("typed", "prelude", "_foreign", "_llvm cgutils", "_algorithms algorithms", "experimental"),
    *("__init__", "_cli", "__main__"),
]
HEIGHTS = {part: height for height, layer in enumerate(LAYERS) for part in layer.split()}


def parts_imported_by(file):
    for statement in ast.parse(file.read_text()).body:
        if isinstance(statement, ast.ImportFrom) and statement.module.startswith("ferrule"):
            for alias in statement.names:
                yield f"{statement.module}.{alias.name}".split(".")[1]


def test_no_module_imports_a_higher_layer():
    upwards = [
        f"{file.relative_to(PACKAGE)} imports {part}"
        for file in PACKAGE.rglob("*.py")
        for part in parts_imported_by(file)
        if HEIGHTS.get(part, HEIGHTS["__init__"])
        > HEIGHTS[file.relative_to(PACKAGE).parts[0].removesuffix(".py")]
    ]
    assert upwards == []
