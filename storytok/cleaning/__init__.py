"""Story -> Story without what is not story, and an account of all that went."""

from storytok.cleaning.cleaner import Cleaned, Cleaner
from storytok.cleaning.findings import Findings, Removal
from storytok.cleaning.samples import Sample, sample_of

__all__ = ["Cleaned", "Cleaner", "Findings", "Removal", "Sample", "sample_of"]
