"""Times every feature through each interface, small and large, beside its peer or baseline.

    uv run --group benchmarks python -m benchmarks.speed [DATA] [--hours 100] [--only TEXT] [--json]

To add a row, write a function under `@case` in any module of this package.
"""
