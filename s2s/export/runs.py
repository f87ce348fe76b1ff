"""A run as files that work without the lab: a script with its weights, a notebook, or a Keras model."""

import hashlib
import io
import json
import sys
import tempfile
import zipfile
from pathlib import Path

from s2s.errors import Refusal
from s2s.export import notebook, script
from s2s.runs.files import write_atomically
from s2s.runs.run import Run

KINDS = (".py", ".ipynb", ".keras")
LIBRARIES = {"keras", "tensorflow", "numpy", "h5py", "matplotlib", "pandas", "scipy", "s2s"}
# Every file carries its own checksum, so that an export which nobody has changed can be told and replaced.
_SEAL, _BLANK = b"Exported by Seq2Seq Lab, checksum ", b"0" * 16


def contents(run: Run, kind: str) -> dict[str, bytes]:
    """Each file's bytes, by its suffix."""
    seal = (_SEAL + _BLANK).decode()
    if kind == ".py":
        made = {
            ".npz": _zip_with(script.weights_file(run)),
            ".py": f"{script.script(run)}\n# {seal}\n".encode(),
        }
    elif kind == ".ipynb":
        book = notebook.notebook(run)
        book["metadata"]["seq2seq_lab"] = seal
        made = {kind: json.dumps(book, indent=1).encode()}
    elif kind == ".keras":
        made = {kind: _keras_file(run)}
    else:
        raise Refusal(f"An export's name must end in {', '.join(KINDS[:-1])} or {KINDS[-1]}.")
    return {suffix: _sealed(content) for suffix, content in made.items()}


def download(run: Run, kind: str) -> tuple[str, bytes]:
    """One file's name and bytes: a zip, where there are two."""
    stem = "_".join(map(script.plain_name, (run.settings.task, run.settings.model)))
    made = contents(run, kind)
    if len(made) == 1:
        return stem + kind, made[kind]
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for suffix, content in made.items():
            archive.writestr(stem + suffix, content)
    return f"{stem}.zip", file.getvalue()


def check_destination(path: Path) -> None:
    if (kind := path.suffix.lower()) not in KINDS:
        raise Refusal(f"{path.name} must end in .py, .ipynb or .keras, which says what to export.")
    if kind == ".py" and path.stem.lower() in LIBRARIES | sys.stdlib_module_names:
        raise Refusal(f"A script named {path.name} would hide Python's own {path.stem}: choose another name.")
    for each in (path, path.with_suffix(".npz")) if kind == ".py" else (path,):
        if not _replaceable(each):
            raise Refusal(
                f"{each} exists and is not an unchanged export, so choose another name, or delete it first."
            )


def write(run: Run, path: Path) -> list[Path]:
    """The files written, with `path` last."""
    check_destination(path)
    kind = path.suffix.lower()
    made = {
        path if suffix == kind else path.with_suffix(suffix): c for suffix, c in contents(run, kind).items()
    }
    for file, content in made.items():
        write_atomically(file, content)
    return list(made)


def _keras_file(run: Run) -> bytes:
    from s2s.engine.decoding import keras_model
    from s2s.engine.network import blamed

    settings, facts, model = run.settings, run.facts, keras_model(run)
    with tempfile.TemporaryDirectory() as folder, blamed(settings.architecture):
        model.save(path := Path(folder, "model.keras"))
        content = path.read_bytes()
    tokens = {
        "source": facts.source_vocabulary.tokens,
        "target": facts.target_vocabulary.tokens,
        "start": facts.start_token(settings),
        "padding": facts.padding(settings),
        "reverse_source": settings.reverse_source,
    }
    return _zip_with(content, **{"vocabulary.json": json.dumps(tokens)})


def code_needed_by(keras_file: Path) -> list[str]:
    """The classes and functions in a .keras file that Keras does not have by itself."""
    found = set()

    def note(part: dict[str, object]) -> None:
        kind, module = part.get("class_name"), str(part.get("module") or "keras")
        if kind == "__lambda__" or (isinstance(kind, str) and module.split(".")[0] != "keras"):
            found.add(
                "Lambda" if kind == "__lambda__" else str(part["config"] if kind == "function" else kind)
            )

    with zipfile.ZipFile(keras_file) as archive:
        json.loads(archive.read("config.json"), object_hook=note)
    return sorted(found)


def _zip_with(content: bytes, **members: str) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(content), "a") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
        archive.comment = _SEAL + _BLANK
    return file.getvalue()


def _sealed(content: bytes) -> bytes:
    before, seal, rest = content.rpartition(_SEAL)
    after = rest[len(_BLANK) :]
    return before + seal + hashlib.sha256(before + after).hexdigest()[: len(_BLANK)].encode() + after


def _replaceable(path: Path) -> bool:
    try:
        if not path.is_file():
            return not (path.exists() or path.is_symlink())
        content = path.read_bytes()
    except OSError:
        return False
    return not content or _sealed(content) == content
