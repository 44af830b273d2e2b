"""A program's sensor that takes the name of another."""

import pytest

from companion.field.diary.decoding import read_runs


@pytest.mark.parametrize("name", ["battery", "temperature"])
def test_one_with_a_built_in_name_is_read_and_kept_in_the_diary(started, name):
    sim, watch = started(settings={"diary": "on"})
    watch.context.add_sensor(name, lambda: 5)
    sim.run_steps(watch, 6)
    later = watch.context.add_sensor(name, lambda: 21)
    sim.run_steps(watch, 60)
    watch.diary.write_held()
    runs, _ = read_runs(sim.storage.read("/wristwake-data/diary/new"))
    assert later.value == 21 and not watch.faults
    assert [minute.readings for run in runs for minute in run.minutes] == [[[21]]]
