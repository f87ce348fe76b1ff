"""The one trainer and the one decoder. Importing this package sets TensorFlow up, so it comes first.

Each operation gets one thread: these are too small to gain from more, and a fixed order of sums is what
makes the same settings give the same weights on the page and on the command line.
"""

import contextlib
import gc
import os
import warnings
from concurrent.futures import ThreadPoolExecutor

from s2s.engine import heap, xla_flags
from s2s.errors import Refusal

# These outrank keras.json, where a choice made for JAX would stop Keras from loading with TensorFlow.
os.environ.update(KERAS_BACKEND="tensorflow", KERAS_NNX_ENABLED="false", KERAS_X64_MODE="explicit_x64")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# Compiled code hops to its device's thread, so two halves run side by side only if each has its own.
os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "true")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
heap.keep()

with ThreadPoolExecutor(1) as _thread:  # XLA reads its flags at first use, so a probe can run meanwhile
    _flags = _thread.submit(xla_flags.usable, os.environ.get("XLA_FLAGS", ""))
    import keras
    import tensorflow as tf
os.environ["XLA_FLAGS"] = _flags.result()

if keras.backend.backend() != "tensorflow":
    raise Refusal(
        f"Keras is already loaded with {keras.backend.backend()}, and the lab needs TensorFlow: "
        "restart Python and use the lab first, or use s2s.launch()."
    )
if (keras.config.floatx(), keras.config.dtype_policy().name) != ("float32", "float32"):
    warnings.warn("Seq2Seq Lab computes in float32, and has set this process's Keras to that.", stacklevel=1)
    keras.config.set_floatx("float32")
    keras.config.set_dtype_policy("float32")

with contextlib.suppress(RuntimeError):  # too late, if the user's own code has run TensorFlow already
    tf.config.set_visible_devices([], "GPU")
    _processor = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(_processor, [tf.config.LogicalDeviceConfiguration()] * 2)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)

gc.freeze()  # these libraries' objects never go, so the collector need not walk them at every pass
