"""Turn bytes into text."""

import codecs
import re

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.pairs.doubt import quoted

# For a picker. Any other name that Python knows can be given too.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252 (Western European)",
    "cp1250": "Windows-1250 (Central European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp1253": "Windows-1253 (Greek)",
    "cp1254": "Windows-1254 (Turkish)",
    "cp1255": "Windows-1255 (Hebrew)",
    "cp1256": "Windows-1256 (Arabic)",
    "cp949": "CP949 (Korean)",
    "cp932": "Shift JIS (Japanese)",
    "gb18030": "GB18030 (Simplified Chinese)",
    "cp950": "Big5 (Traditional Chinese)",
    "mac-roman": "Mac Roman",
    "cp850": "DOS (Western European)",
}
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# One for each script: a list of words says too little to tell neighbouring Latin alphabets apart.
_OLDER = ("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp949", "cp932", "gb18030")
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7", "undefined")


def encoding_called(given: str) -> str:
    try:
        name = codecs.lookup(given).name
        if name not in _NOT_FOR_FILES and "a".encode(name):
            return name
    except LookupError, ValueError:
        pass
    raise Refusal(f"There is no encoding called “{given}”; choose one such as utf-8, cp1252 or cp949.")


def decode(content: bytes | str, name: str, encoding: str | None, notes: list[str]) -> tuple[str, str | None]:
    """The text, and its encoding if that was chosen or is not Unicode. Notes one that was a guess."""
    if isinstance(content, bytes):
        used = encoding or _detect(content)
        try:
            content = content.decode(used)
        except UnicodeError as error:
            raise _not_text(name) from error
        if not encoding and used not in _UNICODE:
            encoding = used
            first = re.search(r"[^\0-\x7f]|$", content)
            assert first  # the end always matches
            around = content[max(first.start() - 10, 0) : first.end() + 10]
            notes.append(
                f"The text of {name} is not UTF-8 and was read as {ENCODINGS.get(used, used)}, which gives "
                f"{quoted(around)}; if that is wrong, choose the encoding (--encoding)."
            )
    if "\0" in content:
        raise _not_text(name)
    text = content.replace("\ufeff", "").replace("\r\n", "\n")
    if text.count("\n") + text.count("\r") > limits.MAX_LINES:
        raise limits.too_many_rows(name)
    return text, encoding


def _detect(content: bytes) -> str:
    import chardet

    found = chardet.detect(
        content, max_bytes=limits.MAX_BYTES, include_encodings=_UNICODE + _OLDER, compat_names=False
    )
    return codecs.lookup(found["encoding"] or "utf-8").name


def _not_text(name: str) -> Refusal:
    return Refusal(
        f"Could not read {name} as text; choose its encoding (--encoding), or save it as CSV UTF-8 or xlsx."
    )
