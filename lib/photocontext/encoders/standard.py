"""The set of frozen encoders that a study passes around."""

from dataclasses import dataclass, field

from photocontext.encoders.detector import Detector
from photocontext.encoders.hub import RESNET18, RESNET50
from photocontext.encoders.images import ImageEncoder
from photocontext.encoders.patches import PatchEncoder
from photocontext.encoders.regions import RegionEncoder
from photocontext.encoders.sentences import SentenceEncoder, SimilarityModel
from photocontext.encoders.subjects import SubjectFinder
from photocontext.encoders.wordpieces import WordPieces
from photocontext.encoders.words import SpacyVectors, VectorFile
from photocontext.entities import Tagger


@dataclass(frozen=True)
class Encoders:
    """One encoder for each job. To try another, use `dataclasses.replace`."""

    detector: Detector = field(default_factory=Detector)
    regions: RegionEncoder = field(default_factory=RegionEncoder)
    resnet18: RegionEncoder = field(default_factory=lambda: RegionEncoder(RESNET18, depth=18))
    resnet50: RegionEncoder = field(default_factory=lambda: RegionEncoder(RESNET50))
    patches: PatchEncoder = field(default_factory=PatchEncoder)
    tagger: Tagger = field(default_factory=Tagger)
    subjects: SubjectFinder = field(default_factory=SubjectFinder)
    sentences: SentenceEncoder = field(default_factory=SentenceEncoder)
    similarity: SimilarityModel = field(default_factory=SimilarityModel)
    words: SpacyVectors | VectorFile = field(default_factory=SpacyVectors)
    subwords: VectorFile | None = None  # None: train a stand-in on the captions.
    images: ImageEncoder = field(default_factory=ImageEncoder)
    word_pieces: WordPieces = field(default_factory=WordPieces)
