import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import s2s
from s2s.data import dataset
from s2s.engine import progress, steps, trainer
from s2s.engine.passes import OWN
from s2s.engine.trainer import Feed
from s2s.runs import plan, runfile
from s2s.runs.defaults import resolve

SMALL = {"hidden": 12, "examples": 500, "epochs": 3}


def begun(**given):
    settings = resolve(SMALL | given)
    data = dataset.generate(settings)
    return trainer.begin(settings, data), data


def same_weights(first, second):
    return all(np.array_equal(first.weights[name], second.weights[name]) for name in first.weights)


def test_slicing_stopping_and_saving_change_no_bit(tmp_path):
    run, data = begun(dropout=0.3, length="2-5", teacher_forcing=0.6)
    whole = trainer.advance(run, data, 10**6)
    for count in (1, 7, 2, 13):
        runfile.save(progress.stop(trainer.advance(run, data, count), data), tmp_path / "run")
        run = runfile.load(tmp_path / "run").continued()
    run = trainer.advance(run, data, 10**6)
    assert same_weights(run, whole)
    assert run.score == whole.score
    for ours, theirs in zip(run.history, whole.history, strict=True):
        assert ours["gradient_norm"] == pytest.approx(theirs["gradient_norm"])
        assert ours["largest_gradient_norm"] == theirs["largest_gradient_norm"]
    assert not same_weights(
        whole, s2s.train(**SMALL, dropout=0.3, length="2-5", teacher_forcing=0.6, seed=1).run
    )


@pytest.mark.parametrize(("smoothing", "many_symbols"), [(0, False), (0.3, False), (0.3, True)])
def test_steps_equal_those_of_keras_adamw_and_padding_never_counts(smoothing, many_symbols, monkeypatch):
    import keras
    import tensorflow as tf

    if many_symbols:
        monkeypatch.setattr(steps, "FEW_SYMBOLS", 0)
    run, data = begun(
        task="addition",
        schedule="constant",
        batch_size=16 + many_symbols,  # so that it is compiled anew
        clip=0.1,
        weight_decay=0.5,
        label_smoothing=smoothing,
    )
    model, feed = s2s.Trained(run).keras_model(), Feed(run.settings, data)
    optimiser = keras.optimizers.AdamW(run.settings.learning_rate, 0.5, beta_2=0.99, global_clipnorm=0.1)
    _, block = feed.block(run, plan.next_point(run))
    losses, hits, sequence_hits, norms = [], [], [], []
    for source, _, target in list(zip(*block[:3], strict=True))[: plan.next_point(run)]:
        target = target.reshape(len(source), -1)
        fed, real = np.pad(target[:, :-1], [(0, 0), (1, 0)], constant_values=feed.start), target != 0
        with tf.GradientTape() as tape:
            logits = model((source, fed))
            each = keras.losses.sparse_categorical_crossentropy(target, logits, from_logits=True)[real]
            truth = tf.one_hot(target, logits.shape[-1])
            loss = tf.reduce_mean(keras.losses.categorical_crossentropy(truth, logits, True, smoothing)[real])
        losses += each.numpy().tolist()
        right = logits.numpy().argmax(axis=-1) == target
        hits += right[real].tolist()
        sequence_hits += (right | ~real).all(axis=1).tolist()
        gradients = tape.gradient(loss, model.trainable_weights)
        norms.append(float(tf.linalg.global_norm(gradients)))
        optimiser.apply(gradients, model.trainable_weights)
    after = trainer.advance(run, data, plan.next_point(run))
    assert after.points[0].loss == pytest.approx(np.mean(losses), rel=1e-4)
    assert after.points[0].gradient_norm == pytest.approx(np.mean(norms), rel=1e-4)
    assert after.points[0].largest_gradient_norm == pytest.approx(max(norms), rel=1e-4) != run.settings.clip
    assert (after.points[0].token_accuracy, after.points[0].exact_match) == (
        np.mean(hits),
        np.mean(sequence_hits),
    )
    for ours, theirs in zip(s2s.Trained(after).keras_model().get_weights(), model.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-5)


def test_the_tally_counts_right_tokens_and_whole_sequences_but_no_padding():
    shares = np.array([[1, 1, 1, 1, 1, 0], [1, 0, 0, 1, 1, 1], [1] * 6], np.float32)
    behind = np.array([[-1, -2, 0, 0, 0, -9], [0, -9, -9, 0, 0, -3], [-9] * 6], np.float32)
    block = steps.Block(None, np.zeros((3, 2, 3)), None, shares, None, count=2, seed=None)
    log = np.hstack([behind, np.full((3, 6), np.e), [[9], [4], [100]]], dtype=np.float32)
    loss, *counts = steps.tally((10.0, 100, 200, 30, 40, 5, 7, 2), block, log)
    assert loss == pytest.approx(10 + 9 + 1 + 2 + 3)
    assert counts == [106, 209, 32, 44, 7, 12, 3]


