"""ci-verdict: one comment that explains a large C++ or CUDA build matrix."""

__version__ = "0.1.0"
