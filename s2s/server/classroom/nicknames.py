"""What students are called on the board."""

import secrets
from collections.abc import Set
from itertools import count

_QUALITIES = (
    "Amber Bold Brisk Calm Clever Coral Eager Gentle Golden Jolly Keen Lively Lucky Merry Nimble Quiet "
    "Rapid Silver Steady Sunny Swift Tidy Violet Witty"
)
_ANIMALS = (
    "Badger Bison Crane Dolphin Falcon Finch Fox Gecko Heron Ibex Koala Lark Lemur Lynx Marten Newt Orca "
    "Otter Owl Panda Puffin Robin Seal Wren"
)


def new(taken: Set[str]) -> str:
    """Drawn at random, so that it says nothing of a student's name or of when they joined."""
    names = [f"{quality} {animal}" for quality in _QUALITIES.split() for animal in _ANIMALS.split()]
    rounds = ([f"{name} {n}" if n > 1 else name for name in names] for n in count(1))
    return secrets.choice(next(free for each in rounds if (free := [n for n in each if n not in taken])))
