"""What an exported script has besides its model and its task. This file is only read, and never imported.

An export takes the definitions that it needs, and gives each constant that is `...` here the run's value.
Of an `if` on one of `script.variants`, only the branch that applies is written.
`+ CLOSED` becomes `+ 1` where rows close with an end token, and is left out elsewhere.
"""
# mypy: ignore-errors
# ruff: noqa: F821, SIM102, SIM108

import argparse
import contextlib
import csv
import json
import math
import sys
from collections import namedtuple
from functools import cache
from pathlib import Path
from random import Random

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from s2s.data.dataset import is_held_out
from s2s.engine.decoding import SPARE_STEPS
from s2s.errors import Refusal
from s2s.runs.plan import DECAY_SHARE, WARM_UP_STEPS
from s2s.runs.summary import cut_off, never_seen
from s2s.text import MAX_TOKENS

ARCHITECTURE = ...
MARKS = ...  # numbered before the symbols
PAD = ...  # fills up a short source
START = ...  # fed to the decoder first
END = ...  # closes every source and every target
UNKNOWN = ...  # stands for a symbol that was not in training
Vocabulary = namedtuple("Vocabulary", "source target longest_source longest_target")


def make_model(vocabulary):
    if HAS_MARKS:
        sources, targets = len(MARKS + vocabulary.source), len(MARKS + vocabulary.target)
        sizes = sources, targets, targets  # of what is read, what is fed back, and what is written
    else:
        sources, targets = len(vocabulary.source), len(vocabulary.target)
        sizes = max(sources, PAD + 1), max(targets, START + 1), targets
    if OWN_MODEL:
        model = build(*sizes, **ARCHITECTURE)
        model((np.ones((1, 2), "int32"),) * 2)  # a subclass makes its weights at its first call
        return model
    elif REPEATS:
        return build(*sizes, steps=vocabulary.longest_target + CLOSED, **ARCHITECTURE)
    elif LEARNS_PLACES:
        source, target = vocabulary.longest_source + CLOSED, vocabulary.longest_target + CLOSED
        return build(*sizes, longest_source=source, longest_target=target, **ARCHITECTURE)
    else:
        return build(*sizes, **ARCHITECTURE)


def numbered(rows, symbols, unknown, padding, width):
    """Rows of tokens as an array of numbers, filled up on the right to at least `width`."""
    if HAS_MARKS:
        ids = {symbol: n for n, symbol in enumerate(symbols, len(MARKS))}
        rows = [[ids.get(token, unknown) for token in row] + [END] for row in rows]
    else:
        ids = {symbol: n for n, symbol in enumerate(symbols)}
        rows = [[ids.get(token, unknown) for token in row] for row in rows]
    return keras.utils.pad_sequences(rows, max(width, *map(len, rows)), padding="post", value=padding)


def source_numbers(vocabulary, sources):
    if REVERSED:
        rows = [task.source_tokens(source)[::-1] for source in sources]  # last token first
    else:
        rows = [task.source_tokens(source) for source in sources]
    if READS_PADDING:
        width = vocabulary.longest_source + CLOSED  # the model reads its padding, as in training
        return numbered(rows, vocabulary.source, UNKNOWN, PAD, width)  # (B, S)
    else:
        return numbered(rows, vocabulary.source, UNKNOWN, PAD, 0)  # (B, S)


if REPEATS:

    @cache
    def traced(model, steps):
        """The same layers as a TensorFlow graph, with the context vector repeated `steps` times."""
        repeat = keras.layers.RepeatVector
        layers = [repeat(steps) if isinstance(layer, repeat) else layer for layer in model.layers]
        longer = keras.Sequential([keras.Input((None,), dtype="int32"), *layers])
        return tf.function(longer, input_signature=[tf.TensorSpec((None, None), "int32")])

else:

    @cache
    def traced(model):
        """The model as a TensorFlow graph, which is many times quicker to call."""
        ids = tf.TensorSpec((None, None), "int32")
        return tf.function(lambda source, fed: model((source, fed)), input_signature=[ids, ids])


