"""Decision trees for choices where each mistake has its own price."""

from ._classifier import PairTreeClassifier
from ._core import VERSION
from ._options import PairTreeWarning
from ._savings import savings_score, savings_scorer

__all__ = ["PairTreeClassifier", "PairTreeWarning", "savings_score", "savings_scorer"]
__version__ = VERSION
