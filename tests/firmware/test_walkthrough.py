"""Follows docs/firmware.md in a copy of the example."""

import os
import re

from rig.tools import ROOT, call, cross_env, emulate, flashed, pairtree, pairtree_program

EXAMPLE = ROOT / "examples" / "firmware"


def blocks(language):
    page = (ROOT / "docs" / "firmware.md").read_text()
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def test_the_documented_rust_is_compiled_elsewhere():
    files = (EXAMPLE / "src" / "main.rs", ROOT / "pairtree-infer" / "src" / "update.rs")
    source = "".join("".join(file.read_text().replace("//!", "").split()) for file in files)
    assert blocks("rust")
    assert all("".join(block.split()) in source for block in blocks("rust"))


def test_a_model_is_trained_flashed_and_replaced(board, tmp_path):
    example = tmp_path / "firmware"
    (tmp_path / "pairtree").symlink_to(pairtree_program())
    env = cross_env(board.target) | {
        "CARGO_BUILD_TARGET": board.target,
        "PAIRTREE_SOURCE": str(ROOT),
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
    }
    printed = call("bash", "-ec", "".join(blocks("sh")), cwd=tmp_path, env=env)
    assert re.findall(r"^(?:built-in model|slot \d, .*|self-test.*)", printed, re.MULTILINE) == [
        "built-in model",
        "self-test passed",
        "slot 0, generation 1",
        "self-test passed",
        "slot 1, generation 2",
        "built-in model",
        "self-test passed",
    ]
    decided = re.findall(r"in place: (\w+)\n.*\nfrom RAM: (\w+)", printed)
    assert [in_place == from_ram for in_place, from_ram in decided] == [True] * 4

    for export in (("rust", "src/model.rs"), ("blob", "update", "--generation=2")):
        pairtree("export", "second.pairtree", "--format", export[0], "-o", *export[1:], cwd=example)
    pairtree(
        "export",
        "second.pairtree",
        "--format=vectors",
        "--language=rust",
        "--max-rows=1",
        "-o",
        "src/vectors.rs",
        cwd=example,
    )
    call("cargo", "build", "--release", cwd=example, env=env)
    update = example / "update"
    update.write_bytes(update.read_bytes()[:-60])
    elf = ROOT / env["CARGO_TARGET_DIR"] / board.target / "release" / "pairtree-firmware"
    torn = emulate(board, elf, *flashed(example / "a.hex"), *flashed(update, 0x3C000))
    assert re.match(r"slot 1 does not count: .*checksum.*\nslot 0, generation 1", torn)
