"""Decision trees for choices where each mistake has its own price."""

from ._classifier import PairTreeClassifier
from ._core import VERSION, PairTreeError
from ._options import PairTreeWarning
from ._policy import PairTreePolicy, gain_scorer
from ._report import Report
from ._savings import savings_score, savings_scorer

__all__ = [
    "PairTreeClassifier",
    "PairTreeError",
    "PairTreePolicy",
    "PairTreeWarning",
    "Report",
    "gain_scorer",
    "savings_score",
    "savings_scorer",
]
__version__ = VERSION
