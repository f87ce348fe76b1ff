"""Keras: the tutorial's encoder-decoder, and the lab's own model files with nothing swapped."""

import importlib
import time

import keras
import numpy as np

from benchmarks.peers import Work


def _classic(work):
    source, fed = keras.Input((work.length, 10)), keras.Input((work.length, 10))
    _, *state = keras.layers.LSTM(work.hidden, return_state=True)(source)
    outputs = keras.layers.LSTM(work.hidden, return_sequences=True)(fed, initial_state=state)
    return keras.Model([source, fed], keras.layers.Dense(10)(outputs))


def _stock(work):
    options = {"hidden": work.hidden, "layers": work.layers, "dropout": work.noise}
    if work.sentences:
        options |= {"positions": "rotary"} | ({"tied": True} if work.model == "transformer" else {})
    return importlib.import_module(f"s2s.models.{work.model}").build(*[work.symbols] * 3, **options)


def _ready(work, steps, **options):
    """The model, its inputs and its targets. It is spared label smoothing, which needs dense targets."""
    (*inputs, target), classic = work.examples(steps), work.model == "teacher-forced"
    model = (_classic if classic else _stock)(work)
    optimiser = keras.optimizers.AdamW(global_clipnorm=1.0) if work.sentences else "adam"
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(optimiser, loss, metrics=["accuracy"], **options)
    return model, [np.eye(10, dtype=np.float32)[ids] if classic else ids for ids in inputs], target


def fit(work, steps, **options):
    model, inputs, target = _ready(work, steps, **options)

    def epoch():
        # `fit` sets up an input pipeline and idles as it closes it, which is no part of a step.
        times, started = [], time.perf_counter()

        def note(batch, logs):
            times.append(time.perf_counter())

        clock = keras.callbacks.LambdaCallback(on_train_batch_begin=note, on_train_batch_end=note)
        model.fit(inputs, target, work.batch, verbose=0, callbacks=[clock])
        return time.perf_counter() - times[-1] + times[0] - started

    return epoch


def compiled(work, steps):
    return fit(work, steps, jit_compile=True, steps_per_execution=min(steps, 100))


def classic():
    started = time.perf_counter()
    model, inputs, target = _ready(work := Work("teacher-forced", 16, 5), 156)
    model.fit(inputs, target, work.batch, epochs=50, validation_split=0.2, verbose=0)
    return time.perf_counter() - started


def addition():
    """Seconds to 99% with the recipe of Keras's addition example: 50,000 distinct pairs, input reversed."""
    started, rng, symbols, pairs = time.perf_counter(), np.random.default_rng(0), "0123456789+ ", {}
    while len(pairs) < 50_000:
        a, b = (int(rng.integers(10 ** rng.integers(1, 4))) for _ in range(2))
        pairs.setdefault(frozenset((a, b)), (f"{a}+{b}".ljust(7)[::-1], str(a + b).ljust(4)))
    rows = [[[*map(symbols.index, text)] for text in pair] for pair in rng.permutation(list(pairs.values()))]
    x, y = np.eye(12, dtype=np.float32)[[row[0] for row in rows]], np.array([row[1] for row in rows])
    layers = keras.layers
    stack = [layers.LSTM(128), layers.RepeatVector(4), layers.LSTM(128, return_sequences=True)]
    model = keras.Sequential([keras.Input((7, 12)), *stack, layers.Dense(12, activation="softmax")])
    model.compile("adam", "sparse_categorical_crossentropy")
    for _ in range(60):
        model.fit(x[:45_000], y[:45_000], 32, verbose=0)
        if (model.predict(x[45_000:], 1000, verbose=0).argmax(-1) == y[45_000:]).all(axis=1).mean() >= 0.99:
            return time.perf_counter() - started
    raise RuntimeError("The Keras recipe did not reach 99% in 60 epochs.")
