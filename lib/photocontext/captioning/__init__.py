"""Contextual image captioning (Nag Chowdhury et al., 2021)."""

from . import metrics, splits
from .model import CONTEXTUAL, IMAGE_ONLY, POINTER, SCRATCH, TEXT_ONLY, Attention, Captioner
