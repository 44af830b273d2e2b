from rigs.field_cuts import cut_link_at_every_frame, cut_power_at_every_write


def test_a_cut_link_neither_loses_nor_doubles_a_recording():
    assert cut_link_at_every_frame(step=7) >= 8


def test_a_power_cut_costs_a_few_seconds_at_most(micropython):
    cuts, most_lost_s = cut_power_at_every_write(step=29)
    assert cuts["recording"] >= 2 and most_lost_s < 5
