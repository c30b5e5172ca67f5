"""Models of a signal, pulsed by tract and run pulse by pulse in both engines."""

import json
from pathlib import Path

import cases
import numpy as np
import onnx
import onnx.parser
import tract

PULSE, PULSES = 4, 6
CONSTANTS = {
    "taps": cases.random_array([3, 3, 3], 1),
    "long_taps": cases.random_array([3, 3, 4], 2),
    "bias": cases.random_array([3], 3),
    "gru_w": cases.random_array([1, 12, 3], 4),
    "gru_r": cases.random_array([1, 12, 4], 5, -0.5, 0.5),
    "lstm_w": cases.random_array([1, 16, 3], 6),
    "lstm_r": cases.random_array([1, 16, 4], 7, -0.5, 0.5),
    "start": cases.random_array([1, 1, 4], 8),
    "margins": np.array([0, 0, 3, 0, 0, 1], np.int64),
    "half": np.array(0.5, np.float32),
    "time": np.array(2, np.int64),
    "two": np.array([2], np.int64),
    "end": np.array([2**63 - 1], np.int64),
}
GRU = "t = Transpose<perm=[2,0,1]>({}) y = GRU<hidden_size=4,linear_before_reset={}>(t, gru_w, gru_r, , , start)"
LSTM = "t = Transpose<perm=[2,0,1]>({}) y = LSTM<hidden_size=4>(t, lstm_w, lstm_r)"
BODIES = {
    "valid": "y = Conv(x, taps, bias)",
    "causal": "a = Conv<pads=[4,0],dilations=[2]>(x, taps, bias) b = Tanh(a) y = Conv<pads=[2,0]>(b, taps)",
    "centred_residual": "a = Conv<pads=[1,1]>(x, taps, bias) b = Conv<pads=[3,3],dilations=[3]>(a, taps) y = Add(b, x)",
    "strided": "a = Conv<strides=[2],pads=[1,1]>(x, long_taps, bias) y = Conv<pads=[1,1]>(a, taps)",
    "max_pool": "y = MaxPool<kernel_shape=[3]>(x)",
    "constant_pad": "a = Conv(x, taps, bias) y = Pad(a, margins, half)",
    "edge_pad": 'a = Conv(x, taps, bias) y = Pad<mode="edge">(a, margins)',
    "crop": "y = Slice(x, two, end, two)",
    "running_sum": "y = CumSum(x, time)",
    "late_running_sum": "a = Conv(x, taps, bias) y = CumSum<exclusive=1>(a, time)",
    "gru": GRU.format("x", 0),
    "late_gru": "a = Conv(x, long_taps, bias) " + GRU.format("a", 0),
    "late_fused_gru": "a = Conv<dilations=[3]>(x, taps, bias) " + GRU.format("a", 1),
    "lstm": LSTM.format("x"),
    "late_lstm": "a = Conv(x, taps, bias) " + LSTM.format("a"),
}


def pulse(body: str, folder: Path) -> tract.Model:
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18]> g (float[1,3,S] x) => () {{ {body} }}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in CONSTANTS.items())
    model.graph.output.append(onnx.ValueInfoProto(name="y"))
    onnx.save(model, folder / "model.onnx")
    pulsed = tract.onnx().load(folder / "model.onnx").into_model()
    pulsed.transform(tract.Pulse(PULSE, symbol="S"))
    tract.nnef().with_pulse().write_model_to_tar(pulsed, folder / "model.nnef.tar")
    return pulsed


def generate(root: Path, _: list[Path]) -> None:
    """A case compares its last pulse. Those with few pulses stop just after the delay, where the padding shows."""
    for name, body in BODIES.items():
        for pulses in (0, PULSES):
            for flags in ([], ["--keep-state"] if name != "crop" else ["--no-optimize"]):
                folder = root / f"{name}_{pulses}{''.join(flags)}"
                folder.mkdir(parents=True)
                add_case(folder, pulse(body, folder), pulses, flags)


def add_case(folder: Path, model: tract.Model, pulses: int, flags: list[str]) -> None:
    delay, axis = (int(model.property(f"pulse.{key}").to_numpy()[0]) for key in ("delay", "output_axes"))
    state = model.into_runnable().spawn_state()
    count = given = 0
    while count < pulses or given <= delay:
        x = cases.random_array([1, 3, PULSE], count)
        cases.write_arrays(folder / f"pulse{count}.npz", {"x": x})
        y = state.run([x])[0].to_numpy()
        count, given = count + 1, given + y.shape[axis]
    cases.write_arrays(folder / "expected.npz", {"y": y})
    early = max(delay - (given - y.shape[axis]), 0)
    (folder / "case.json").write_text(json.dumps({"cook": flags, "pulses": count, "axis": axis, "early": early}))


def check(folder: Path, programs: Path) -> list[str]:
    case = json.loads((folder / "case.json").read_text())
    cases.call(programs / "cook", folder / "model.nnef.tar", "-o", folder / "model.jink", *case["cook"])
    inputs = [f"--input={folder}/pulse{index}.npz" for index in range(case["pulses"])]
    cases.call(programs / "jink", "run", folder / "model.jink", *inputs, "--save", folder / "outputs.npz")
    got, expected = (
        {"y": np.delete(cases.read_arrays(folder / name)["y"], range(case["early"]), case["axis"])}
        for name in ("outputs.npz", "expected.npz")
    )
    cases.compare(got, expected, 1e-4)
    return []