@pytest.mark.parametrize("model", ["attention", "gpt"])  # one chooses in steps, and the other in passes
def test_scheduled_sampling_trains_on_the_models_own_choice_wherever_the_truth_is_withheld(model):
    run, data = begun(model=model, task="addition", layers=1, teacher_forcing=0.3, batch_size=16)
    feed, stock = Feed(run.settings, data), s2s.Trained(run).keras_model()
    _, block = feed.block(run, run.steps_per_epoch)
    withheld = block.fed[: block.count] == OWN
    assert not withheld[..., 0].any() and (withheld[0] != withheld[1]).any()
    assert withheld[..., 1:].mean() == pytest.approx(0.7, abs=0.04)

    source, fed, target = block.source[0], block.fed[0].clip(0), block.target[0].reshape(16, -1)
    for t in range(1, fed.shape[1]):
        chosen = stock((source, fed[:, :t])).numpy()[:, -1].argmax(axis=-1)
        fed[:, t] = np.where(withheld[0, :, t], chosen, target[:, t - 1])
    odds = np.exp(stock((source, fed)).numpy())
    losses = -np.log(np.take_along_axis(odds, target[..., None], -1)[..., 0] / odds.sum(axis=-1))
    assert trainer.take_steps(run, data, 1).tally[0] == pytest.approx(losses[target != 0].sum(), rel=1e-5)


def test_no_teacher_forcing_is_free_running():
    never, free = (begun(**given) for given in ({"teacher_forcing": 0}, {"model": "free-running"}))
    assert same_weights(trainer.take_steps(*never, 20), trainer.take_steps(*free, 20))


def test_one_epoch_gives_twenty_points_and_one_row_of_history():
    model = s2s.train(epochs=1)
    assert len(model.run.points) >= 20
    (row,) = model.history
    assert row["val_forced_token_accuracy"] > row["val_token_accuracy"] > row["val_exact_match"]
    assert row["val_exact_match"] == model.score.exact_match


def test_early_stopping_keeps_the_weights_with_the_lowest_held_out_loss():
    model = s2s.train(examples=100, epochs=100, patience=3, weight_decay=0)
    best = min(model.history, key=lambda row: row["val_loss"])
    assert model.run.ending == "early"
    assert model.run.epoch == best["epoch"] + 3
    assert model.score.token_accuracy == best["val_token_accuracy"]


def test_keeping_the_best_epoch_answers_with_that_epochs_weights():
    run, data = begun(examples=200, epochs=8, learning_rate=0.5, schedule="constant", keep_best=True)
    after = [run := trainer.advance(run, data, run.steps_per_epoch) for _ in range(8)]
    ranks = [(row["val_exact_match"], -row["val_character_error_rate"], row["epoch"]) for row in run.history]
    best = max(ranks)[2]
    assert run.answering_epoch == best < 8
    assert same_weights(run, after[best - 1].arrays)
    assert run.score.token_accuracy == run.history[best - 1]["val_token_accuracy"]


def test_batches_by_length_hold_every_example_whole_with_far_less_padding():
    lengths = np.random.default_rng(0).integers(1, 50, (640, 1)).repeat(2, axis=1)
    batches, taken, cells = plan.Batches(lengths, 8, 0, plan.LENGTH_QUANTILES), [], 0
    while len(taken) < 80:
        rows, widths = batches.take(len(taken), 80)
        assert (lengths[rows] <= widths).all()
        taken, cells = [*taken, *rows], cells + rows.size * widths[0]
    assert sorted(np.ravel(taken)) == list(range(640))
    assert cells < 0.7 * 640 * lengths.max()


def test_a_loss_that_is_no_number_ends_the_run_with_its_last_weights():
    run, data = begun()
    huge = {name: np.full_like(array, 3e38) for name, array in run.weights.items()}
    ended = trainer.advance(replace(run, arrays=replace(run.arrays, weights=huge)), data, 10)
    assert (ended.ending, ended.step) == ("diverged", 0)
    assert "lower the learning rate" in ended.why_diverged


def test_training_further_adds_a_segment_and_keeps_the_history():
    model = s2s.train(epochs=1).train(epochs=2)
    assert [row["epoch"] for row in model.history] == [1, 2, 3]
    assert model.history[-1]["val_loss"] < model.history[0]["val_loss"]


def test_the_replay_stays_within_its_budget():
    frames = s2s.train(examples=100, epochs=100).run.frames
    assert len(frames) == progress.MOST_FRAMES
    assert frames[-1].epoch == 100


def test_it_learns_without_xla():
    script = (
        "import s2s; from s2s.engine import steps\n"
        "for model in ('attention', 'location-attention', 'transformer', 'free-running'):\n"
        "    run = s2s.train(model=model, epochs=3, dropout=0.1).run\n"
        "    assert run.points[-1].val_loss < run.points[0].val_loss / 2, model\n"
        "assert not steps.xla_available()"
    )
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"S2S_XLA": "0"}, check=True, timeout=600)
