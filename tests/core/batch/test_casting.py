from deadweight.core.batch.grid import cast


def test_no_performance_comes_twice_while_another_suits():
    either, only_spin = {"spin": 0.0, "kneel": 1.0}, {"spin": 0.2, "kneel": 6.0}
    assert cast([either, {}, only_spin]) == [("kneel", "spin"), (), ("spin", "kneel")]
    assert [names[0] for names in cast([only_spin, only_spin])] == ["spin", "spin"]
    assert cast([{"spin": 0.0}]) == [("spin",)]
