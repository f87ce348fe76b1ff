"""JAX: the encoder-decoder as a scan over time, inside one compiled scan over the steps."""

import jax
import numpy as np
from jax import numpy as jnp


def lstm(weights, ids, state):
    kernel, recurrent, bias = weights

    def step(state, entering):
        i, f, g, o = jnp.split(entering + state[0] @ recurrent, 4, axis=-1)
        c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
        h = jax.nn.sigmoid(o) * jnp.tanh(c)
        return (h, c), h

    return jax.lax.scan(step, state, jax.nn.one_hot(ids.T, 10) @ kernel + bias)


def loss(weights, source, fed, target):
    encoder, decoder, (kernel, bias) = weights
    state, _ = lstm(encoder, source, (jnp.zeros((len(source), len(kernel))),) * 2)
    log_p = jax.nn.log_softmax(lstm(decoder, fed, state)[1] @ kernel + bias)
    return -(log_p * jax.nn.one_hot(target.T, 10)).sum(-1).mean()


def adam(state, batch):
    weights, mean, square, count = state
    gradient, count = jax.grad(loss)(weights, *batch), count + 1
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
    square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
    rate = 0.001 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
    weights = jax.tree.map(lambda w, m, s: w - rate * m / (jnp.sqrt(s) + 1e-7), weights, mean, square)
    return (weights, mean, square, count), None


def scan(work, steps):
    rng, hidden = np.random.default_rng(0), work.hidden
    layer = [(10, 4 * hidden), (hidden, 4 * hidden), (4 * hidden,)]
    shapes = layer, layer, [(hidden, 10), (10,)]
    weights = [[jnp.float32(rng.normal(0, hidden**-0.5, shape)) for shape in each] for each in shapes]
    zeros = jax.tree.map(jnp.zeros_like, weights)
    batches = [jnp.asarray(each.reshape(steps, work.batch, -1)) for each in work.examples(steps)]
    train = jax.jit(lambda state, batches: jax.lax.scan(adam, state, batches)[0])

    def epoch():
        jax.block_until_ready(train((weights, zeros, zeros, 0.0), batches))

    return epoch
