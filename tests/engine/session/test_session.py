import pytest
from pytest import approx

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.table import table_of
from descent_lab.engine.session.comparisons import three_rates, tuned_optimizers
from descent_lab.engine.session.experiment import (
    MAX_BRANCHES,
    Breakpoint,
    Experiment,
    settings_for_data,
)
from descent_lab.engine.session.session import Session, prepared
from descent_lab.engine.settings.settings import Settings

PARABOLA = Settings(formula="x^2/2", start=(1.0,), rate=0.1, steps=100, stop=())


def session_of(settings=PARABOLA, **parts):
    return Session(Experiment(settings, **parts))


def race(session, entrants):
    session.race([prepared(each) for each in entrants(session.run.plan)])


def test_the_cursor_stops_at_the_end():
    session = session_of(step=10**9)
    assert (session.cursor, session.at_end) == (100, True)
    assert session.snapshot().theta == approx([0.9**100])


def test_a_race_goes_on_after_the_current_run_has_ended():
    session = session_of(PARABOLA.but(stop=(("loss", 0.01),)))
    race(session, three_rates)
    session.advance(1000)
    snapshot = session.snapshot()
    ends = [int(trail.numbers[-1]) for trail in (snapshot.trail, *snapshot.pins)]
    assert ends == [
        next(n for n in range(100) if (1 - rate) ** (2 * n) < 0.02) for rate in (0.1, 0.03, 0.3)
    ]
    assert session.cursor == max(ends)


def test_a_breakpoint_stops_the_whole_race():
    session = session_of(
        breakpoints=(
            Breakpoint("x < 0.5"),
            Breakpoint("step = 2", enabled=False),
            Breakpoint("y > 0"),
        )
    )
    race(session, three_rates)
    session.advance(100, watch=session.armed())
    assert session.hit.text == "x < 0.5"
    assert [int(pin.numbers[-1]) for pin in session.snapshot().pins] == [7, 7]


def test_the_same_race_twice_adds_no_pins_and_one_with_no_room_is_refused_whole():
    session = session_of()
    race(session, tuned_optimizers)
    race(session, tuned_optimizers)
    assert (
        len({session.colour, *(pin.colour for pin in session.pins)}) == len(session.pins) + 1 == 9
    )
    with pytest.raises(InputError, match="Remove 2"):
        race(session, three_rates)
    assert len(session.pins) == 8


def test_only_the_latest_branches_are_kept():
    session = session_of()
    for attempt in range(MAX_BRANCHES + 5):
        session.advance(5)
        session.advance(2)
        session.change_rate_here(0.2 + attempt / 100)
    # Each change of rate keeps the run of the attempt before it.
    kept = [pin.run.settings.rate_changes for pin in session.pins]
    assert kept == [((2, 0.2 + attempt / 100),) for attempt in range(4, MAX_BRANCHES + 4)]


def test_an_experiment_restores_the_session():
    session = session_of()
    session.advance(3)
    session.pin()
    session.advance(2)
    session.change_rate_here(0.5)
    session.advance(4)
    snapshot = Session(session.experiment()).snapshot()
    assert snapshot.theta == approx([0.9**2 * 0.5**2])
    assert snapshot.pins[0].points[-1] == approx([0.9**3])


def test_default_columns_are_fixed_by_name():
    session = session_of(settings_for_data(table_of("t", {"a": [3, 1, 2], "b": [2, 4, 7]})))
    assert (session.settings.x, session.settings.y) == (("a",), "b")
