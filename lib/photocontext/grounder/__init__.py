"""Our own grounder: candidate boxes, cues that need no learning, and a model on top of them."""

from .cues import CueInputs
from .model import WEIGHTS, Grounder
