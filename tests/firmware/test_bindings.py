"""The C library, the WebAssembly build and the exported sources, on every kind of model."""

import os
import re

import pytest
from rig.tools import (
    M0,
    ROOT,
    build,
    build_c,
    c_library,
    call,
    counts,
    cross_env,
    emulate,
    export_blob,
    flashed,
    pairtree,
    pairtree_program,
)

FFI = ROOT / "pairtree-infer" / "ffi"
STRICT = ("-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I", FFI / "include")
SLOTS, SLOT_LENGTH = 0x38000, 0x4000


@pytest.fixture(scope="module")
def exported(cases):
    folders = sorted(path.parent for path in cases.glob("*/model.h"))
    assert folders
    return folders


@pytest.fixture(scope="module")
def host_library():
    return build(FFI, call("rustc", "--print", "host-tuple").strip())


@pytest.fixture(scope="module")
def wasm():
    return build(FFI, "wasm32-unknown-unknown", "--crate-type", "cdylib")


def self_test(folder):
    return (*STRICT, "-I", folder, FFI / "tests" / "self_test.c")


def assert_passed(printed):
    result = counts(printed)
    assert (int(result["rows"]) > 0, result["failures"]) == (True, "0")


def test_c_on_the_host(exported, host_library, tmp_path):
    for folder in exported:
        call("cc", *self_test(folder), host_library, "-o", tmp_path / "test")
        assert_passed(call(tmp_path / "test"))


def test_c_on_a_board(board, exported, tmp_path):
    library = c_library(board.target)
    for folder in exported:
        assert_passed(emulate(board, build_c(board, tmp_path / "elf", *self_test(folder), library)))


def test_c_takes_the_newest_slot(board, cases, tmp_path):
    slots = []
    for index in (0, 1):
        path = tmp_path / f"{index}.hex"
        place = ("--address", hex(SLOTS + index * SLOT_LENGTH), "--generation", str(index + 1))
        pairtree("export", cases / "tree.pairtree", "--format", "hex", *place, "-o", path)
        slots += flashed(path)
    defines = (f"-DSLOTS={SLOTS}", f"-DSLOT_LENGTH={SLOT_LENGTH}")
    sources = (*self_test(cases / "tree"), *defines, c_library(board.target))
    assert_passed(emulate(board, build_c(board, tmp_path / "elf", *sources), *slots))


def test_c_updates_flash_that_is_not_mapped(board, cases, tmp_path):
    for generation, name in enumerate(("first.h", "second.h"), start=1):
        image = export_blob(cases / "tree.pairtree", "--generation", str(generation))
        (tmp_path / name).write_text(",".join(map(str, image)) + "\n")
    sources = (*STRICT, "-I", cases / "tree", "-I", tmp_path, FFI / "tests" / "update_test.c")
    elf = build_c(board, tmp_path / "elf", *sources, c_library(board.target))
    assert emulate(board, elf).strip() == "generation=2"


def test_the_library_defines_its_own_functions_and_needs_nothing(board):
    symbols = call("arm-none-eabi-nm", "--extern-only", c_library(board.target))
    header = (FFI / "include" / "pairtree.h").read_text()
    declared = set(re.findall(r"^[a-z].*\b(pairtree_\w+)\(", header, re.MULTILINE))
    assert set(re.findall(r" \w (\S+)$", symbols, re.MULTILINE)) == declared


def test_the_rust_exports_compile_without_warnings(exported):
    for folder in exported:
        (folder / "lib.rs").write_text(
            "#![no_std]\npub mod code;\npub mod model;\npub mod vectors;\n"
        )
        options = ("--edition=2024", "--crate-type=lib", "--emit=metadata", "-Dwarnings")
        call("rustc", *options, "lib.rs", cwd=folder)
        assert (folder / "liblib.rmeta").exists()


def test_webassembly_in_node(cases, wasm):
    env = {"PAIRTREE_WASM": str(wasm), "PAIRTREE_CASES": str(cases)}
    printed = call("node", "--test-reporter=tap", FFI / "tests" / "wasm.test.mjs", env=env)
    assert "# fail 0" in printed


def documented(language, index=0):
    page = (ROOT / "docs" / "c-and-wasm.md").read_text()
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)[index]


def run_documented(index, folder, cases):
    (folder / "offers.pairtree").symlink_to(cases / "tree.pairtree")
    (folder / "pairtree").symlink_to(pairtree_program())
    env = {"PAIRTREE_SOURCE": str(ROOT), "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    return call("bash", "-ec", documented("sh", index), cwd=folder, env=env | cross_env(M0.target))


def test_the_documented_cmake_project_decides_on_a_board(cases, tmp_path):
    assert re.search(r"^action: [01]$", run_documented(0, tmp_path, cases), re.MULTILINE)


def test_the_documented_link_runs_on_the_m0(cases, tmp_path):
    (tmp_path / "main.c").write_text(documented("c"))
    run_documented(2, tmp_path, cases)
    assert emulate(M0, tmp_path / "main.elf").strip() in {"0", "1"}


def test_the_documented_c_runs(cases, host_library, tmp_path):
    (tmp_path / "main.c").write_text(documented("c"))
    call("cc", *STRICT, "-I", cases / "tree", "main.c", host_library, "-o", "main", cwd=tmp_path)
    assert call(tmp_path / "main").strip() in {"0", "1"}


def test_the_documented_javascript_runs(cases, wasm, tmp_path):
    (tmp_path / "main.mjs").write_text(documented("js"))
    (tmp_path / "pairtree.js").symlink_to(FFI / "js" / "pairtree.js")
    (tmp_path / "pairtree.wasm").symlink_to(wasm)
    (tmp_path / "offers.blob").symlink_to(cases / "tree.blob")
    assert call("node", "main.mjs", cwd=tmp_path).strip() in {"0", "1"}
