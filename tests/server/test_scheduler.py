from collections import Counter

from s2s.server.scheduler import Job, Scheduler, Worker


def served(scheduler, worker, count):
    """Each job takes a tenth of a second, and asks again."""
    for _ in range(count):
        job = scheduler.take(worker)
        scheduler.charge(job, 0.1)
        scheduler.add(Job(job.visitor, "", ()))
        yield job.visitor


def test_turns_are_fair_between_visitors_not_runs_and_a_newcomer_goes_first():
    scheduler = Scheduler([worker := Worker(trains=True, ready=True)])
    for visitor in ["comparing"] * 9 + ["single"]:
        scheduler.add(Job(visitor, "", ()))
    assert Counter(served(scheduler, worker, 200)) == {"comparing": 100, "single": 100}
    scheduler.add(Job("newcomer", "", ()))
    order = list(served(scheduler, worker, 60))
    assert order[0] == "newcomer"
    assert order.count("newcomer") < 26


def test_a_job_waits_for_the_worker_that_has_compiled_its_shape():
    holder, other = Worker(trains=True, ready=True, shapes={"shape"}), Worker(trains=True, ready=True)
    scheduler = Scheduler([holder, other])
    scheduler.add(job := Job("visitor", "", (), shape="shape"))
    assert scheduler.take(other) is None
    assert scheduler.take(holder) is job


def test_predictions_have_a_worker_of_their_own():
    trainer, answerer = Worker(trains=True, ready=True), Worker(trains=False, ready=True)
    scheduler = Scheduler([trainer, answerer])
    scheduler.add(training := Job("visitor", "", ()))
    scheduler.add(prediction := Job("visitor", "", (), quick=True))
    assert (scheduler.take(answerer), scheduler.take(answerer), scheduler.take(trainer)) == (
        prediction,
        None,
        training,
    )


def test_predictions_go_to_a_trainer_while_their_worker_is_held():
    trainer, answerer = Worker(trains=True, ready=True), Worker(trains=False, ready=True)
    scheduler = Scheduler([trainer, answerer])
    scheduler.add(Job("slow", "", (), quick=True))
    scheduler.take(answerer)
    scheduler.add(prediction := Job("other", "", (), quick=True))
    assert scheduler.take(trainer) is None
    answerer.since -= 2
    assert scheduler.take(trainer) is prediction


def test_long_turns_leave_a_worker_for_the_rest():
    first, second = Worker(trains=True, ready=True), Worker(trains=True, ready=False)
    scheduler = Scheduler([first, second])
    for visitor in "ab":
        scheduler.add(Job(visitor, "", (), turn_seconds=5))
    assert scheduler.take(first) is None
    second.ready = True
    assert scheduler.take(first) and scheduler.take(second) is None
    scheduler.add(short := Job("a", "", ()))
    assert scheduler.take(second) is short


def test_a_crowd_is_served_in_order_of_arrival_and_a_long_run_then_goes_to_the_back():
    scheduler = Scheduler([worker := Worker(trains=True, ready=True)])
    for visitor in range(100):
        scheduler.add(Job(str(visitor), "", (), asked=visitor))
    assert [job.visitor for job in scheduler.queue()] == [*map(str, range(100))]
    order, left = [], {"0": 1000}
    for _ in range(60):
        order.append((job := scheduler.take(worker)).visitor)
        scheduler.charge(job, 1)
        left[job.visitor] = left.get(job.visitor, 2) - 1
        if left[job.visitor]:
            scheduler.add(Job(job.visitor, "", (), asked=job.asked))
    assert order == ["0"] * 4 + [str(visitor) for visitor in range(1, 29) for _ in range(2)]
    assert [job.visitor for job in scheduler.queue()] == [*map(str, range(29, 100)), "0"]


def test_first_points_come_before_later_ones_and_those_that_need_no_compiling_first_of_all():
    scheduler = Scheduler([worker := Worker(trains=True, ready=True, shapes={"usual"})])
    for visitor, shape in (("odd", "new"), ("a", "usual"), ("b", "usual")):
        scheduler.add(Job(visitor, "", (), shape=shape))
    assert list(served(scheduler, worker, 3)) == ["a", "b", "odd"]


def test_whoever_holds_one_worker_leaves_the_next_to_someone_else():
    first, second = Worker(trains=True, ready=True), Worker(trains=True, ready=True)
    scheduler = Scheduler([first, second])
    for visitor in ("greedy", "greedy", "other"):
        scheduler.add(Job(visitor, "", ()))
    assert scheduler.take(first).visitor == "greedy"
    for _ in range(50):
        job = scheduler.take(second)
        assert job.visitor == "other"
        scheduler.charge(job, 0.1)
        second.job = None
        scheduler.add(Job("other", "", ()))