def greedy(model, vocabulary, source):
    """The number of the likeliest token at each step."""
    ids = source_numbers(vocabulary, [source])  # (1, S)
    steps = len(task.source_tokens(source))
    if HAS_MARKS:
        steps = max(steps, vocabulary.longest_target) + 1 + SPARE_STEPS  # in case it never writes END
    if READS_TOKENS:
        if LANGUAGE_MODEL:  # what was typed begins the line
            known = {symbol: n for n, symbol in enumerate(vocabulary.target, len(MARKS))}
            written = [known[token] for token in task.target_tokens(task.fold(source)) if token in known]
            steps += len(written)
        else:
            written = []
        if HAS_MARKS:
            while len(written) < steps and END not in written:
                logits = traced(model)(ids, np.int32([[START, *written]]))  # it is fed what it has written
                written.append(int(np.argmax(logits[0, len(written)])))
        else:
            for step in range(steps):
                logits = traced(model)(ids, np.int32([[START, *written]]))  # it is fed what it has written
                written.append(int(np.argmax(logits[0, step])))
    elif REPEATS:
        written = np.argmax(traced(model, steps)(ids)[0], axis=-1).tolist()
    else:
        logits = traced(model)(ids, np.zeros((1, steps), "int32"))  # it never reads what it has written
        written = np.argmax(logits[0], axis=-1).tolist()
    if HAS_MARKS:
        return written[: written.index(END) + 1] if END in written else written
    else:
        return written


def draw_line(model, vocabulary, rng):
    """Each token is drawn with the probability that the model gives it."""
    ids, written = source_numbers(vocabulary, [""]), []
    while len(written) <= vocabulary.longest_target + SPARE_STEPS and END not in written:
        scores = np.float64(traced(model)(ids, np.int32([[START, *written]]))[0, -1, END:])
        odds = np.exp(scores - scores.max())
        written.append(END + int(rng.choice(len(odds), p=odds / odds.sum())))
    return text_of(vocabulary, written)


def text_of(vocabulary, written):
    if HAS_MARKS:
        tokens = MARKS + vocabulary.target
        return task.join([tokens[n] for n in written if n != END])
    else:
        return task.join([vocabulary.target[n] for n in written])


def answer(model, vocabulary, source):
    written = greedy(model, vocabulary, source)
    if HAS_MARKS:
        if END not in written:
            print(cut_off("It", len(written)), file=sys.stderr)
    return text_of(vocabulary, written)


if OWN_MODEL:

    def named_weights(model):
        return [(str(n), weight) for n, weight in enumerate(model.weights)]

else:

    def named_weights(layer, path=""):
        if isinstance(layer, keras.layers.Bidirectional):
            yield from named_weights(layer.forward_layer, f"{path}forward/")
            yield from named_weights(layer.backward_layer, f"{path}backward/")
        elif isinstance(layer, keras.Model):
            for part in layer.layers:
                yield from named_weights(part, f"{path}{part.name}/")
        else:
            yield from ((path + weight.name, weight) for weight in layer.weights)


def load(file):
    with np.load(file) as arrays:
        saved = dict(arrays)
    vocabulary = Vocabulary(**json.loads(str(saved.pop("vocabulary"))))
    model = make_model(vocabulary)
    if {n: w.shape for n, w in named_weights(model)} != {n: w.shape for n, w in saved.items()}:
        raise Refusal("These weights do not fit this model: train it again.")
    for name, weight in named_weights(model):
        weight.assign(saved[name])
    return model, vocabulary


def save(model, vocabulary, file):
    with open(file, "xb") as new:
        np.savez(new, vocabulary=json.dumps(vocabulary._asdict()), **dict(named_weights(model)))


SEED = ...
EXAMPLES = ...
LENGTHS = ...  # and how often each is drawn
SEPARATOR = ...
COLUMNS = ...  # of the source and the target, from 0
HEADER_ROWS = ...

if GENERATED:

    def make_pairs():
        rng = Random(SEED)
        lengths = rng.choices(list(LENGTHS), list(LENGTHS.values()), k=EXAMPLES)
        sources = [task.sample(rng, length) for length in lengths]
        return [(source, task.solve(source)) for source in sources]

elif LANGUAGE_MODEL:

    def read_pairs(file):
        lines = Path(file).read_text("utf-8-sig").split("\n")
        lines = [task.parse_target(line) for line in lines if line.strip()]
        return [(line, line) for line in lines if len(task.target_tokens(line)) <= MAX_TOKENS]

else:

    def read_pairs(file):
        quoting = csv.QUOTE_NONE if SEPARATOR == "\t" else csv.QUOTE_MINIMAL
        with open(file, encoding="utf-8-sig", newline="") as text:
            rows = [row for row in csv.reader(text, delimiter=SEPARATOR, quoting=quoting) if row]
        pairs = []
        for row in [row for row in rows if len(row) > max(COLUMNS)][HEADER_ROWS:]:
            source, target = (row[column] for column in COLUMNS)
            lengths = len(task.source_tokens(source)), len(task.target_tokens(target))
            if 0 < min(lengths) <= max(lengths) <= MAX_TOKENS:
                pairs.append((task.parse(source), task.parse_target(target)))
        print(f"{len(pairs):,} of the file's {len(rows):,} rows are pairs.", file=sys.stderr)
        return pairs


