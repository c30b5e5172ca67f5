import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jink
import numpy as np
import onnx
import onnx.reference
import pytest

POLICY = Path(__file__).resolve().parents[3] / "examples/shoal/policy.onnx"


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {text}').SerializeToString()


def random_feed(rows):
    random = np.random.default_rng(rows)
    return {name: random.standard_normal((rows, n), np.float32) for name, n in (("senses", 12), ("recurrent_in", 32))}


def bits(arrays):
    return [array.tobytes() for array in arrays]


@pytest.fixture(scope="module")
def policy():
    return jink.Model(POLICY)


def test_the_manual(run_page):
    assert run_page("python.md")["actions"].shape == (20, 2)


def test_cook_gives_what_the_program_writes(tmp_path):
    subprocess.run([Path(sys.executable).with_name("cook"), POLICY, "-o", tmp_path / "program.jink"], check=True)
    cooked = jink.cook(POLICY, tmp_path / "package.jink")
    assert cooked == (tmp_path / "program.jink").read_bytes() == (tmp_path / "package.jink").read_bytes()
    assert cooked == jink.cook(POLICY.read_bytes())


def test_describes_the_model(policy):
    assert [(t.name, t.shape, t.dtype, t.state_partner) for t in policy.get_inputs()] == [
        ("senses", ["N", 12], np.float32, None),
        ("recurrent_in", ["N", 32], np.float32, "recurrent_out"),
    ]
    assert policy.metadata["actions"] == "turn, thrust"
    assert policy.fingerprint == jink.Model(jink.cook(POLICY)).fingerprint


@pytest.mark.parametrize("rows", [1, 7, 100])
def test_matches_the_reference_with_the_same_bits_everywhere(policy, rows):
    feed = random_feed(rows)
    results = policy.run(None, feed)
    for got, want in zip(results, onnx.reference.ReferenceEvaluator(str(POLICY)).run(None, feed), strict=True):
        np.testing.assert_allclose(got, want, atol=1e-5, strict=True)
    assert bits(jink.Model(POLICY, isa="portable", threads=2).run(None, feed)) == bits(results)
    assert bits(policy.run(["recurrent_out", "actions"], feed)) == bits(reversed(results))


@pytest.mark.parametrize(
    "rearrange",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        lambda a: a[::-1].copy()[::-1],
        lambda a: np.hstack([a, a])[:, : a.shape[1]],
    ],
)
def test_any_layout_gives_the_same_result(policy, rearrange):
    feed = random_feed(5)
    assert bits(policy.run(None, {k: rearrange(v) for k, v in feed.items()})) == bits(policy.run(None, feed))


def test_runs_in_place_without_copies(policy):
    feed = random_feed(20_000)
    expected = policy.run(None, feed)
    agents = np.hstack([feed["senses"], feed["recurrent_in"]])
    senses, memory, actions = agents[:, :12], agents[:, 12:], np.empty((20_000, 2), np.float32)
    tracemalloc.start()
    results = policy.run(
        None, {"senses": senses, "recurrent_in": memory}, out={"actions": actions, "recurrent_out": memory}
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < senses.nbytes / 4
    assert results[0] is actions
    assert bits([actions, memory]) == bits(expected)


def test_another_thread_sees_a_run_half_done(policy):
    feed, actions = random_feed(200_000), np.full((200_000, 2), np.nan, np.float32)
    thread = threading.Thread(target=lambda: policy.run(["actions"], feed, out={"actions": actions}))
    thread.start()
    seen = set()
    while thread.is_alive():
        seen.add((bool(np.isnan(actions[0, 0])), bool(np.isnan(actions[-1, 0]))))
    assert (False, True) in seen


def test_threads_share_a_model(policy):
    feeds = [random_feed(rows) for rows in range(500, 540)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda feed: bits(policy.run(None, feed)), feeds))
    assert results == [bits(policy.run(None, feed)) for feed in feeds]


def test_batch_on_an_inner_axis():
    source = parse("g (float[2, n, 3] x) => (float[2, n, 3] y) { y = Add(x, x) }")
    model = jink.Model(jink.cook(source, shapes={"x": [2, "N", 3]}))
    x = np.arange(24, dtype=np.float32).reshape(2, 4, 3)
    y = np.empty_like(x)
    assert model.get_outputs()[0].shape == [2, "N", 3]
    np.testing.assert_array_equal(model.run(None, {"x": x})[0], 2 * x)
    model.run(None, {"x": x}, out={"y": y})
    np.testing.assert_array_equal(y, 2 * x)


def test_freezing_inner_outputs_and_other_types():
    source = parse("g (int64[n, 2] x, int64 k) => (bool[n, 2] y) { s = Mul(x, k) y = Greater(s, k) }")
    scaled, greater = jink.Model(jink.cook(source, freeze={"k": 3}, outputs=["s", "y"])).run(
        None, {"x": [[1, 2], [0, 5]]}
    )
    assert scaled.tolist() == [[3, 6], [0, 15]]
    assert greater.tolist() == [[False, True], [False, True]]


def test_noise_follows_seed_key_and_tick():
    source = parse("g (float[n, 4] x, float[n, 4] e) => (float[n, 4] y) { y = Add(x, e) }")
    model, feed = jink.Model(jink.cook(source, noise=["e"])), {"x": np.zeros((2, 4), np.float32)}
    (first,) = model.run(None, feed, seed=5, keys=[7, 8], ticks=[1, 1])
    np.testing.assert_array_equal(model.run(None, feed, seed=5, keys=[8, 7], ticks=[1, 1])[0], first[::-1])
    assert (model.run(None, feed, seed=6, keys=[7, 8], ticks=[1, 1])[0] != first).all()
    assert (model.run(None, feed)[0] != model.run(None, feed)[0]).all()
    assert not model.run(None, feed, noise=False)[0].any()


