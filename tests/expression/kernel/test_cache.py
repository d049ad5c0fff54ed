from numba import njit

from symcorr.expression.kernel import cache


def test_a_change_to_any_source_renews_the_cache(tmp_path, monkeypatch):
    entry, table = tmp_path / "entry.py", tmp_path / "table.py"
    entry.write_text("def shifted(x):\n    return x + OFFSET\n")
    monkeypatch.setattr(cache, "SOURCES", [entry, table])

    def build(offset):
        table.write_text(f"OFFSET = {offset}")
        names = {"__name__": __name__, "OFFSET": offset}
        exec(compile(entry.read_text(), entry, "exec"), names)
        function = njit(names["shifted"])
        cache.compile_cached(function, 0.0)
        return function(10.0), bool(function.stats.cache_hits)

    assert [build(1), build(1), build(2)] == [(11, False), (11, True), (12, False)]


def test_the_operators_and_the_whole_kernel_are_watched():
    watched = {path.stem for path in cache.SOURCES}
    assert watched >= {"operators", "batch", "elementary", "marquardt", "rowwise", "tape"}
