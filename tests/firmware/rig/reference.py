"""The tree and rows on which instructions are counted.

They are made here and not trained, so that a change to a learner cannot move the counts. The blob
is written from `docs/format.md` alone, which also tests that page.
"""

import dataclasses
import math
import random
import struct
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import cbor2

from .measure import Vector
from .tools import pairtree

FEATURES = 10
SPLITS = 63
ROWS = 200
MEAN_DEPTH = 7.8

# Values are even and thresholds odd, so that peers with 16-bit integers decide alike.
Box = list[range]
WHOLE = range(0, 30_000, 2)


@dataclass
class Node:
    """A split or, without children, a leaf."""

    box: Box
    depth: int
    score: int = 0
    feature: int = 0
    threshold: int = 0
    children: tuple["Node", ...] = ()

    def preorder(self) -> list["Node"]:
        """Return this node and all below it, left before right."""
        return [self, *(node for child in self.children for node in child.preorder())]

    def splits(self) -> list["Node"]:
        """Return the splits in the order stored."""
        return [node for node in self.preorder() if node.children]

    def leaves(self) -> list["Node"]:
        """Return the leaves from left to right."""
        return [node for node in self.preorder() if not node.children]


def tree(splits: int = SPLITS, features: int = FEATURES) -> Node:
    """Grow a tree in which every leaf can be reached, and sibling leaves disagree."""
    rng = random.Random(0)
    root = Node([WHOLE] * features, 0)
    for _ in range(splits):
        node = rng.choice(root.leaves())
        node.feature = rng.choice([at for at, values in enumerate(node.box) if len(values) > 1])
        values = node.box[node.feature]
        middle = len(values) // 2
        node.threshold = values[middle] - 1
        sides = zip((values[:middle], values[middle:]), rng.sample((-1, 1), 2), strict=True)
        node.children = tuple(
            Node(
                [*node.box[: node.feature], side, *node.box[node.feature + 1 :]],
                node.depth + 1,
                sign * rng.randint(1, 30_000),
            )
            for side, sign in sides
        )
    return root


def rows(root: Node) -> tuple[list[Vector], list[Node]]:
    """Return rows whose mean depth is exactly `MEAN_DEPTH`, and the leaf of each."""
    rng = random.Random(0)
    leaves = root.leaves()
    reached = rng.choices(leaves, k=ROWS)
    while missing := round(ROWS * MEAN_DEPTH) - sum(leaf.depth for leaf in reached):
        at, other = rng.randrange(ROWS), rng.choice(leaves)
        if abs(missing - (other.depth - reached[at].depth)) < abs(missing):
            reached[at] = other
    vectors = [
        Vector([rng.choice(values) for values in leaf.box], leaf.score, int(leaf.score > 0))
        for leaf in reached
    ]
    return vectors, reached


def negative(root: Node) -> tuple[bytes, list[Vector]]:
    """Return the blob and the rows, with every threshold and value moved below 0."""
    shift = -WHOLE.stop
    return blob(root, shift), [
        dataclasses.replace(vector, features=[value + shift for value in vector.features])
        for vector in rows(root)[0]
    ]


def with_blanks(root: Node) -> tuple[bytes, list[Vector]]:
    """Return the blob, and the rows blanked wherever every split on their path sends them right."""
    return blob(root), [
        dataclasses.replace(
            vector,
            features=[
                math.nan if values.stop == WHOLE.stop else value
                for value, values in zip(vector.features, leaf.box, strict=True)
            ],
        )
        for vector, leaf in zip(*rows(root), strict=True)
    ]


def _varint(number: int) -> bytes:
    low, high = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + _varint(high) if high else bytes([low])


def blob(root: Node, shift: int = 0, fingerprint: int = 0) -> bytes:
    """Write the tree in the narrow layout, with `shift` added to every threshold."""
    splits, leaves = root.splits(), root.leaves()
    number = {id(split): at for at, split in enumerate(splits)}
    number |= {id(leaf): len(splits) + 2 * at + (leaf.score > 0) for at, leaf in enumerate(leaves)}
    body = b""
    for split in splits:
        left, right = (number[id(child)] for child in split.children)
        body += struct.pack(
            "<fI", split.threshold + shift, split.feature | left << 10 | right << 21
        )
    body += struct.pack(f"<{len(leaves)}h", *(leaf.score for leaf in leaves))
    header = b"".join(map(_varint, (len(root.box), 2, 0, 0, 0, len(splits), 0, 0, 0)))
    length = _varint(len(body))
    padding = -(len(header) + 1 + len(length)) % 4
    message = header + _varint(padding) + bytes(padding) + length + body
    checked = struct.pack("<2I", 16 + len(message), fingerprint) + message
    return b"\xb7PT\x01" + struct.pack("<I", zlib.crc32(checked)) + checked


def _stored_nodes(root: Node, leaf: dict[str, object]) -> list[dict[str, object]]:
    nodes = root.preorder()
    index = {id(node): at for at, node in enumerate(nodes)}

    def split(node: Node) -> dict[str, object]:
        rule = {"AtMost": float(node.threshold)}
        left, right = (index[id(child)] for child in node.children)
        test = {"feature": node.feature, "rule": rule, "blank_left": False}
        return {"test": test, "left": left, "right": right}

    return [leaf | {"score": it.score, "split": split(it) if it.children else None} for it in nodes]


def c_code(root: Node) -> str:
    """Export the tree as C, from a model file that is trained and then given this tree instead."""
    with tempfile.TemporaryDirectory() as folder:
        table, model = Path(folder, "table.csv"), Path(folder, "model")
        names = [f"x{at}" for at in range(len(root.box))]
        lines = (f"{row % 4 + 0.5}," * len(names) + str(row % 4 // 2) for row in range(400))
        table.write_text("\n".join([",".join([*names, "y"]), *lines]))
        costs = ("--label", "y", "--cost-fp", "1", "--cost-fn", "1", "--criterion", "pair")
        pairtree("train", table, *costs, "--features", ",".join(names), "-o", model)
        stored = model.read_bytes()
        length, fingerprint = struct.unpack_from("<2I", stored, 8)
        version, host = stored[length + 16 : length + 17], cbor2.loads(stored[length + 17 :])
        trained = host["ensemble"]["trees"][0]
        trained["nodes"] = _stored_nodes(root, trained["nodes"][0])
        host["training"].pop("node_costs", None)
        message = version + cbor2.dumps(host)
        frame = b"PTHS" + struct.pack("<QI", len(message), zlib.crc32(message))
        model.write_bytes(blob(root, fingerprint=fingerprint) + frame + message)
        return pairtree("export", model, "--format", "c-code")