def split(pairs):
    """A hash of the source decides its side, so no held-out source is ever trained on."""
    training = [pair for pair in pairs if not is_held_out(task, pair[0])]
    held_out = [pair for pair in dict.fromkeys(pairs) if is_held_out(task, pair[0])]
    if not training or not held_out:
        raise Refusal(f"Found {len(pairs)} pairs, which is too few to train on some and hold others out.")
    return training, held_out


def vocabulary_of(pairs):
    sources = [task.source_tokens(source) for source, _ in pairs]
    targets = [task.target_tokens(target) for _, target in pairs]
    if FIXED_SYMBOLS:
        symbols = list(task.source_symbols), list(task.target_symbols)
    else:
        symbols = sorted(set().union(*sources)), sorted(set().union(*targets))
    return Vocabulary(*symbols, max(map(len, sources)), max(map(len, targets)))


def arrays(vocabulary, pairs):
    """What `fit` takes: the inputs, and the target, in which -1 is left out of the loss."""
    source = source_numbers(vocabulary, [source for source, _ in pairs])  # (B, S)
    rows = [task.target_tokens(target) for _, target in pairs]
    if REPEATS:
        steps = vocabulary.longest_target + CLOSED
        return source, numbered(rows, vocabulary.target, -1, -1, steps)[:, :steps]  # (B, T)
    elif HAS_MARKS:
        target = numbered(rows, vocabulary.target, -1, -1, 0)  # (B, T)
    else:
        target = numbered(rows, vocabulary.target, -1, -1, source.shape[1])  # (B, T)
    if not REPEATS:
        fed = np.insert(np.maximum(target[:, :-1], 0), 0, START, axis=1)  # the target, one step late
        return (source, fed), target


EPOCHS = ...
BATCH_SIZE = ...
LEARNING_RATE = ...
ADAM = ...
LABEL_SMOOTHING = ...
TEACHER_FORCING = ...  # the share of tokens that are fed true
PATIENCE = ...
MOST_SCORED = 500


class WarmUpAndDecay(keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, steps):
        self.steps = steps

    def __call__(self, step):
        done = ops.cast(step, "float32")
        rising, falling = (done + 1) / WARM_UP_STEPS, (1 - done / self.steps) / DECAY_SHARE
        return LEARNING_RATE * ops.minimum(1.0, ops.minimum(rising, falling))


def smoothed_loss(target, logits):
    truth, real = ops.one_hot(ops.cast(target, "int32"), logits.shape[-1]), ops.cast(target >= 0, "float32")
    each = keras.losses.categorical_crossentropy(truth, logits, True, LABEL_SMOOTHING)  # (B, T)
    return each * real / ops.mean(real)


class ScheduledSampling(keras.Model):
    """While it trains, some of the true tokens give way to the model's own (Bengio et al., 2015)."""

    def __init__(self, model):
        super().__init__()
        self.model, self.coins = model, keras.random.SeedGenerator(SEED)

    def call(self, inputs, training=False):
        source, fed = inputs
        if not training:
            return self.model((source, fed))
        true = keras.random.uniform(ops.shape(fed[:, 1:]), seed=self.coins) < TEACHER_FORCING

        def choose(_, mixed):  # each pass settles one more token; no gradient goes through a choice
            chosen = ops.cast(ops.argmax(self.model((source, mixed), training=False), axis=-1), fed.dtype)
            later = ops.where(true, fed[:, 1:], chosen[:, :-1])
            return tf.ensure_shape(ops.concatenate([fed[:, :1], later], axis=1), fed.shape)

        return self.model((source, ops.fori_loop(1, ops.shape(fed)[1], choose, fed)), training=True)


