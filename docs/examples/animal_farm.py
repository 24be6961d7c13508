"""Recover three habitats from the animals seen at 100 places, and compare with the truth."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda.datasets import make_animal_farm

farm = make_animal_farm(random_state=0)

# The textbook sampler: fixed priors, plain sweeps, and estimates from the final state.
model = GibbsLDA(3, alpha=1, beta=1, max_iter=100, tol=None, n_draws=1, random_state=0)
model.fit(farm.X)

# Topics come in no particular order. Pair them with the true ones for the least total error.
_, match = linear_sum_assignment(cdist(farm.phi, model.components_, "cityblock"))


def compare(title, labels, estimated, true):
    """Print the labelled rows, habitat by habitat, and the error over all rows."""
    habitats = np.argsort(farm.topic_names)
    print(
        f"{title:16}" + "".join(f"{h + ' estimated':>16}{h:>6}" for h in sorted(farm.topic_names))
    )
    for row, label in enumerate(labels):
        cells = (f"{estimated[row, h]:16.2f}{true[row, h]:6.2f}" for h in habitats)
        print(f"{label:<16}" + "".join(cells))
    print(f"Mean absolute error: {np.abs(estimated - true).mean():.3f}\n")


print("Each habitat's animals (phi)")
compare("animal", farm.feature_names, model.components_[match].T, farm.phi.T)
print("The first places' habitats (theta)")
compare("place", range(1, 7), model.doc_topic_[:, match], farm.theta)
