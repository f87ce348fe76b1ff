"""The same encoder-decoder in the lab, in Keras and in PyTorch. Each runs in a process of its own."""

import importlib
import os
import time

import numpy as np
import psutil

BATCH = 32
_prepared = {}


def confine(library, cores):
    """Importing is left out of every figure."""
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:cores])
    os.environ |= {"OMP_NUM_THREADS": str(cores), "TF_CPP_MIN_LOG_LEVEL": "3"}
    os.environ |= {"TF_NUM_INTRAOP_THREADS": str(cores), "TF_NUM_INTEROP_THREADS": str(cores)}
    importlib.import_module(library)


def _examples(count, length):
    """One-hot sources, one-hot decoder inputs, and targets."""
    source = np.random.default_rng(0).integers(0, 10, (count, length))
    target, one_hot = source[:, ::-1].copy(), np.eye(10, dtype=np.float32)
    return one_hot[source], one_hot[np.pad(target[:, :-1], [(0, 0), (1, 0)])], target


def lab(hidden, length, steps):
    from s2s.data import dataset
    from s2s.engine import trainer
    from s2s.runs.defaults import resolve

    given = {"hidden": hidden, "length": length, "examples": steps * BATCH * 5 // 4}
    settings = resolve({"recipe": "classic-teacher-forced"} | given)
    run = trainer.begin(settings, data := dataset.generate(settings))

    def epoch():
        trainer.take_steps(run, data, steps)

    return epoch


def _keras_model(hidden, length, **options):
    import keras

    source, fed = keras.Input((length, 10)), keras.Input((length, 10))
    _, *state = keras.layers.LSTM(hidden, return_state=True)(source)
    outputs = keras.layers.LSTM(hidden, return_sequences=True)(fed, initial_state=state)
    model = keras.Model([source, fed], keras.layers.Dense(10, activation="softmax")(outputs))
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"], **options)
    return model


def keras_fit(hidden, length, steps, **options):
    import keras

    model, (*inputs, target) = _keras_model(hidden, length, **options), _examples(steps * BATCH, length)

    def epoch():
        # `fit` idles for up to a second as it closes its input pipeline, which is no part of a step.
        times = []
        clock = keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda batch, logs: times.append(time.perf_counter())
        )
        model.fit(inputs, target, BATCH, verbose=0, callbacks=[clock])
        return time.perf_counter() - times[-1]

    return epoch


def keras_compiled(hidden, length, steps):
    return keras_fit(hidden, length, steps, jit_compile=True, steps_per_execution=min(steps, 100))


def pytorch(hidden, length, steps):
    import torch

    encoder, decoder = (torch.nn.LSTM(10, hidden, batch_first=True) for _ in range(2))
    scores = torch.nn.Linear(hidden, 10)
    optimiser = torch.optim.Adam(torch.nn.ModuleList([encoder, decoder, scores]).parameters(), fused=True)
    source, fed, target = map(torch.from_numpy, _examples(steps * BATCH, length))

    def epoch():
        for rows in torch.randperm(len(source)).split(BATCH):
            logits = scores(decoder(fed[rows], encoder(source[rows])[1])[0])
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits.flatten(0, 1), target[rows].flatten()).backward()
            optimiser.step()

    return epoch


def time_an_epoch(make, *shape):
    """The first call for a shape includes building and compiling."""
    started = time.perf_counter()
    if shape not in _prepared:
        _prepared[shape] = make(*shape)
    idle = _prepared[shape]() or 0
    return time.perf_counter() - started - idle


def classic_in_keras():
    started = time.perf_counter()
    *inputs, target = _examples(5000, 5)
    _keras_model(16, 5).fit(inputs, target, BATCH, epochs=50, validation_split=0.2, verbose=0)
    return time.perf_counter() - started


def in_the_lab(**settings):
    """The seconds for the whole run, and until it first reached 99%."""
    import s2s

    started = time.perf_counter()
    points = s2s.train(**settings).run.points
    return time.perf_counter() - started, next((p.seconds for p in points if p.val_exact_match >= 0.99), None)


def steps_and_loss(**settings):
    import s2s

    run = s2s.train(**settings).run
    return run.training_seconds, run.points[-1].loss


def addition_in_keras():
    """Seconds to 99% with the recipe of Keras's addition example: 50,000 distinct pairs, input reversed."""
    import keras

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
        model.fit(x[:45_000], y[:45_000], BATCH, verbose=0)
        if (model.predict(x[45_000:], 1000, verbose=0).argmax(-1) == y[45_000:]).all(axis=1).mean() >= 0.99:
            return time.perf_counter() - started
    raise RuntimeError("The Keras recipe did not reach 99% in 60 epochs.")
