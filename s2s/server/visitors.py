"""Who a browser is. It keeps a random token, and a private code makes it the same visitor as another."""

import contextlib
import hashlib
import hmac
import re
import secrets
import threading
import time
import unicodedata
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path

from s2s.errors import Refusal
from s2s.runs.files import write_atomically

ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's base 32, which has no look-alikes
LOOK_ALIKES = str.maketrans("OILU", "011V")
CODE_LENGTH = 12  # 60 bits
# A class shares one address and a guesser can make up tokens, so the server's limit lasts only a second.
WRONG_A_MINUTE_IN_A_BROWSER, WRONG_A_SECOND_ON_THE_SERVER = 10, 100


def visitor_of(token: object) -> str:
    """Only the token's hash is used here, so a folder's name opens nothing."""
    if not isinstance(token, str) or not re.fullmatch("[0-9a-f]{32}", token):
        raise Refusal("The page has not finished loading: try again, or reload it.")
    return hashlib.sha256(token.encode()).hexdigest()[:32]


class Codes:
    """Looks up codes as people type them, slowly enough that none can be guessed."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._wrong: deque[tuple[float, str]] = deque()  # the last minute's tries: when, and from whom

    def look_up(self, browser: str, typed: str, known: Mapping[str, str], unknown: str) -> str:
        code = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", typed[:200])).upper().translate(LOOK_ALIKES)
        if len(code) != self._length:
            raise Refusal(f"The code has {self._length} letters and digits, not {len(code)}.")
        now = time.monotonic()
        while self._wrong and now - self._wrong[0][0] > 60:
            self._wrong.popleft()
        if sum(who == browser for _, who in self._wrong) >= WRONG_A_MINUTE_IN_A_BROWSER:
            raise Refusal("That is too many wrong codes: wait a minute, then try again.")
        if sum(now - when < 1 for when, _ in self._wrong) >= WRONG_A_SECOND_ON_THE_SERVER:
            raise Refusal("The lab is getting many wrong codes just now: try again in a moment.")
        if code not in known:
            self._wrong.append((now, browser))
            raise Refusal(f"{unknown}: check it for a slip.")
        return known[code]


class Visitors:
    def __init__(self, folder: Path, bring_along: Callable[[str, str], None]) -> None:
        """`bring_along` gives the second visitor what the first has stored, or refuses."""
        self._folder, self._bring_along = folder, bring_along
        if not (key := folder / "codes.key").exists():
            write_atomically(key, secrets.token_bytes(32))
        self._key = key.read_bytes()
        self._by_code = {self._code(path.name): path.name for path in folder.iterdir() if path.is_dir()}
        links = {path.parent.name: path.read_text("ascii", "replace") for path in folder.glob("*/same-as")}
        self._same_as = {browser: to for browser, to in links.items() if re.fullmatch("[0-9a-f]{32}", to)}
        self._codes = Codes(CODE_LENGTH)
        self._lock = threading.Lock()

    def identify(self, token: object) -> str:
        browser = visitor_of(token)
        return self._same_as.get(browser, browser)

    def code_of(self, visitor: str) -> str:
        if (code := self._code(visitor)) not in self._by_code:
            self._by_code[code] = visitor
            with contextlib.suppress(OSError):  # the folder is what makes the code known after a restart
                (self._folder / visitor).mkdir(exist_ok=True)
        return "-".join(re.findall("....", code))

    def redeem(self, token: object, typed_code: str) -> str:
        """Make this browser the code's visitor.

        What it made under no code comes along as a copy: on a shared computer that may be someone else's
        work, which their own code must still open.
        """
        browser = visitor_of(token)
        with self._lock:
            visitor = self._codes.look_up(browser, typed_code, self._by_code, "Nobody here has that code")
            if visitor != (before := self.identify(token)):
                if before == browser:
                    self._bring_along(browser, visitor)
                write_atomically(self._folder / browser / "same-as", visitor.encode())
                self._same_as[browser] = visitor
        return visitor

    def _code(self, visitor: str) -> str:
        digest = hmac.digest(self._key, visitor.encode(errors="replace"), "sha256")
        return "".join(ALPHABET[byte % len(ALPHABET)] for byte in digest[:CODE_LENGTH])
