"""Write the benchmark's generated models into a folder: an MLP and a forest in generated/, and layers in layers/."""

import sys
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Layer = tuple[NDArray[np.float32], NDArray[np.float32]]

# Inputs by outputs: the first, inner and last layers that policies have.
LAYER_SIZES = [
    (8, 64),
    (675, 64),
    (243, 512),
    (64, 64),
    (128, 128),
    (256, 256),
    (512, 512),
    (1024, 1024),
    (256, 2),
    (512, 39),
]


def random_layer(random: np.random.Generator, depth: int, width: int) -> Layer:
    weights = random.normal(scale=(2 / depth) ** 0.5, size=(depth, width))
    return weights.astype(np.float32), random.normal(scale=0.1, size=width).astype(np.float32)


def save_mlp(layers: list[Layer], path: Path) -> None:
    """Dense layers from x to y, with a ReLU between each two."""
    nodes, constants = [], []
    value = "x"
    for index, (weights, bias) in enumerate(layers):
        if index > 0:
            nodes.append(helper.make_node("Relu", [value], [f"relu{index}"]))
            value = f"relu{index}"
        result = "y" if index == len(layers) - 1 else f"dense{index}"
        nodes.append(helper.make_node("Gemm", [value, f"weights{index}", f"bias{index}"], [result]))
        constants += [
            numpy_helper.from_array(weights, f"weights{index}"),
            numpy_helper.from_array(bias, f"bias{index}"),
        ]
        value = result
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["N", len(layers[0][0])])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, ["N", len(layers[-1][1])])
    graph = helper.make_graph(nodes, path.stem, [x], [y], constants)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path)


def save_forest(random: np.random.Generator, path: Path) -> None:
    """100 full regression trees of depth 8 on 32 features. Node i of a tree has the children 2i + 1 and 2i + 2."""
    trees, branches, features = 100, 2**8 - 1, 32
    ids = np.tile(np.arange(2 * branches + 1), trees)
    tree_ids = np.repeat(np.arange(trees), 2 * branches + 1)
    is_leaf = ids >= branches
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=ids.tolist(),
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=random.integers(features, size=len(ids)).tolist(),
        nodes_values=random.uniform(-0.5, 0.5, size=len(ids)).tolist(),
        nodes_truenodeids=np.where(is_leaf, 0, 2 * ids + 1).tolist(),
        nodes_falsenodeids=np.where(is_leaf, 0, 2 * ids + 2).tolist(),
        target_treeids=tree_ids[is_leaf].tolist(),
        target_nodeids=ids[is_leaf].tolist(),
        target_ids=[0] * int(is_leaf.sum()),
        target_weights=random.normal(size=int(is_leaf.sum())).tolist(),
    )
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["N", features])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, ["N", 1])
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid("ai.onnx.ml", 1)]
    onnx.save(
        helper.make_model(helper.make_graph([node], path.stem, [x], [y]), ir_version=8, opset_imports=opsets), path
    )


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    for depth, width in LAYER_SIZES:
        weights, bias = random_layer(random, depth, width)
        path = folder / "layers" / f"{depth}x{width}.onnx"
        save_mlp([(weights, bias)], path)
        np.savez(f"{path}.npz", weights=weights, bias=bias)
    save_mlp([random_layer(random, 1024, 1024) for _ in range(4)], folder / "generated" / "mlp_16mb.onnx")
    save_forest(random, folder / "generated" / "forest_100.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
