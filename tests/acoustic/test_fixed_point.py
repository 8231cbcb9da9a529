from dataclasses import replace

import numpy as np
import pytest

from ebs_decoder.acoustic.default.fixed_point import LayerStack
from ebs_decoder.acoustic.default.layers import Layer


def random_layer(random, taps, inputs, outputs, places=1, **shape):
    weights = random.normal(size=(taps, inputs, outputs)) / np.sqrt(taps * inputs)
    return Layer.quantised(
        weights, random.normal(size=places * outputs) / 4, random.uniform(0.5, 1, places * outputs), **shape
    )


def in_floats(layers, rows):
    frames = len(rows)
    stages = []
    for layer, following in zip(layers, [*layers[1:], layers[-1]], strict=True):
        stages.append(rows)
        padded = np.pad(rows, ((20, 20), (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, layer.weights.shape[1], axis=1)[
            :, :: layer.shift
        ]
        windows = padded[:, None] if layer.depthwise else windows
        output = sum(
            windows[20 + layer.first + k * layer.dilation :][: len(rows) : layer.stride]
            @ (np.diag(weights[0]) if layer.depthwise else weights)
            for k, weights in enumerate(layer.weights.astype(float))
        )
        output = layer.bias + layer.scale * output.reshape(len(output), -1)
        output = np.maximum(output, 0) if layer.rectify else output
        output = output + stages[-layer.residual] if layer.residual else output
        output = output.clip(0, 127).round() if following.in_bytes else output
        rows = output.reshape(len(output) * layer.split, -1)
    return rows[:frames]


@pytest.mark.parametrize("frames", [1, 2, 5, 12, 13, 401])
def test_integer_layers_equal_float_layers(frames):
    random = np.random.default_rng(frames)
    layers = [
        random_layer(random, 6, 8, 34, places=17, first=-2, stride=2, shift=2),
        random_layer(random, 3, 102, 10, places=7, first=-1, shift=70),
        random_layer(random, 3, 70, 70, first=-4, dilation=4, residual=True),
        random_layer(random, 1, 70, 36, split=2),
        random_layer(random, 1, 18, 33, rectify=False),
    ]
    rows = random.uniform(-2, 2, (frames, 40)).astype(np.float32)
    np.testing.assert_allclose(LayerStack(layers, 40)(rows), in_floats(layers, rows), atol=0.02)


def byte_layers(random):
    def layer(*size, gain=1.0, offset=0.0, **shape):
        made = random_layer(random, *size, **shape)
        return replace(made, scale=made.scale * np.float32(gain), bias=made.bias + np.float32(offset))

    return [
        layer(6, 16, 32, gain=0.5, places=17, first=-2, stride=2, shift=4, in_bytes=True),
        layer(2, 544, 40, gain=0.05, stride=2, in_bytes=True, rectify=False),
        layer(5, 1, 40, gain=20, offset=64, places=1, first=-3, depthwise=True, rectify=False),
        layer(1, 40, 72, gain=0.5, in_bytes=True),
        layer(1, 72, 40, gain=0.02, in_bytes=True, rectify=False, residual=3),
        layer(1, 40, 48, split=4),
    ]


@pytest.mark.parametrize("frames", [1, 3, 4, 9, 241, 500])
def test_byte_layers_equal_float_layers(frames):
    random = np.random.default_rng(frames)
    layers, rows = byte_layers(random), random.integers(128, size=(frames, 80)).astype(np.float32)
    expected = in_floats(layers, rows)
    assert expected.std() > 0.1
    np.testing.assert_allclose(LayerStack(layers, 80)(rows), expected, atol=0.03)


@pytest.mark.parametrize("outputs", [8, 100, 320])
def test_skipping_zeros_changes_no_sum(outputs):
    random = np.random.default_rng(outputs)
    passed_on = Layer.quantised(np.eye(64)[None], np.zeros(64), in_bytes=True)
    summed = random_layer(random, 1, 64, outputs, in_bytes=True, rectify=False)
    shares = np.linspace(0, 1, 70)[:, None] ** 3  # from rows of zeros to rows with none
    rows = (random.integers(1, 128, (70, 64)) * (random.random((70, 64)) < shares)).astype(np.float32)
    np.testing.assert_array_equal(LayerStack([passed_on, summed], 64)(rows), LayerStack([summed], 64)(rows))


@pytest.mark.parametrize("seed", range(5))
def test_steps_of_any_size_give_the_same_integers(seed):
    random = np.random.default_rng(seed)
    stack = LayerStack(byte_layers(random), 80)
    rows, state = random.integers(128, size=(600 + seed, 80)).astype(np.float32), stack.start()
    *parts, last = np.split(rows, np.sort(random.integers(300, size=60)) + 300 * (seed % 2))
    found = [*(stack.step(part, state, False) for part in parts), stack.step(last, state, True)]
    np.testing.assert_array_equal(np.concatenate(found), stack(rows))


@pytest.mark.parametrize(
    ("inputs", "shape"),
    [
        (42, {}),
        (8, {"shift": -2}),
        (40, {"first": -17}),
        (40, {"first": 1}),
        (40, {"stride": 0}),
        (40, {"dilation": 99}),
        (40, {"split": 3}),
        (40, {"residual": True}),
        (40, {"residual": 2}),
        (40, {"depthwise": True}),
        (40, {"stride": 4}),
    ],
)
def test_a_layer_that_could_read_out_of_bounds_is_refused(inputs, shape):
    with pytest.raises(ValueError, match="does not fit"):
        LayerStack([random_layer(np.random.default_rng(0), 3, inputs, 8, **shape)], 40)
