"""Every route of the search against brute force."""

import _thread
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
import sklearn.neighbors
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from plainfit._distance import found, index, measures, products, routes
from plainfit._distance.sketch import Frame
from plainfit.neighbors import NearestNeighbors
from tests.distance.hard_data import KINDS, hard_rows, lowest_first, squared_distances


@pytest.fixture
def thorough(monkeypatch):
    """Build the tree, and project, even for few rows and queries."""
    monkeypatch.setattr(index, "_LEAST_QUERIES", routes.Effort.TREE)
    monkeypatch.setattr(routes, "_PROJECT_FROM_ROWS", 0)
    monkeypatch.setattr(routes, "_SHORT", 0)


def assert_exact(X, Q, k):
    distances, rows = NearestNeighbors(n_neighbors=k).fit(X).kneighbors(Q)
    assert_array_equal((distances, rows), lowest_first(np.sqrt(squared_distances(Q, X)), k))


@pytest.mark.parametrize("n_columns", [2, 11, 90])
@pytest.mark.parametrize("kind", KINDS)
def test_a_tree_finds_what_brute_force_finds_to_the_last_bit(kind, n_columns, thorough):
    rows = hard_rows(kind, 1400, n_columns)
    assert_exact(rows[70:], rows[:100], 7)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    kind=st.sampled_from(list(KINDS)),
    n_rows=st.integers(1, 1100),
    n_queries=st.sampled_from([1, 5, 65, 530]),
    n_columns=st.integers(1, 20),
    k=st.integers(1, 200),
    seed=st.integers(0, 1000),
)
def test_any_shape_gives_the_exact_neighbours(kind, n_rows, n_queries, n_columns, k, seed):
    rows = hard_rows(kind, n_rows + n_queries, n_columns, seed)
    assert_exact(rows[:n_rows], rows[n_rows:], min(k, n_rows))