def test_external_data_from_memory(tmp_path):
    onnx.save(onnx.load(POLICY), tmp_path / "policy.onnx", save_as_external_data=True, location="weights")
    source = (tmp_path / "policy.onnx").read_bytes()
    assert jink.cook(source, files={"weights": (tmp_path / "weights").read_bytes()}) == jink.cook(POLICY)
    with pytest.raises(jink.Error, match="weights"):
        jink.cook(source)


def test_bad_input_is_named(policy, tmp_path):
    feed = random_feed(2)
    for change, error, words in [
        ({"sense": feed["senses"]}, ValueError, "no input 'sense'"),
        ({"senses": np.zeros((2, 12))}, TypeError, "float64.*float32"),
        ({"senses": np.zeros((2, 11), np.float32)}, ValueError, r"\[2, 11\].*\['N', 12\]"),
        ({"senses": np.zeros((3, 12), np.float32)}, ValueError, "number of rows"),
    ]:
        with pytest.raises(error, match=words):
            policy.run(None, feed | change)
    with pytest.raises(ValueError, match="recurrent_in"):
        policy.run(None, {"senses": feed["senses"]})
    with pytest.raises(ValueError, match="each row"):
        policy.run(None, feed, keys=[1])
    with pytest.raises(jink.Error, match="absent"):
        jink.Model(tmp_path / "absent.onnx")
    with pytest.raises(jink.Error):
        jink.Model(jink.cook(POLICY)[:-1])


def test_a_crowd_carries_state_as_a_bare_run_does(policy):
    crowd, feed = jink.Crowd(jink.Model(POLICY), 3), random_feed(3)
    feed["recurrent_in"][:] = 0
    agents = [2**64 - 1, 0, 5]
    for agent in agents:
        crowd.add(agent)

    def tick():
        for agent, senses in zip(agents, feed["senses"], strict=True):
            crowd.observe(agent, {"senses": senses})
        crowd.run()
        return np.stack([crowd.read(agent, "actions") for agent in agents])

    history, snapshots = [], []
    for _ in range(4):
        snapshots.append(crowd.save())
        actions, feed["recurrent_in"] = policy.run(None, feed)
        history.append(actions)
        np.testing.assert_array_equal(tick(), actions, strict=True)
        crowd.reload(jink.Model(POLICY, threads=2))

    crowd.restore(snapshots[2])
    crowd.reset(0)
    crowd.restore(snapshots[1], 5)
    np.testing.assert_array_equal(tick(), [history[2][0], history[0][1], history[1][2]])
    crowd.remove(0)
    assert crowd.agents == [5, 2**64 - 1]


def test_a_crowd_names_bad_input(policy):
    crowd = jink.Crowd(policy, 1)
    crowd.add(1)
    with pytest.raises(jink.Error):
        crowd.add(2)
    with pytest.raises(jink.Error, match="9"):
        crowd.observe(9, {"senses": [0] * 12})
    with pytest.raises(ValueError, match=r"\[3\].*\[12\]"):
        crowd.observe(1, {"senses": [0] * 3})
    with pytest.raises(jink.Error):
        crowd.restore(b"not a snapshot")
    assert crowd.agents == [1]


def test_arrays_have_their_actual_size():
    source = parse(
        "g (float[n, t, 2] x, float[n, t] w) => (float[n, a, b] y, float[n, c] z) "
        "{ y = Transpose<perm=[0, 2, 1]>(x) z = Concat<axis=1>(w, w) }"
    )
    model = jink.Model(jink.cook(source, dims={"t": (0, 9)}))
    assert model.get_lengths() == [jink.Length("t", 0, 9, computed=False)]
    assert model.get_outputs()[0].shape == ["N", 2, "t"]
    for rows, t in [(1, 9), (3, 4), (2, 0)]:
        x = np.arange(rows * t * 2, dtype=np.float32).reshape(rows, t, 2)
        z = np.empty((rows, 2 * t), np.float32)
        (y,) = model.run(["y"], {"x": x, "w": x[..., 0]}, out={"z": z})
        np.testing.assert_array_equal(y, x.transpose(0, 2, 1), strict=True)
        np.testing.assert_array_equal(z, np.tile(x[..., 0], 2))
    for t, w, words in [(10, 10, "'t' is 10.*0 to 9"), (3, 4, "'w' is 4.*t = 3")]:
        with pytest.raises(jink.Error, match=words):
            model.run(None, {"x": np.zeros((1, t, 2), np.float32), "w": np.zeros((1, w), np.float32)})

    crowd = jink.Crowd(model, 3)
    for agent, w in enumerate([[1], [2, 3], [4]]):
        crowd.add(agent)
        crowd.observe(agent, {"x": np.ones((min(agent + 1, 2), 2), np.float32), "w": w})
    with pytest.raises(ValueError, match=r"at most \[9\]"):
        crowd.observe(0, {"w": [0] * 10})
    with pytest.raises(jink.Error, match="agent 2"):
        crowd.run()
    assert [crowd.failure(agent) is None for agent in range(3)] == [True, True, False]
    assert [crowd.read(agent, "z").tolist() for agent in range(2)] == [[1, 1], [2, 3, 2, 3]]


def test_rows_of_a_computed_output_may_differ():
    model = jink.Model(parse("g (float[4] x) => (int64[1, k] y) { y = NonZero(x) }"))
    assert model.run(None, {"x": [0, 5, 0, 6]})[0].tolist() == [[1, 3]]
    (rows,) = model.run(None, {"x": [[0, 0, 0, 0], [1, 1, 1, 0]]})
    assert [row.tolist() for row in rows] == [[[]], [[0, 1, 2]]]
