"""The words that people put at the top of columns."""

import re
from typing import Literal

from s2s.text import normalise

Role = Literal["source", "target", "id", "extra", "text"]

_WORDS: dict[Role, str] = {
    "source": "source src input question q prompt query x original grapheme spelling front 질문 입력 원문",
    "target": """target tgt trg output answer a response reply completion y translation translated phoneme
        phone pronunciation ipa transcription transliteration back 답변 대답 출력 번역 번역문 발음""",
    "id": "id idx index no nr row unnamed # 번호",
    "extra": "label category tag note comment credit attribution license licence author url split score",
    "text": """text sentence word phrase term lemma form meaning definition summary 단어 문장 뜻 한국어 영어
        singular plural paraphrase correct incorrect correction misspelling romanization romanisation
        english french german spanish italian portuguese dutch russian polish turkish arabic hindi korean
        japanese chinese vietnamese français deutsch español
        en fr de es pt nl ru ko kr ja zh eng fra fre deu ger spa ita por rus kor jpn cmn""",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_LONGEST_HEADING = 40


def role_of(cell: str) -> Role | None:
    """What a heading such as "Source", "target_text" or "French sentences" says its column holds."""
    if len(cell) > _LONGEST_HEADING or cell.endswith(("?", "!")):
        return None
    words = re.findall(r"[^\W\d_]+|#", normalise(cell).casefold())
    roles = [
        _ROLES.get(word) or _ROLES.get(word[:-1] if re.fullmatch(r".{3,}s", word) else "") for word in words
    ]
    if not roles or None in roles or (len(words) > 1 and "a" in words):  # "a word" is a phrase
        return None
    return next(role for role in ("id", "extra", "source", "target", "text") if role in roles)
