"""Close the brackets that are still open: ([]{ → })."""

CLOSING = {"(": ")", "[": "]", "{": "}"}


def sample(rng, length):
    source, still_open = "", []
    while len(source) < length:
        # One always stays open, so that no answer is empty.
        if len(still_open) > 1 and rng.random() < 0.4:
            source += CLOSING[still_open.pop()]
        else:
            still_open.append(rng.choice("([{"))
            source += still_open[-1]
    return source


def solve(source):
    still_open = []
    for bracket in source:
        if bracket in CLOSING:
            still_open.append(bracket)
        else:
            still_open.pop()
    return "".join(CLOSING[bracket] for bracket in reversed(still_open))
