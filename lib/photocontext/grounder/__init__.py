"""Our own grounder: candidate boxes, cues, the model and its fit; and the bridge that leads there from COSMOS."""

from .bridge import BridgeMatcher, PatchInputs, ProposalInputs
from .cues import BLIND, CUES, WRITTEN, CueInputs
from .fitting import fit_weights, measure
from .model import Grounder
from .phrases import read_phrase
