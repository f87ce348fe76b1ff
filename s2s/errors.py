"""The one exception that users see."""


class Refusal(ValueError):
    """Bad input, or a limit reached. The message is one sentence that names the cause."""


class Remark(UserWarning):
    """Something to know about an answer."""
