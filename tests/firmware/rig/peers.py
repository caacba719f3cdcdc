"""The reference tree in emlearn and in irithyll-core."""

import struct
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import emlearn
import emlearn.trees
import numpy as np

from .measure import Vector
from .reference import Node
from .tools import FIRMWARE, Board, RigError, build, build_c, call, counts, emulate, flash_and_ram


@dataclass(frozen=True)
class Peer:
    """C source that defines `peer_load` and `peer_decide`, and what it is built with."""

    feature_type: str
    source: str
    crate: Path | None = None


def _array(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def _child_indices(nodes: list[Node]) -> list[list[int]]:
    index = {id(node): at for at, node in enumerate(nodes)}
    return [[index[id(child)] for child in node.children] or [-1, -1] for node in nodes]


def emlearn_peer(root: Node, method: str, feature_type: str) -> Peer:
    """Convert the tree, presented as scikit-learn would present it."""
    nodes, features = root.preorder(), len(root.box)
    left, right = np.array(_child_indices(nodes)).T
    tree = SimpleNamespace(
        node_count=len(nodes),
        children_left=left,
        children_right=right,
        feature=[node.feature for node in nodes],
        threshold=[float(node.threshold) for node in nodes],
        value=np.array([[[node.score <= 0, node.score > 0]] for node in nodes], dtype=float),
    )
    estimator = SimpleNamespace(tree_=tree, n_features_in_=features, n_classes_=2)
    code = emlearn.trees.Wrapper(estimator, method, feature_type).save("tree", include_proba=False)
    return Peer(
        feature_type,
        f"""{code}
        bool peer_load(void) {{ return true; }}
        int peer_decide(const {feature_type} *row) {{ return tree_predict(row, {features}); }}
        """,
    )


def irithyll_peer(root: Node) -> Peer:
    """Write the tree in irithyll's packed format."""
    nodes, features = root.preorder(), len(root.box)
    leaf_flag = 0x8000
    model = b"IRIT" + struct.pack("<4Hf2I", 1, 1, features, 0, 0, len(nodes), 0)
    for node, children in zip(nodes, _child_indices(nodes), strict=True):
        if node.children:
            model += struct.pack("<f4H", node.threshold, *children, node.feature, 0)
        else:
            model += struct.pack("<f4H", node.score, 0, 0, leaf_flag, 0)
    source = f"""
        bool irithyll_load(const uint8_t *bytes, size_t len);
        int32_t irithyll_decide(const float *row, size_t count);
        static _Alignas(4) const uint8_t model[] = {_array(model)};
        bool peer_load(void) {{ return irithyll_load(model, sizeof model); }}
        int peer_decide(const float *row) {{ return irithyll_decide(row, {features}); }}
    """
    return Peer("float", source, FIRMWARE / "irithyll")


def measure_peer(board: Board, peer: Peer, vectors: list[Vector]) -> tuple[float, int]:
    """Return the instructions a decision, and the flash that code and model take."""
    with tempfile.TemporaryDirectory() as folder:
        source, elf = Path(folder, "peer.c"), Path(folder, "elf")
        headers = "".join(f"#include <{name}.h>\n" for name in ("stdbool", "stddef", "stdint"))
        source.write_text(headers + peer.source)
        Path(folder, "rows.h").write_text(f"""
            #define ROWS {len(vectors)}
            typedef {peer.feature_type} feature;
            static const feature rows[][{len(vectors[0].features)}] =
                {_array(_array(vector.features) for vector in vectors)};
            static const int32_t actions[] = {_array(vector.action for vector in vectors)};
        """)
        libraries = [build(peer.crate, board.target)] if peer.crate else []
        sections = ("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")
        inputs = (*sections, "-I", folder, "-I", emlearn.includedir, source, *libraries, "-lm")
        result = counts(emulate(board, build_c(board, elf, FIRMWARE / "c" / "count.c", *inputs)))
        if result["mismatches"] != "0":
            message = f"a peer decides {result['mismatches']} rows differently"
            raise RigError(message)
        roots = ("-nostartfiles", "-Wl,--entry=peer_decide,--undefined=peer_load")
        link = (*board.gcc_flags, "-O2", "--specs=nano.specs", f"-T{FIRMWARE}/footprint.ld")
        call("arm-none-eabi-gcc", *link, *roots, *inputs, "-o", elf)
        ticks = int(result["ticks"])
        return ticks / board.ticks_per_instruction / len(vectors), flash_and_ram(elf)[0]
