"""Benchmarks for GPU code: a front on the C++ library's engine."""

from ._core import Error, UsageError, fixed, noise, precise, steady, timed
from ._core import version as __version__
from ._measuring import MeasurementWarning, compare, copies, do_bench, measure, measure_host
from ._program import State, benchmark, main, pow2
from ._results import Result, Results, load

__all__ = ["measure", "measure_host", "compare", "copies", "do_bench", "Result", "Results", "load"]
__all__ += ["benchmark", "main", "pow2", "State", "precise", "noise", "fixed", "timed", "steady"]
__all__ += ["Error", "UsageError", "MeasurementWarning", "__version__"]
