"""Follows docs/firmware.md in a copy of the example."""

import os
import re
import shutil

from rig.tools import ROOT, call, cross_env, emulate, flashed, pairtree, pairtree_program

EXAMPLE = ROOT / "examples" / "firmware"


def blocks(language):
    page = (ROOT / "docs" / "firmware.md").read_text()
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def test_the_documented_rust_is_the_examples():
    source = "".join((EXAMPLE / "src" / "main.rs").read_text().split())
    assert blocks("rust")
    assert all("".join(block.split()) in source for block in blocks("rust"))


def copy_example(folder):
    example = folder / "examples" / "firmware"
    shutil.copytree(EXAMPLE, example, ignore=shutil.ignore_patterns("target"))
    manifest = example / "Cargo.toml"
    manifest.write_text(manifest.read_text().replace("../..", str(ROOT)))
    (folder / "fixtures").symlink_to(ROOT / "fixtures")
    (folder / "pairtree").symlink_to(pairtree_program())
    return example


def test_a_model_is_trained_flashed_and_replaced(board, tmp_path):
    example = copy_example(tmp_path)
    env = cross_env(board.target) | {
        "CARGO_BUILD_TARGET": board.target,
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
    }
    printed = call("bash", "-ec", "".join(blocks("sh")), cwd=example, env=env)
    assert re.findall(r"^(?:built-in model|slot.*|self-test.*)", printed, re.MULTILINE) == [
        "built-in model",
        "self-test passed",
        "slot 0, generation 1",
        "self-test passed",
        "slot 1, generation 2",
    ]
    decided = re.findall(r"in place: (\w+)\n.*\nfrom RAM: (\w+)", printed)
    assert [in_place == from_ram for in_place, from_ram in decided] == [True] * 3

    update = example / "update"
    pairtree(
        "export", "second.pairtree", "--format=blob", "--generation=2", "-o", update, cwd=example
    )
    update.write_bytes(update.read_bytes()[:-20])
    elf = ROOT / env["CARGO_TARGET_DIR"] / board.target / "release" / "pairtree-firmware"
    torn = emulate(board, elf, *flashed(example / "a.hex"), *flashed(update, 0x3C000))
    assert torn.startswith("slot 0, generation 1")
