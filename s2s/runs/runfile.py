"""A run as one `.safetensors` file: arrays as tensors, the rest as JSON. Nothing in it is ever executed."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from s2s.errors import Refusal
from s2s.runs import migrations, own_code
from s2s.runs.files import write_atomically
from s2s.runs.run import Arrays, Run, Tally

FORMAT, VERSION = "seq2seq-lab", migrations.VERSION
SUFFIX = ".safetensors"
MOST_PARAMETERS = 60_000_000
MOST_SYMBOLS = 30_000
MOST_TOKENS = 500
# By how a field's name ends. Any other number is a count or a time, and a loss that is diverging is vast.
_RANGES = {
    ("loss", "tally", "check"): (-1e60, 1e60),
    ("gradient_norm", "loss_interval"): (0, 1e60),
    ("perplexity", "perplexity_interval"): (0, 1e305),
    ("bleu", "bleu_interval", "chrf", "chrf_interval"): (0, 100),
    ("accuracy", "exact_match", "interval"): (0, 1),
    ("",): (0, 1e12),
}
Given = Mapping[str, Sequence[str]] | None
_BASE_64 = re.compile("([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


@cache
def _schema() -> Any:
    import pydantic  # slow to import, and most commands have no use for it

    config = pydantic.ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    return pydantic.TypeAdapter(list[Run], config=config)


def to_bytes(run: Run) -> bytes:
    tensors = {f"weights/{name}": array for name, array in run.arrays.weights.items()}
    tensors |= {f"best/{name}": array for name, array in (run.arrays.best or {}).items()}
    if run.arrays.moments is not None:
        tensors["moments"] = run.arrays.moments
    (record,) = _schema().dump_python([run], mode="json", exclude={0: {"arrays"}})
    metadata = {"format": FORMAT, "version": str(VERSION), "run": json.dumps(record, separators=(",", ":"))}
    return safetensors.numpy.save(tensors, metadata)


def save(run: Run, path: Path) -> None:
    write_atomically(path, to_bytes(run))


def load(
    path: Path,
    arrays: bool = True,
    most_parameters: int = MOST_PARAMETERS,
    name: str = "",
    code: Given = None,
) -> Run:
    """Every claim in the header is checked before any array is read.

    `code` has the names of the user's models and tasks that the run may use; by default, all registered.
    """
    label = name or path.name
    try:
        with safetensors.safe_open(path, "numpy") as file:
            version, run = _record(file.metadata() or {}, label, code)
            slices = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118
            shapes = {name: tuple(part.get_shape()) for name, part in slices.items()}
            if any(part.get_dtype() != "F32" for part in slices.values()):
                raise _damaged(label, "its arrays are not 32-bit floats")
            _check(run, shapes, label, most_parameters)
            if not arrays:
                return run
            tensors = {name: file.get_tensor(name) for name in shapes}
    except safetensors.SafetensorError:
        raise Refusal(f"{label} is not a saved run, or it was cut short in copying.") from None
    except OSError:
        raise Refusal(f"{label} cannot be read: there is no such file, or it is not permitted.") from None
    if not all(np.isfinite(array).all() for array in tensors.values()):
        raise _damaged(label, "some of its weights are not numbers")
    stored = Arrays(_under("weights/", tensors), tensors.get("moments"), _under("best/", tensors) or None)
    return replace(run, arrays=migrations.arrays(stored, run, version))


def _under(prefix: str, named: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in named.items() if name.startswith(prefix)}


def _damaged(name: str, why: str) -> Refusal:
    return Refusal(f"{name} is damaged: {why}.")


def _record(metadata: dict[str, str], name: str, code: Given) -> tuple[int, Run]:
    import pydantic

    if metadata.get("format") != FORMAT:
        raise Refusal(f"{name} is a safetensors file, but not a run saved by Seq2Seq Lab.")
    if metadata.get("version") not in [*map(str, range(1, VERSION + 1))]:
        raise Refusal(
            f"{name} was saved in a newer format ({metadata.get('version', '')[:10]}) than this Seq2Seq Lab "
            f"reads ({VERSION}), so upgrade to open it."
        )
    try:
        version = int(metadata["version"])
        migrations.record(record := json.loads(metadata.get("run", "")), version)
        for kind in own_code.FUNCTIONS:
            given = None if code is None else code[kind]
            record["settings"][kind] = own_code.for_run(name, kind, record["settings"][kind], given)
        return version, _schema().validate_json(json.dumps([record]))[0]
    except own_code.NeedsCode:
        raise
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"][1:]))[:60] or "description"
        cause = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise _damaged(name, f"its {where} cannot be used ({cause})") from None
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise _damaged(name, "its description is not that of a run") from None


def _in_range(value: Any, name: str = "") -> bool:
    if is_dataclass(value):
        return all(_in_range(getattr(value, each.name), each.name) for each in fields(value))
    if isinstance(value, tuple):
        return all(_in_range(each, name) for each in value if not isinstance(each, str))
    if not isinstance(value, int | float):
        return True
    low, high = next(limits for endings, limits in _RANGES.items() if name.endswith(endings))
    return low <= value <= high


def _check(run: Run, shapes: dict[str, tuple[int, ...]], name: str, most_parameters: int) -> None:
    weights, best, facts = _under("weights/", shapes), _under("best/", shapes), run.facts
    stored = sum(int(np.prod(shape)) for shape in weights.values())
    vocabularies = (facts.source_vocabulary, facts.target_vocabulary)
    symbols = max(len(vocabulary.symbols) for vocabulary in vocabularies)
    if max(run.parameters, stored) > most_parameters or symbols > MOST_SYMBOLS:
        raise Refusal(
            f"{name} claims a model too large to open here: the most is {most_parameters:,} parameters "
            f"and {MOST_SYMBOLS:,} symbols a side."
        )
    # The model is built from the settings, so they too must not promise more than the file holds.
    settings = run.settings
    least = settings.layers * settings.hidden**2 + settings.hidden * len(facts.target_vocabulary)
    if settings.architecture.own:  # it may be of any size, and is the code of whoever started the lab
        least = 1
    unseen = settings.task_spec.language_model  # its source is empty
    checks = {
        "one of its numbers is out of range": _in_range(run),
        "its weights do not fit its settings": least <= stored == run.parameters
        and best in ({}, weights)
        and shapes.get("moments", (2, stored)) == (2, stored)
        and len(shapes) == len(weights) + len(best) + ("moments" in shapes),
        "its vocabularies do not fit its task": all(
            each.marks != settings.task_spec.same_length for each in vocabularies
        )
        and all(each.symbols for each in vocabularies[unseen:])
        and (facts.kind == "lines") == unseen
        and len(facts.counted_losses) == 2 * unseen
        and (settings.task_spec.generated or (facts.spelling is not None and None not in facts.spelling)),
        "its description of the data is impossible": facts.training_count > 0
        and 0 < facts.longest_target <= MOST_TOKENS
        and facts.source_lengths[1] <= MOST_TOKENS  # a table of learned positions is this long
        and all(0 < tokens <= MOST_TOKENS for tokens in facts.mean_tokens[unseen:]),
        "its record of training is impossible": len(run.segments) > 0
        and all(0 <= each.done <= each.planned < 2**31 for each in run.segments)
        and all(point.val_count > 0 and 0 < point.step <= run.step for point in run.points)
        and all(
            (point.gradient_norm is None) == (point.largest_gradient_norm is None) for point in run.points
        )
        and (run.score is None or run.score.count > 0)
        and all(each.at(point) is not None for each in facts.measures for point in run.points)
        and (run.score is None or all(each.of(run.score) is not None for each in facts.measures))
        and (run.tally == () or (len(run.tally) == len(Tally._fields) and min(run.tally[2:5:2]) > 0))
        and all(
            source.strip() and (target.strip() or own_code.is_own(settings.task))
            for source, target in run.examples
        )
        and all(len(frame.answers) == len(run.examples) > 0 for frame in run.frames)
        and all(_BASE_64.fullmatch(frame.attention) for frame in run.frames)
        and all(frame.picture.fits(len(facts.target_vocabulary)) for frame in run.frames if frame.picture),
    }
    for why, holds in checks.items():
        if not holds:
            raise _damaged(name, why)
