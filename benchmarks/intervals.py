"""How often 95% intervals hold the truth, on corpora whose documents are nested in clusters.

Each corpus is fitted anew with the defaults. Half of its ten topics differ between two parties,
which are a property of the clusters, and none depends on a number that each document has.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import linear_sum_assignment

from sklearn_gibbslda import GibbsLDA, inspection

# The spread of the clusters' log sizes, and the second party's share of the clusters.
DESIGNS = {"equal": (0.0, 0.5), "unequal": (1.0, 0.5), "unequal, small party": (1.0, 0.2)}
EFFECTS = np.array([0.04, 0.02, -0.01, -0.02, -0.03, 0, 0, 0, 0, 0])
MEANS = np.stack([np.full(10, 0.1), 0.1 + EFFECTS])


def simulate(rng, size_spread, minority):
    n_clusters = rng.integers(30, 51)
    sizes = np.ceil(20 * rng.lognormal(-(size_spread**2) / 2, size_spread, n_clusters)).astype(int)
    party = (np.arange(n_clusters) < minority * n_clusters).astype(int)
    centres = np.array([rng.dirichlet(40 * mean) for mean in MEANS[party]])
    cluster = np.repeat(np.arange(n_clusters), sizes)
    theta = np.array([rng.dirichlet(2 * centre) for centre in centres[cluster]])
    phi = rng.dirichlet(np.full(1000, 0.02), len(EFFECTS))
    X = rng.multinomial(np.ceil(rng.lognormal(4, 0.6, len(theta))).astype(int), theta @ phi)
    data = {"party": party[cluster], "cluster": cluster, "noise": rng.normal(size=len(theta))}
    return X, pd.DataFrame(data), phi


def outcomes(seed, design):
    rng = np.random.default_rng(seed)
    X, data, phi = simulate(rng, *design)
    model = GibbsLDA(len(EFFECTS), random_state=seed).fit(X)
    _, match = linear_sum_assignment(-np.sqrt(phi) @ np.sqrt(model.components_).T)

    def effects(term, clusters):
        table = inspection.topic_effects(model, X, data, "party + noise", clusters=clusters)
        return table.xs(term, level="term").iloc[match]

    party, naive = effects("party", "cluster"), effects("party", None)
    shares = inspection.topic_prevalence(model, X, data.party, clusters=data.cluster)
    textbook = party.std_error * stats.t.ppf(0.975, data.cluster.nunique() - 1)
    return {
        "effect covered": np.mean((party.lower <= EFFECTS) & (party.upper >= EFFECTS)),
        "by a plain t": np.mean(abs(party.estimate - EFFECTS) <= textbook),
        "without clusters": np.mean((naive.lower <= EFFECTS) & (naive.upper >= EFFECTS)),
        "null party p < .05": np.mean(party.p_value[EFFECTS == 0] < 0.05),
        "null number p < .05": np.mean(effects("noise", "cluster").p_value < 0.05),
        "prevalence covered": np.mean(
            (shares.lower[:, match] <= MEANS) & (shares.upper[:, match] >= MEANS)
        ),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=200, help="for each design")
    seeds = range(parser.parse_args().corpora)
    results = {
        name: pd.DataFrame([outcomes(seed, design) for seed in seeds]).mean()
        for name, design in DESIGNS.items()
    }
    print(pd.DataFrame(results).to_string(float_format="{:.1%}".format))
