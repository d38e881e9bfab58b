"""Find the lasting rules in what a person said. Enter at `find_corrections`.

The classifier is frozen: it adds up weights fitted in `training/`, and its accuracy is not worked
on. Nothing else in the package imports its inner modules, so it can be replaced whole.
"""

from terra_mem.rules.classifier.correction import SUBTYPES, Correction
from terra_mem.rules.classifier.detect import find_corrections

__all__ = ["SUBTYPES", "Correction", "find_corrections"]
