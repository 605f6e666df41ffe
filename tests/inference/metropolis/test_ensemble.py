import numpy as np

from companion.inference.metropolis import ensemble


def test_only_a_walker_trapped_in_a_worthless_mode_is_rescued():
    rng = np.random.default_rng(0)
    logp = -rng.chisquare(3, (256, 2)) / 2
    logp[7, 1] = -40
    moved = ensemble.rescued(rng, logp) != np.arange(256)[:, None]
    assert np.argwhere(moved).tolist() == [[7, 1]]


def test_a_step_in_more_coordinates_is_shorter_in_each():
    chosen = ensemble.subsets(np.random.default_rng(0), 5)
    assert set((chosen > 0).sum(axis=1)) == {1, 2, 3, 4, 5}
    np.testing.assert_allclose(np.linalg.norm(chosen, axis=1), 2)
