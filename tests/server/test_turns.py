from collections import Counter

from s2s.server.turns import Job, Seat, Turns


def served(turns, seat, count):
    """Each job takes a tenth of a second, and asks again."""
    for _ in range(count):
        job = turns.take(seat)
        turns.charge(job, 0.1)
        turns.add(Job(job.visitor, "", ()))
        yield job.visitor


def test_turns_are_fair_between_visitors_not_runs_and_a_newcomer_goes_first():
    turns = Turns([seat := Seat(trains=True, ready=True)])
    for visitor in ["comparing"] * 9 + ["single"]:
        turns.add(Job(visitor, "", ()))
    assert Counter(served(turns, seat, 200)) == {"comparing": 100, "single": 100}
    turns.add(Job("newcomer", "", ()))
    order = list(served(turns, seat, 60))
    assert order[0] == "newcomer"
    assert order.count("newcomer") < 26


def test_a_job_waits_for_the_worker_that_has_compiled_its_shape():
    holder, other = Seat(trains=True, ready=True, shapes={"shape"}), Seat(trains=True, ready=True)
    turns = Turns([holder, other])
    turns.add(job := Job("visitor", "", (), shape="shape"))
    assert turns.take(other) is None
    assert turns.take(holder) is job


def test_predictions_have_a_worker_of_their_own():
    trainer, answerer = Seat(trains=True, ready=True), Seat(trains=False, ready=True)
    turns = Turns([trainer, answerer])
    turns.add(training := Job("visitor", "", ()))
    turns.add(prediction := Job("visitor", "", (), quick=True))
    assert (turns.take(answerer), turns.take(answerer), turns.take(trainer)) == (prediction, None, training)
