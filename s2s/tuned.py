"""Defaults for one task and model together, where those of the task and of the model are not enough."""

TUNED: dict[tuple[str, str], dict[str, object]] = {}
