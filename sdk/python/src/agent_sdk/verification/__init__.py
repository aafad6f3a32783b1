"""The SDK under the import path of the verification system specification."""

from countersign import *  # noqa: F403
from countersign import __all__ as __all__