@pytest.mark.parametrize("project", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_sketch_never_overstates_a_distance_by_more_than_its_slack(kind, project):
    X = hard_rows(kind, 300, 100).astype(np.float64)
    frame = Frame(X, project=project)
    sketch = frame.draw(X)
    sketched = cdist(sketch.coordinates, sketch.coordinates)
    excess = sketched - frame.bound.scale * cdist(X, X)
    assert excess.max() <= frame.bound.slack
    assert sketched.max() ** 2 / 2 < 2**31
    if not project:
        assert excess[np.ix_(~sketch.pulled, ~sketch.pulled)].min() >= -frame.bound.slack


def test_queries_far_outside_the_rows_are_exact(thorough):
    X = hard_rows("normal", 1200, 12)
    assert_exact(X, hard_rows("normal", 70, 12, seed=1) * np.geomspace(1, 1e9, 70)[:, None], 3)


@pytest.mark.parametrize(
    ("metric", "parameters"),
    [
        ("cityblock", {}),
        ("chebyshev", {}),
        ("sqeuclidean", {}),
        ("minkowski", {"p": 3}),
        ("minkowski", {"p": 0.5}),
        ("cosine", {}),
        ("mahalanobis", {"VI": np.eye(4) + 0.5}),
        ("canberra", {}),
    ],
)
def test_each_metric_matches_scipy(metric, parameters, thorough):
    X, Q = hard_rows("normal", 1500, 4), hard_rows("normal", 80, 4, seed=1)
    model = NearestNeighbors(metric=metric, metric_params=parameters).fit(X)
    everything = cdist(Q, X, metric, **parameters)
    distances, rows = lowest_first(everything, 5)
    assert_array_equal(model.kneighbors(Q)[1], rows)
    assert_allclose(model.kneighbors(Q)[0], distances, rtol=1e-9)
    radius = 1.01 * np.median(distances)
    assert_array_equal(model.radius_neighbors_graph(Q, radius).toarray(), everything <= radius)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_sparse_rows_give_the_dense_answer(metric):
    X = scipy.sparse.random_array((400, 200), density=0.05, rng=0).toarray()
    if metric != "cosine":
        X[:, 0] += 1.7e9
    model = NearestNeighbors(metric=metric).fit(scipy.sparse.csr_matrix(X[50:]))
    distances, rows = lowest_first(cdist(X[:50], X[50:], metric), 5)
    for queries in (X[:50], scipy.sparse.coo_array(X[:50])):
        assert_array_equal(model.kneighbors(queries)[1], rows)
        assert_allclose(model.kneighbors(queries)[0], distances, rtol=1e-12)


@pytest.mark.parametrize("storage", [np.asarray, scipy.sparse.csr_array])
def test_cosine_ties_rows_that_share_no_word_and_rows_of_zeros(storage):
    X = np.zeros((6, 100))
    X[0, :3], X[1, 3:6], X[3, 6:8], X[5, 50:52] = [0.3, 0.7, 0.1], [0.9, 0.2, 0.4], [1, 3], [2, 4]
    Q = np.zeros((2, 100))
    Q[0, 50:52] = 3, 6
    distances, rows = NearestNeighbors(metric="cosine").fit(storage(X)).kneighbors(storage(Q), 4)
    assert_array_equal(rows, [[5, 0, 1, 2], [0, 1, 2, 3]])
    assert_array_equal(distances, [[0, 1, 1, 1], [1, 1, 1, 1]])


def test_mahalanobis_ignores_copies_and_constants_but_not_small_units():
    X = hard_rows("normal", 200, 3) * [1e6, 1, 1e-9]
    padded = np.column_stack([X, 2 * X[:, 1], np.full(200, 1.7e9)])
    distances, rows = NearestNeighbors(metric="mahalanobis").fit(padded).kneighbors(padded[:9])
    unit = X / X.std(axis=0)
    expected = lowest_first(
        cdist(unit[:9], unit, "mahalanobis", VI=np.linalg.inv(np.cov(unit.T))), 5
    )
    assert_array_equal(rows, expected[1])
    assert_allclose(distances, expected[0], atol=1e-9)


@pytest.mark.parametrize("n_columns", [2, 12])
def test_without_queries_no_row_is_its_own_neighbour(n_columns):
    X = hard_rows("duplicates", 700, n_columns)
    everything = np.sqrt(squared_distances(X, X))
    np.fill_diagonal(everything, np.inf)
    model = NearestNeighbors(radius=0).fit(X)
    assert_array_equal(model.kneighbors()[1], lowest_first(everything, 5)[1])
    assert_array_equal(model.radius_neighbors_graph().toarray(), everything == 0)


@pytest.mark.parametrize("n_columns", [2, 12])
def test_a_radius_includes_its_boundary_and_may_differ_by_query(n_columns, thorough, monkeypatch):
    monkeypatch.setattr(found, "_ROOM_FOR_OTHERS", 1)  # So that tasks overflow and are split.
    X, Q = np.split(hard_rows("coordinates", 1300, n_columns), [1200])
    everything = np.sqrt(squared_distances(Q, X))
    radii = np.sort(everything)[:, 40]
    answers = NearestNeighbors().fit(X).radius_neighbors(Q, radii, sort_results=True)
    for distances, rows, expected, radius in zip(*answers, everything, radii, strict=True):
        assert_array_equal(rows, np.argsort(expected, kind="stable")[: np.sum(expected <= radius)])
        assert_array_equal(distances, expected[rows])


def test_queries_in_several_batches_keep_their_order(monkeypatch):
    monkeypatch.setattr(index, "_BATCH_CELLS", 500)
    assert_exact(hard_rows("normal", 300, 3), hard_rows("normal", 600, 3, seed=1), 2)


@pytest.mark.parametrize("mode", ["connectivity", "distance"])
def test_graphs_match_scikit_learn(mode):
    X = hard_rows("normal", 60, 3)
    ours, theirs = NearestNeighbors().fit(X), sklearn.neighbors.NearestNeighbors().fit(X)
    for method in ("kneighbors_graph", "radius_neighbors_graph"):
        graph, expected = (getattr(model, method)(mode=mode) for model in (ours, theirs))
        assert type(graph) is type(expected)
        assert_allclose(graph.toarray(), expected.toarray())


def test_precomputed_distances_and_functions_are_searched_too():
    X, Q = np.split(hard_rows("normal", 50, 3), [40])
    expected = lowest_first(cdist(Q, X), 5)[1]
    given = NearestNeighbors(metric="precomputed").fit(cdist(X, X))
    assert_array_equal(given.kneighbors(cdist(Q, X))[1], expected)
    by_function = NearestNeighbors(metric=lambda a, b: np.linalg.norm(a - b)).fit(X)
    assert_array_equal(by_function.kneighbors(Q)[1], expected)


def test_threads_may_share_a_model_and_a_pickle_holds_only_its_rows():
    X = hard_rows("normal", 2000, 10)
    model = NearestNeighbors().fit(X)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda Q: model.kneighbors(Q)[1], np.split(X, 20)))
    pickled = pickle.dumps(model)
    assert len(pickled) < 1.05 * X.nbytes
    assert_array_equal(np.vstack(parts), pickle.loads(pickled).kneighbors(X)[1])


def test_verbose_shows_progress(capsys):
    NearestNeighbors(verbose=1).fit(hard_rows("normal", 9, 2)).kneighbors()
    assert "Finding neighbours" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("parameters", "queries", "message"),
    [
        ({"n_neighbors": 7}, [[0, 0]], "n_neighbors = 7 and n_samples_fit = 6"),
        ({"n_neighbors": 6}, None, "no row is its own neighbour"),
        ({}, [[0, np.nan]], "NaN, first at row 0, column 1"),
        ({}, [[0, 1e200]], "overflow"),
        ({}, [[0, 0, 0]], "3 features"),
        ({"metric": "taxi"}, None, "must be one of"),
        ({"p": 0}, None, "above 0"),
        ({"p": 300}, [[0, 1e9]], "overflow"),
        ({"metric_params": {"V": [1, 2]}, "p": 3}, None, "does not take"),
        ({"metric_params": {"w": [1, -2]}}, None, "at least 0 for each of the 2 columns"),
        (
            {"metric": "mahalanobis", "metric_params": {"VI": [[1, 2], [2, 1]]}},
            None,
            "semi-definite",
        ),
        ({"metric": "mahalanobis", "metric_params": {"V": np.eye(3)}}, None, "shape"),
        ({"metric": "precomputed"}, None, "square"),
    ],
)
def test_bad_input_is_explained(parameters, queries, message):
    with pytest.raises(ValueError, match=message):
        NearestNeighbors(**parameters).fit(hard_rows("normal", 6, 2)).kneighbors(queries)


