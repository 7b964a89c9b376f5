"""Our own grounders: candidate boxes, cues, the models on top of them, and the bridge that leads there from COSMOS."""

from .better import BETTER_WEIGHTS, BetterGrounder, BetterInputs
from .bridge import BridgeMatcher, PatchInputs, ProposalInputs
from .cues import CueInputs
from .model import WEIGHTS, Grounder
from .phrases import read_phrase
