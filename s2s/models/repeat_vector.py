"""An encoder-decoder as one Keras Sequential: LSTM, RepeatVector, LSTM, Dense.

The encoder's last output is the context vector, and the decoder is given it again at every step (the idea
of Cho et al., "Learning Phrase Representations using RNN Encoder-Decoder", 2014, less the fed-back token).
The decoder never sees what it wrote, and the whole source must fit in H numbers, so long inputs fail.
"""

import keras
import tensorflow as tf

from s2s.config.settings import Settings
from s2s.models.base import Decoded, Encoded, Mask, Seq2Seq, Sizes
from s2s.models.cells import State
from s2s.models.layers import Dense, Dropout, tokens
from s2s.models.recurrent import Recurrent


class RepeatVector(keras.Sequential, Seq2Seq):
    def __init__(self, settings: Settings, sizes: Sizes) -> None:
        def side(name: str, ends_in_sequence: bool) -> list[keras.Layer]:
            layers = []
            for level in range(1, settings.layers + 1):
                sequences = ends_in_sequence or level < settings.layers
                layers.append(
                    Recurrent(settings.hidden, settings.cell, False, sequences, name=f"{name}_{level}")
                )
                layers.append(Dropout(settings.dropout))
            return layers

        super().__init__(
            [
                tokens(settings, sizes.source, "source_tokens"),  # (B, S, features)
                *side("encoder", ends_in_sequence=False),  # (B, H)
                keras.layers.RepeatVector(sizes.steps, name="repeat"),  # (B, T, H)
                *side("decoder", ends_in_sequence=True),  # (B, T, H)
                Dense(sizes.target, name="scores"),  # (B, T, V)
            ]
        )
        self.depth = settings.layers

    # Called as it stands, the Sequential gives `sizes.steps` outputs. The two methods below walk the same
    # layers, so that padding is skipped and the vector is repeated as often as the output needs.

    def encode(self, source: tf.Tensor, mask: Mask, training: bool = False) -> Encoded:
        x, traces = self.layers[0](source, training=training), []  # (B, S, features)
        for layer, dropout in self._side(1):
            traces.append(trace := layer.run(x, mask=mask))
            x = dropout(trace.outputs if layer.return_sequences else trace.last[0], training=training)
        state = tuple(layer.zero_state(x) for layer, _ in self._side(2 * self.depth + 2))
        return Encoded(memory=x, state=state, traces=tuple(traces))  # memory (B, H): the context vector

    def decode(
        self, fed: tf.Tensor, state: tuple[State, ...], memory: tf.Tensor, training: bool = False
    ) -> Decoded:
        x, traces = memory[:, None, :] + tf.zeros_like(fed, tf.float32)[..., None], []  # (B, T, H): repeated
        for (layer, dropout), before in zip(self._side(2 * self.depth + 2), state, strict=True):
            traces.append(trace := layer.run(x, before))
            x = dropout(trace.outputs, training=training)  # (B, T, H)
        return Decoded(self.layers[-1](x), tuple(trace.last for trace in traces), tuple(traces))

    def _side(self, first: int) -> list[tuple[Recurrent, Dropout]]:
        layers = self.layers[first : first + 2 * self.depth]
        return list(zip(layers[::2], layers[1::2], strict=True))