def train(training, held_out):
    """A new model, trained from nothing; its vocabulary; and the losses of each epoch."""
    keras.utils.set_random_seed(SEED)
    vocabulary = vocabulary_of(training)
    model = make_model(vocabulary)
    if DECAYS:
        rate = WarmUpAndDecay(EPOCHS * math.ceil(len(training) / BATCH_SIZE))
    else:
        rate = LEARNING_RATE
    if SMOOTHED:
        loss = smoothed_loss
    else:
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=-1)
    options = {"validation_data": arrays(vocabulary, held_out), "verbose": 2}
    if STOPS_EARLY:
        options["callbacks"] = [keras.callbacks.EarlyStopping(patience=PATIENCE)]
    if OWN_FEED:
        if SAMPLES:
            learner = ScheduledSampling(model)
        else:
            learner = FreeRunning(model)
        learner.compile(keras.optimizers.AdamW(rate, **ADAM), loss)
        history = learner.fit(*arrays(vocabulary, training), BATCH_SIZE, EPOCHS, **options)
    else:
        model.compile(keras.optimizers.AdamW(rate, **ADAM), loss)
        history = model.fit(*arrays(vocabulary, training), BATCH_SIZE, EPOCHS, **options)
    return model, vocabulary, history.history


if LANGUAGE_MODEL:

    def report(model, vocabulary, held_out):
        inputs, target = arrays(vocabulary, held_out)
        log_p = np.asarray(ops.log_softmax(model.predict(inputs, 256, verbose=0)))  # (B, T, V)
        loss = -np.take_along_axis(log_p, target[:, :, None], axis=-1)[target >= 0].mean()
        print(f"Loss: {loss:.3f} a token, perplexity {np.exp(loss):.2f} ({len(held_out)} held-out lines)")

else:

    def report(model, vocabulary, held_out):
        """The model runs on its own output here, as it must in use. Any target of a source is right."""
        sources, right = list(dict(held_out)), set(held_out)
        sources = Random(SEED).sample(sources, min(len(sources), MOST_SCORED))
        answers = [text_of(vocabulary, greedy(model, vocabulary, source)) for source in sources]
        hits = sum(pair in right for pair in zip(sources, answers, strict=True))
        print(f"Exact match: {hits / len(sources):.1%} ({hits} of {len(sources)} held-out inputs)")
        if SENTENCES:
            print("That says little about sentences: pipe the answers to a test file into sacrebleu.")


def reply(model, vocabulary, typed):
    if SEVERAL_SOURCES:
        answers = {source: answer(model, vocabulary, source) for source in task.parse_all(typed)}
        return " ".join(f"{source}={text}" if len(answers) > 1 else text for source, text in answers.items())
    else:
        source = task.parse(typed)
        if not FIXED_SYMBOLS:
            if unknown := [
                t for t in dict.fromkeys(task.source_tokens(source)) if t not in vocabulary.source
            ]:
                print(never_seen(unknown), file=sys.stderr)
        return answer(model, vocabulary, source)


def train_and_keep(pairs, file):
    with contextlib.redirect_stdout(sys.stderr):  # standard output is for answers
        training, held_out = split(pairs)
        model, vocabulary, _ = train(training, held_out)
        report(model, vocabulary, held_out)
        if file.exists():
            print(f"{file.name} is left as it was. To keep new weights, add --weights NEW.npz.")
        else:
            save(model, vocabulary, file)
    return model, vocabulary


def main():
    parser = argparse.ArgumentParser(description="Answers each line of standard input.")
    if GENERATED:
        parser.add_argument("--train", action="store_true", help="first train a model from nothing")
    else:
        parser.add_argument("--train", metavar="FILE", help="first train a model from nothing on these pairs")
    parser.add_argument("--weights", type=Path, default=Path(__file__).with_suffix(".npz"), metavar="FILE")
    if LANGUAGE_MODEL:
        parser.add_argument("--sample", type=int, metavar="N", help="write this many new lines, and stop")
    asked, status = parser.parse_args(), 0
    sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    try:
        if GENERATED:
            pairs = asked.train and make_pairs()
        else:
            pairs = asked.train and read_pairs(asked.train)
        model, vocabulary = train_and_keep(pairs, asked.weights) if asked.train else load(asked.weights)
    except (Refusal, OSError, UnicodeError) as error:
        parser.exit(2, f"{error}\n")
    if LANGUAGE_MODEL:
        if asked.sample:
            rng = np.random.default_rng()
            print(*(draw_line(model, vocabulary, rng) for _ in range(asked.sample)), sep="\n")
            return status
    if sys.stdin.isatty():
        print("Type one input a line.", file=sys.stderr)
    for number, line in enumerate(sys.stdin, 1):
        try:
            print(reply(model, vocabulary, line) if line.strip() else "")
        except Refusal as refusal:
            print(f"Line {number}: {refusal}", file=sys.stderr)
            print()  # an empty line keeps the answers beside their inputs
            status = 2
    return status


class OwnTask:
    def sample(self, rng, length):
        return sample(rng, length).strip()

    def solve(self, source):
        return solve(source)
