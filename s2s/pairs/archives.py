"""Unpack gzip and zip files, never beyond the size that a plain file may have."""

import gzip
import re
import zipfile
import zlib
from io import BytesIO
from typing import NamedTuple

from s2s.errors import Refusal
from s2s.pairs import limits

ZIP_SIGNATURE = b"PK\x03\x04"
_GZIP_SIGNATURE = b"\x1f\x8b"
_SIDES = ("parallel-sources", "parallel-targets")
_OFFICE_PARTS = {"[Content_Types].xml", "mimetype"}
_NOT_DATA = re.compile(r"/$|(^|/)(\.|__MACOSX/|_about|readme|licen[cs]e)", re.IGNORECASE)
_MOST_LAYERS = 2


class Parallel(NamedTuple):
    """Two files in which line n of one goes with line n of the other."""

    sources: bytes
    targets: bytes
    names: tuple[str, str] = ("the file of sources", "the file of targets")


def pack_parallel(sources: bytes, targets: bytes) -> bytes:
    """Two parallel files as one zip, which `read_pairs` reads as those two."""
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in zip(_SIDES, (sources, targets), strict=True):
            limits.check_size(len(content), "one of the two files")
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    limits.check_size(stream.tell(), "the zip of the two files")
    return stream.getvalue()


def unpack(content: bytes, name: str) -> bytes | Parallel:
    """What an archive holds. Anything else, a workbook included, comes back as it is."""
    try:
        for _ in range(_MOST_LAYERS):
            if content.startswith(_GZIP_SIGNATURE):
                content = gzip.GzipFile(fileobj=BytesIO(content)).read(limits.MAX_BYTES + 1)
                limits.check_size(len(content), f"{name}, unpacked,")
            elif content.startswith(ZIP_SIGNATURE):
                match _members(content, name):
                    case [sources, targets]:
                        return Parallel(sources, targets)
                    case [only]:
                        content = only
                    case _:
                        break
    except Refusal:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise Refusal(
            f"Could not unpack {name}, which is damaged or has a password; save it again."
        ) from error
    return content


def _members(content: bytes, name: str) -> list[bytes]:
    """One file, the two that `pack_parallel` wrote, or none for a workbook."""
    with zipfile.ZipFile(BytesIO(content)) as archive:
        # zipfile unpacks the other methods whole, however little is asked for.
        if any(
            part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in archive.filelist
        ):
            raise Refusal(f"{name} is compressed in an unusual way; unpack it, and give the file inside.")
        if _OFFICE_PARTS.intersection(archive.namelist()):
            return []
        files = sorted(each for each in archive.namelist() if not _NOT_DATA.search(each))
        if len(files) != 1 and tuple(files) != _SIDES:
            raise Refusal(
                f"{name} holds {len(files):,} files of data; unpack it, and give one file of pairs "
                "or the two sides of a corpus (--data A B)."
            )
        members = []
        for file in files:
            with archive.open(file) as stream:
                members.append(stream.read(limits.MAX_BYTES + 1))
            limits.check_size(len(members[-1]), f"{name}, unpacked,")
        return members
