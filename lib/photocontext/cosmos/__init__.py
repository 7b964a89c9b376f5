"""COSMOS as published: matching, grounding and out-of-context detection."""

from .boxless import AttRnn, Eann, EmbraceNet, FullImage, SelfAttention, box_around_heat, caption_events
from .detection import ground_pairs, out_of_context, outcomes_of, rule_outcomes
from .grounding import METRICS, SHUFFLED, control_outcomes, only_smallest_box
from .heads import locate, match_outcomes
from .inputs import MAX_BOXES, MIN_CONFIDENCE, Inputs, augmented
from .matching import Matcher, SentenceHead, ground, margin_loss, object_head
