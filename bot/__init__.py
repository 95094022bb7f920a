"""ci-verdict: one comment that explains a large C++ or CUDA build matrix."""

import logging

logging.getLogger(__name__).addHandler(logging.NullHandler())

__version__ = "0.1.0"
