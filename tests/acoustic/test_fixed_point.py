import numpy as np
import pytest

from ebs_decoder.acoustic.default.fixed_point import Layer, LayerStack


def random_layer(random, taps, inputs, outputs, places=1, **shape):
    weights = random.normal(size=(taps, inputs, outputs)) / np.sqrt(taps * inputs)
    return Layer.quantised(
        weights, random.normal(size=places * outputs) / 4, random.uniform(0.5, 1, places * outputs), **shape
    )


def in_floats(layers, rows):
    frames = len(rows)
    for layer in layers:
        padded = np.pad(rows, ((20, 20), (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, layer.weights.shape[1], axis=1)[
            :, :: layer.shift
        ]
        output = sum(
            windows[20 + layer.first + k * layer.dilation :][: len(rows) : layer.stride] @ weights
            for k, weights in enumerate(layer.weights.astype(float))
        )
        output = layer.bias + layer.scale * output.reshape(len(output), -1)
        output = np.maximum(output, 0) if layer.rectify else output
        rows = (output + rows if layer.residual else output).reshape(len(output) * layer.split, -1)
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
    ],
)
def test_a_layer_that_could_read_out_of_bounds_is_refused(inputs, shape):
    with pytest.raises(ValueError, match="does not fit"):
        LayerStack([random_layer(np.random.default_rng(0), 3, inputs, 8, **shape)], 40)
