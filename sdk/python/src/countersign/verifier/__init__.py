"""A verifier made from one function."""

from countersign.verifier.check import Answer, Decline
from countersign.verifier.loop import Verifier

__all__ = ["Answer", "Decline", "Verifier"]
