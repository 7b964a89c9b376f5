"""Our own grounder: candidate boxes, cues, the model and its fit; and the experiment on COSMOS's loss."""

from .bridge import BridgeMatcher, GeometryRule, only_right_boxes, with_true_boxes
from .cues import BLIND, CUES, WRITTEN, CueInputs
from .fitting import fit_weights, measure
from .model import Grounder
from .phrases import read_phrase
from .presence import fit_presence, is_found, swapped_photos