def test_a_failed_refit_cannot_send_rows_of_another_width_to_the_old_index():
    model = NearestNeighbors().fit(hard_rows("normal", 9, 5))
    with pytest.raises(ValueError, match="metric"):
        model.set_params(metric="none").fit(hard_rows("normal", 9, 2))
    with pytest.raises(ValueError, match="Incompatible dimension"):
        model.kneighbors(hard_rows("normal", 9, 2))


@pytest.mark.parametrize("kind", ["normal", "bytes", "ties", "outliers", "heavy tails", "low rank"])
def test_a_tree_finds_the_smallest_angles(kind, thorough):
    X, Q = np.split(hard_rows(kind, 1400, 4).astype(np.float64), [1300])
    everything = np.nan_to_num(cdist(Q, X, "cosine"), nan=1)  # NaN is from a row of zeros.
    distances, rows = NearestNeighbors(metric="cosine").fit(X).kneighbors(Q)
    assert_allclose(distances, np.sort(everything)[:, :5], atol=1e-14)
    assert_allclose(distances, np.take_along_axis(everything, rows, axis=1), atol=1e-14)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "huge"])
def test_a_few_queries_screened_by_products_are_exact(kind, dtype, monkeypatch):
    monkeypatch.setattr(routes, "resolves_rows", lambda X, dtype: True)
    monkeypatch.setattr(products, "_STRIP_SCORES", 21 * 299)  # The last strip has fewer than k.
    rows = hard_rows(kind, 910, 40)
    assert_exact(rows[10:].astype(dtype), rows[:21], 7)


@pytest.mark.parametrize("size", [1e-22, 1, 1e14])
def test_a_few_queries_beyond_the_range_of_float32_are_exact(size):
    X = (size * hard_rows("normal", 700, 12)).astype(np.float32)
    assert_exact(X, hard_rows("normal", 30, 12, seed=1) * np.geomspace(1e-60, 1e60, 30)[:, None], 3)


@pytest.mark.parametrize("kind", ["normal", "ties", "float32", "timestamps"])
def test_many_queries_among_a_few_wide_rows_are_exact(kind):
    assert_exact(*np.split(hard_rows(kind, 900, 70), [200]), 4)


@pytest.mark.parametrize("size", [1e-50, 1e-40, 1e20, 1e60])
def test_wide_rows_and_queries_that_float32_cannot_hold_are_exact(size):
    rows = hard_rows("normal", 900, 70)
    rows[1::50] *= size
    rows[2::50] = rows[0] + 1e-9 * rows[2::50]  # In float32 these are all one row.
    assert_exact(*np.split(rows, [600]), 4)


def test_the_answer_stays_the_same_as_more_queries_change_the_route():
    X = hard_rows("tenths", 900, 10).astype(np.float32)
    model, routes_taken = NearestNeighbors().fit(X), set()
    everything = np.sqrt(squared_distances(X[:9], X))
    radius = np.sort(everything[0])[20]
    for _ in range(9):
        assert_array_equal(model.kneighbors(X[:9]), lowest_first(everything, 5))
        graph = model.radius_neighbors_graph(X[:9], radius)
        assert_array_equal(graph.toarray(), everything <= radius)
        routes_taken.add(model._index._built[0])
    assert routes_taken == set(routes.Effort)


@pytest.mark.parametrize("k", [3, 60])
def test_copies_of_a_row_find_each_other_but_not_themselves(k):
    X = hard_rows("ties", 600, 3)
    everything = np.sqrt(squared_distances(X, X))
    np.fill_diagonal(everything, np.inf)
    model = NearestNeighbors(n_neighbors=k, metric_params={"w": None}).fit(X)
    assert_array_equal(model.kneighbors(), lowest_first(everything, k))


@pytest.mark.parametrize("options", [{"p": 1.5}, {"metric": lambda a, b: 0.0}])
def test_a_slow_metric_is_searched_in_short_tasks_so_that_ctrl_c_is_seen(options):
    model = NearestNeighbors(**options).fit(np.zeros((50_000, 30)))
    route = routes.choose_route(model._index.measure, model._index.X, routes.Effort.PANELS, None)
    assert route.task_queries <= 6


def test_ctrl_c_abandons_a_search_among_many_ties():
    ties = index.Index(measures.Euclidean(), np.zeros((50_000, 2)))
    answered = []

    def interrupt_once(part):
        answered.append(part)
        if len(answered) == 1:
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        ties.search(None, found.Wanted(3, others=True), interrupt_once, n_jobs=2)
    assert sum(len(part.queries) for part in answered) < 4096  # The first task's queries.
