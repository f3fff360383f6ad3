"""Story -> Story without what is not story, and an account of all that went."""

from storytok.cleaning.cleaner import Cleaned, Cleaner
from storytok.cleaning.findings import Findings, Removal

__all__ = ["Cleaned", "Cleaner", "Findings", "Removal"]
