"""The one trainer and the one decoder. Importing this package sets TensorFlow up, so it comes first.

One thread on the CPU: these models are too small to gain from more, and a fixed order of sums is what
makes the same settings give the same weights on the page and on the command line.
"""

import contextlib
import gc
import os

os.environ["KERAS_BACKEND"] = "tensorflow"
_XLA_FLAGS = (
    "--xla_backend_optimization_level=1",  # compiles in two thirds of the time, and these loops run no slower
    "--xla_cpu_copy_insertion_use_region_analysis=true",  # fewer copies of a loop's state
    "--xla_cpu_prefer_vector_width=512",  # where the processor has it
    "--xla_cpu_scheduler_type=CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",  # fewer hand-overs between threads
    # XLA's unrolled loops move one number at a time, and its tiled ones half a vector. Both compile slowly.
    "--xla_backend_extra_options=xla_cpu_disable_tiled_emitter=true,xla_cpu_disable_loop_unrolling=true",
)
os.environ["XLA_FLAGS"] = " ".join((*_XLA_FLAGS, os.environ.get("XLA_FLAGS", "")))
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import keras  # noqa: E402, F401
import tensorflow as tf  # noqa: E402

with contextlib.suppress(RuntimeError):  # too late, if the user's own code has run TensorFlow already
    tf.config.set_visible_devices([], "GPU")
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)

gc.freeze()  # these libraries' objects never go, so the collector need not walk them at every pass
