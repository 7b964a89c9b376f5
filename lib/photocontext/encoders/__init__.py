"""Frozen pretrained models. Each is a small description of itself that loads its weights on first use."""

from .entities import Entity, with_hypernyms
from .hub import HubModel, LocalModel
from .pixels import PLAIN, View
from .sentences import SentenceEncoder, UniversalEncoder
from .standard import Encoders, papers_encoders
from .words import SubwordVectors
