"""PairTree's benchmarks. `tests/benchmarks/run --help` lists them."""
