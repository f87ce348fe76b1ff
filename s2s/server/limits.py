"""What a shared server allows. An environment variable sets each limit: S2S_ and its name in capitals."""

from dataclasses import dataclass, field, fields

from s2s.config.settings import SPECS, Settings
from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.runs import estimate
from s2s.workers import machine

USUAL_BEAM = 4
STEPS_FOR_A_SEQUENCE = 5  # decoding one sequence may take as long as this many of the longest steps


def _job_megabytes() -> int:
    return int(max(500, min(2000, machine.megabytes() / 4, machine.container_megabytes() / 4)))


@dataclass(frozen=True)
class Limits:
    workers: int = field(default_factory=machine.workers)
    training_niceness: int = 10
    worker_megabytes: int = 1050
    job_megabytes: int = field(default_factory=_job_megabytes)
    run_minutes: float = 360.0  # by the estimate, on one core
    step_seconds: float = 2.0  # a step cannot be interrupted, so this bounds the wait for a turn
    question_minutes: float = 10.0
    turn_seconds: float = 60.0
    parameters: int = 8_000_000
    visitor_active_runs: int = 72  # the largest comparison
    visitor_stored_runs: int = 200
    visitor_megabytes: float = 300.0
    server_active_visitors: int = 600
    server_active_runs: int = 1500
    server_parameters: int = 150_000_000  # of all the active runs, which are held in memory
    server_megabytes: float = 10_000.0
    unwatched_minutes: float = 5.0

    @classmethod
    def from_environment(cls) -> Limits:
        given = {each.name: machine.setting(each.name, each.type) for each in fields(cls)}
        return cls(**{name: value for name, value in given.items() if value})

    def check_question(self, sequence_seconds: float, seconds: float, advice: str) -> None:
        """By the estimates for its longest sequence, which cannot be interrupted, and for the whole."""
        if sequence_seconds > STEPS_FOR_A_SEQUENCE * self.step_seconds:
            raise Refusal(f"Answering one such input would hold others up for too long: {advice}.")
        if seconds > 60 * self.question_minutes:
            raise Refusal(
                f"This would take about {estimate.duration(seconds)}, and the most on this server is "
                f"{estimate.duration(60 * self.question_minutes)}: {advice}."
            )

    def check_run(self, settings: Settings, facts: Facts | None = None) -> None:
        for name, value in settings.applied().items():
            if (high := SPECS[name].page_high) and value > high:
                raise Refusal(
                    f"{SPECS[name].label} can be at most {high:,} in the page, not {value:,}; "
                    "the command line goes higher."
                )
        smaller = "the hidden size, the layers, the length"
        if estimate.parameters(settings, facts) > self.parameters:
            raise Refusal(
                f"This model would have over {self.parameters:,} parameters, the most on this server: "
                "reduce the hidden size, the layers or the vocabulary."
            )
        if estimate.longest_step_seconds(settings, facts) > self.step_seconds:
            raise Refusal(
                f"One step of this run would hold others up for too long: reduce the batch size, {smaller}."
            )
        if (
            settings.beam > USUAL_BEAM
            and estimate.final_score_seconds(settings, facts) > 15 * self.step_seconds
        ):
            raise Refusal("Scoring this run would hold others up for too long: reduce the beam width.")
        if (seconds := estimate.run_seconds(settings, facts)) > 60 * self.run_minutes:
            raise Refusal(
                f"This run would take about {estimate.duration(seconds)}, and the most on this server is "
                f"{estimate.duration(60 * self.run_minutes)}: reduce the epochs, the examples, {smaller}."
            )
