import ast
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = """__main__ cli commands archive training outputs analysis stages labels networks media
manifest records record_shape locks threads typed arrays files console errors __init__ __version__""".split()  # noqa: SIM905


def imports():
    for path in (ROOT / "ccrtools").rglob("*.py"):
        layer = path.relative_to(ROOT / "ccrtools").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((layer, f"{prefix}{alias.name}".split(".")) for alias in node.names)


def test_imports_point_down_the_layers():
    inside = [(layer, name[1]) for layer, name in imports() if name[0] == "ccrtools"]
    assert [pair for pair in inside if LAYERS.index(pair[1]) < LAYERS.index(pair[0])] == []


def test_only_media_imports_a_decoder():
    assert {layer for layer, name in imports() if name[0] == "av"} == {"media"}


def test_the_manual_is_current_and_every_command_has_an_example():
    manual = runpy.run_path(str(ROOT / "docs/make_manual.py"))["manual"]()
    assert {path: path.read_text(encoding="utf-8") for path in manual} == manual, "run docs/make_manual.py"
    assert set((ROOT / "man").iterdir()) <= set(manual)
    assert all(".nf\n\\&ccrtools " in text for path, text in manual.items() if path.suffix == ".1")
