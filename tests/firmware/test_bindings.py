"""The C library, the WebAssembly build and the exported sources, on every kind of model."""

import re

import pytest
from rig.tools import ROOT, build, build_c, call, counts, emulate, flashed, pairtree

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
    library = build(FFI, board.target)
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
    sources = (*self_test(cases / "tree"), *defines, build(FFI, board.target))
    assert_passed(emulate(board, build_c(board, tmp_path / "elf", *sources), *slots))


def test_the_rust_exports_compile_without_warnings(exported):
    for folder in exported:
        (folder / "lib.rs").write_text("#![no_std]\npub mod model;\npub mod vectors;\n")
        options = ("--edition=2024", "--crate-type=lib", "--emit=metadata", "-Dwarnings")
        call("rustc", *options, "lib.rs", cwd=folder)
        assert (folder / "liblib.rmeta").exists()


def test_webassembly_in_node(cases, wasm):
    env = {"PAIRTREE_WASM": str(wasm), "PAIRTREE_CASES": str(cases)}
    printed = call("node", "--test-reporter=tap", FFI / "tests" / "wasm.test.mjs", env=env)
    assert "# fail 0" in printed


def documented(language):
    page = (ROOT / "docs" / "c-and-wasm.md").read_text()
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)[0]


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
