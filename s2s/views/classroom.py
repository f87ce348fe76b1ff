"""What a class looks at together: how to join, its predictions, a challenge's rules and its board."""

from collections.abc import Sequence

import segno
from markupsafe import Markup

from s2s.server.classroom.challenge import COSTS, Challenge
from s2s.server.classroom.contest import Standing
from s2s.text import counted
from s2s.views.markup import join, note, tag, with_small_range

_BEST = {
    "parameters": "the fewest parameters",
    "steps": "the fewest training steps",
    "examples": "the fewest examples",
    "length": "the shortest training length",
}


def spaced(code: str) -> str:
    return f"{code[:3]} {code[3:]}"


def invitation(address: str, code: str, password: bool) -> Markup:
    """Black on white in either theme, since not every camera reads the reverse."""
    symbol = segno.make_qr(f"{address}/?join={code}", error="m")
    picture = Markup(symbol.svg_inline(omitsize=True, light="#fff", svgclass=None, lineclass=None))
    steps = (
        tag("p", "Scan the square, or open"),
        tag("p.address", address),
        tag("p", "sign in with the lab's password, and give the code" if password else "and give the code"),
        tag("p.class-code", spaced(code)),
    )
    square = tag("div.qr", picture, role="img", aria_label="QR code for joining")
    return tag("div.invitation", square, tag("div", *steps))


def votes(options: Sequence[str], counts: Sequence[int] | None, answer: int | None = None) -> Markup:
    """With no `counts`, only the options."""
    rows = []
    for place, option in enumerate(options):
        label = tag("span", option, tag("b.yes", " ✓ the answer") if place == answer else "")
        width = f"width: {counts[place] / max(1, sum(counts)):.1%}" if counts else "width: 0"
        bar, count = tag("span.track", tag("i", style=width)), tag("b", counts[place] if counts else "?")
        rows.append(tag("div.vote" + ".answer" * (place == answer), label, bar, count))
    return tag("div.votes", *rows)


def rules(challenge: Challenge) -> Markup:
    lengths = challenge.test_lengths
    spanned = len(lengths) > 2 and lengths[-1] - lengths[0] == len(lengths) - 1
    listed = f"{lengths[0]} to {lengths[-1]}" if spanned else ", ".join(map(str, lengths))
    tested = f", tested at length{'s' * (len(lengths) > 1)} {listed}" * bool(lengths)
    goal = f"{challenge.pass_mark * 100:g}% exact match, with {_BEST.get(challenge.rank_by)}"
    if challenge.rank_by not in COSTS:
        goal = f"the highest exact match; {challenge.pass_mark * 100:g}% is a pass"
    limits = ", ".join(
        f"training length {most}" if name == "length" else f"{most:,} {COSTS[name]}"
        for name, most in challenge.limits.items()
    )
    facts = {"Task": challenge.task + tested, "Goal": goal, "At most": limits, "Attempts": challenge.attempts}
    return tag("dl.rules", *(join(tag("dt", name), tag("dd", fact)) for name, fact in facts.items() if fact))


def board(
    challenge: Challenge, rows: Sequence[Standing], final: bool, real_names: bool, own: int | None = None
) -> Markup:
    if not rows:
        return note("Nobody is on the board yet.")
    by_cost = challenge.rank_by in COSTS
    headings = ["Rank", "Who", *[COSTS.get(challenge.rank_by, "").capitalize()] * by_cost, "Exact match", ""]
    lines = []
    for row in rows:
        student, share = row.response.student, row.share
        ends = f"left: {share.low:.1%}; right: {1 - share.high:.1%}"
        marks = tag("i", style=ends), tag("u", style=f"left: {challenge.pass_mark:.1%}")
        cells = [
            f"{'=' * row.tied}{row.rank}",
            (student.name if real_names else student.nickname) + " (you)" * (student.id == own),
            *[f"{row.cost or 0:,}"] * by_cost,
            join(with_small_range(str(share)), tag("b.yes", " ✓", title="passed") if row.passed else ""),
            tag("span.span", *marks),
        ]
        lines.append(
            tag("tr", *(tag("td", cell) for cell in cells), aria_current=student.id == own and "true")
        )
    head = tag("thead", tag("tr", *(tag("th", each, scope="col") for each in headings)))
    inputs = counted(rows[0].share.inputs, "secret input")
    about = note(
        f"Final scores, on {inputs} that the live board never used."
        if final
        else f"Live scores, on {inputs}.",
        f"✓ reaches {challenge.pass_mark * 100:g}%.",
        "= is a tie: the 95% intervals overlap" + (", or passing runs cost the same." if by_cost else "."),
    )
    return join(about, tag("table.board", head, tag("tbody", *lines)))
