"""A BERT encoder on ONNX Runtime with 8-bit weights: four times as fast as PyTorch in float32.

The graph is put together from the published weights, which takes a second and needs no export.
"""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.cores import cores
from storytok.errors import import_extra

# ONNX Runtime reports to its maker unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
onnx, onnxruntime, safetensors = (
    import_extra(module, extra="accurate", purpose="Accurate tagging")
    for module in ("onnx", "onnxruntime", "safetensors.numpy")
)

Array = NDArray[Any]
_FUSED = "com.microsoft"  # the domain of ONNX Runtime's fused operators


class CpuNetwork:
    """Gives each window of token ids its mean states at some depths, side by side."""

    def __init__(self, file: Path, config: Mapping[str, Any], depths: Sequence[int]) -> None:
        weights = safetensors.load_file(file)
        self._words = weights["embeddings.word_embeddings.weight"]
        segment = weights["embeddings.token_type_embeddings.weight"][0]
        self._places = weights["embeddings.position_embeddings.weight"] + segment
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a window is too small to share among cores
        graph = _Graph(weights, config).serialized(depths)
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __call__(self, windows: Sequence[list[int]]) -> NDArray[np.float32]:
        # Activations are scaled by the largest in their batch, so each window is a batch.
        with ThreadPoolExecutor(cores()) as pool:
            return np.vstack(list(pool.map(lambda ids: self.run(np.array([ids])), windows)))

    def run(self, ids: Array) -> Array:
        """Encode rows of one length together."""
        words = self._words[ids]
        places = np.repeat(self._places[None, : ids.shape[1]], len(ids), axis=0)
        states = self._session.run(None, {"words": words, "places": places})
        return np.hstack([state.mean(axis=1) for state in states])


class _Graph:
    def __init__(self, weights: Mapping[str, Array], config: Mapping[str, Any]) -> None:
        self._weights, self._config = weights, config
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def serialized(self, depths: Sequence[int]) -> bytes:
        states = [self._add_and_norm("words", "places", "embeddings")]
        for layer in range(max(depths)):
            states.append(self._layer(states[-1], f"encoder.layer.{layer}"))
        shape = ["rows", "tokens", self._config["hidden_size"]]
        inputs, outputs = (
            [onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, shape) for n in names]
            for names in (["words", "places"], [states[depth] for depth in depths])
        )
        graph = onnx.helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        opsets = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid(_FUSED, 1)]
        model = onnx.helper.make_model(graph, ir_version=9, opset_imports=opsets)
        return bytes(model.SerializeToString())

    def _layer(self, states: str, name: str) -> str:
        parts = (
            self._dense(states, f"{name}.attention.self.{p}") for p in ("query", "key", "value")
        )
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *parts, num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        states = self._add_and_norm(attended, states, f"{name}.attention.output")
        inner = self._node("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        return self._add_and_norm(
            self._dense(inner, f"{name}.output.dense"), states, f"{name}.output"
        )

    def _dense(self, states: str, name: str) -> str:
        matrix, bias = self._weights[f"{name}.weight"].T, self._weights[f"{name}.bias"]
        steps = np.abs(matrix).max(axis=0) / 127
        rounded, zeros = np.rint(matrix / steps).astype(np.int8), np.zeros(len(steps), np.int8)
        return self._node("DynamicQuantizeMatMul", states, rounded, steps, zeros, bias)

    def _add_and_norm(self, states: str, skipped: str, name: str) -> str:
        scale, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._node("SkipLayerNormalization", states, skipped, scale, bias, epsilon=epsilon)

    def _node(self, operator: str, *inputs: str | Array, **attributes: float) -> str:
        """Add an operator on earlier outputs and constants, and return its output's name."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"node{len(self._nodes)}"
        node = onnx.helper.make_node(operator, names, [output], domain=_FUSED, **attributes)
        self._nodes.append(node)
        return output

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(onnx.numpy_helper.from_array(array, name))
        return name
