"""Targets, probes and fuzzers, for both the tests and the benchmarks."""
