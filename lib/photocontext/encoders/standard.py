"""The set of frozen encoders that a study passes around."""

from dataclasses import dataclass, field

from photocontext.encoders.detector import Detector
from photocontext.encoders.entities import Tagger
from photocontext.encoders.hub import DEBERTA_LARGE, DEBERTA_SMALL, RESNET18, RESNET50
from photocontext.encoders.images import ImageEncoder, PatchEncoder
from photocontext.encoders.joint import JointEncoder
from photocontext.encoders.mask_rcnn import MaskRcnnDetector, MaskRcnnRegions
from photocontext.encoders.regions import RegionEncoder
from photocontext.encoders.sentences import CosineSimilarity, EntailmentModel, SentenceEncoder, SimilarityModel
from photocontext.encoders.subjects import SubjectFinder, TopicFinder
from photocontext.encoders.universal import UniversalEncoder
from photocontext.encoders.words import SpacyVectors, VectorFile, WordPieces

STAND_INS = {
    "detector": "DETR for Mask R-CNN",
    "sentences": "MiniLM for USE",
    "similarity": "RoBERTa for SBERT",
    "words": "spaCy vectors for GloVe",
    "subwords": "gensim vectors for fastText",
    "images": "ResNet-50 for ResNet-152",
}


@dataclass(frozen=True)
class Encoders:
    """One encoder for each job. To try another, use `dataclasses.replace`."""

    detector: Detector | MaskRcnnDetector = field(default_factory=Detector)
    regions: RegionEncoder | MaskRcnnRegions = field(default_factory=RegionEncoder)
    resnet18: RegionEncoder = field(default_factory=lambda: RegionEncoder(RESNET18, depth=18))
    resnet50: RegionEncoder = field(default_factory=lambda: RegionEncoder(RESNET50))
    patches: PatchEncoder = field(default_factory=PatchEncoder)
    tagger: Tagger = field(default_factory=Tagger)
    subjects: SubjectFinder = field(default_factory=SubjectFinder)
    sentences: SentenceEncoder | UniversalEncoder = field(default_factory=SentenceEncoder)
    similarity: SimilarityModel | CosineSimilarity = field(default_factory=SimilarityModel)
    words: SpacyVectors | VectorFile = field(default_factory=SpacyVectors)
    subwords: VectorFile | None = None  # None: train a stand-in on the captions.
    images: ImageEncoder = field(default_factory=ImageEncoder)
    word_pieces: WordPieces = field(default_factory=WordPieces)
    topics: TopicFinder = field(default_factory=TopicFinder)
    joint: JointEncoder = field(default_factory=JointEncoder)
    entailment: EntailmentModel = field(default_factory=EntailmentModel)
    small_entailment: EntailmentModel = field(default_factory=lambda: EntailmentModel(DEBERTA_SMALL))
    large_entailment: EntailmentModel = field(default_factory=lambda: EntailmentModel(DEBERTA_LARGE))


def demo_encoders() -> Encoders:
    """Return the usual encoders, with one entailment model in the place of all three. That saves downloads."""
    one = EntailmentModel()
    return Encoders(entailment=one, small_entailment=one, large_entailment=one)
