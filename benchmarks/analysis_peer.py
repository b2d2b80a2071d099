"""The main answer of each other command, as an analyst's script would find it.

python analysis_peer.py JOB TABLE..., where each job imports only what it needs.
"""

import sys

import numpy as np
import pandas as pd


def describe(path: str) -> int:
    table = pd.read_csv(path)
    print(table.describe(include="all"), table.isna().sum(), file=sys.stderr)
    return len(table)


def drift(reference_path: str, current_path: str) -> float:
    """The largest population stability index."""
    reference, current = pd.read_csv(reference_path), pd.read_csv(current_path)

    def psi(name: str) -> float:
        columns = reference[name], current[name]
        if pd.api.types.is_numeric_dtype(columns[0]):
            deciles = np.unique(np.quantile(columns[0], np.arange(1, 10) / 10))
            columns = [pd.Series(np.searchsorted(deciles, column)) for column in columns]
        shares = pd.concat([column.value_counts(normalize=True) for column in columns], axis=1)
        before, after = shares.fillna(1e-4).to_numpy().T
        return np.sum((after - before) * np.log(after / before))

    return max(map(psi, reference))


def abtest(path: str) -> float:
    """The p-value of Welch's test, once the split of the users has been checked."""
    from scipy import stats

    arms = [rows["spend"] for _, rows in pd.read_csv(path).groupby("arm")]
    print(stats.chisquare([len(arm) for arm in arms]), file=sys.stderr)
    return stats.ttest_ind(*arms, equal_var=False).pvalue


def cluster(path: str) -> float:
    """The best silhouette from 2 to 10 clusters, on samples of the sizes that we take."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score
    from sklearn.preprocessing import StandardScaler

    X = StandardScaler().fit_transform(pd.read_csv(path).select_dtypes("number"))
    sample = np.random.default_rng(0).permutation(X)[:10_000]
    models = [KMeans(k, n_init=10, random_state=0).fit(sample) for k in range(2, 11)]
    scores = [silhouette_score(sample[:3000], model.labels_[:3000]) for model in models]
    best = models[np.argmax(scores)]
    KMeans(best.n_clusters, init=best.cluster_centers_).fit(X)
    return max(scores)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (describe, drift, abtest, cluster)}
    print(jobs[sys.argv[1]](*sys.argv[2:]))
