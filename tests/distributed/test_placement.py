from collections import Counter

from sklearn_gibbslda.distributed._graph import Graph
from sklearn_gibbslda.distributed._placement import balance


def test_work_is_shared_by_size_and_threads():
    assert balance([6, 3, 3], {"a": 1, "b": 1}, [None] * 3) == ["a", "b", "b"]
    assert Counter(balance([1] * 8, {"a": 3, "b": 1}, ["b"] * 8)) == {"a": 6, "b": 2}


def test_only_the_chunks_that_must_move_do():
    places = list("aaaabbbbcccc")
    grown = balance([5] * 12, dict.fromkeys("abcd", 1), places)
    assert Counter(grown) == dict.fromkeys("abcd", 3)
    assert sum(old != new for old, new in zip(places, grown, strict=True)) == 3
    shrunk = balance([5] * 12, dict.fromkeys("ab", 1), places)
    assert shrunk[:8] == places[:8]
    assert sorted(shrunk[8:]) == list("aabb")


def test_a_sum_is_a_tree_that_sends_one_value_from_each_worker():
    graph = Graph([f"worker {i % 20}" for i in range(200)])
    root = graph.sum([graph.add(i, int, i) for i in range(200)])
    values, n_sent = {}, 0
    for key, task in graph.tasks.items():
        values[key] = task(values)
        assert len(task.dependencies) <= 8
        n_sent += sum(graph.workers[part] != graph.workers[key] for part in task.dependencies)
    assert values[root.key] == sum(range(200))
    assert n_sent == 19
