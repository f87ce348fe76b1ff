"""A class: who has joined, what the teacher has opened, and what students have answered."""
