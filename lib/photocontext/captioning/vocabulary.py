"""From text to token numbers and back."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

PAD, UNKNOWN, END = "[PAD]", "[UNK]", "[SEP]"
SCRATCH_WORDS = 100_000


@dataclass(frozen=True)
class Vocabulary:
    """BERT's word pieces, or whole words from the training posts. Either way, padding is token 0."""

    tokenizer: Tokenizer

    @classmethod
    def learn(cls, texts: Iterable[str]) -> "Vocabulary":
        """Take the commonest words, of those seen twice: the rest teach the model what to do with an unknown one."""
        tokenizer = Tokenizer(models.WordLevel(unk_token=UNKNOWN))
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordLevelTrainer(
            vocab_size=SCRATCH_WORDS, min_frequency=2, special_tokens=[PAD, UNKNOWN, END], show_progress=False
        )
        tokenizer.train_from_iterator(texts, trainer)
        return cls(tokenizer)

    def __len__(self) -> int:
        return int(self.tokenizer.get_vocab_size())

    @cached_property
    def unknown(self) -> int:
        """The token for whatever the vocabulary lacks, such as an emoji."""
        return int(self.tokenizer.token_to_id(UNKNOWN))

    @cached_property
    def end(self) -> int:
        """The token that ends a caption."""
        return int(self.tokenizer.token_to_id(END))

    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        """Return each text's tokens. A text with none counts as one unknown token."""
        # In lower case, a "[SEP]" that someone typed is just text.
        encoded = self.tokenizer.encode_batch([text.lower() for text in texts], add_special_tokens=False)
        return [each.ids or [self.unknown] for each in encoded]

    def pieces(self, tokens: Iterable[int]) -> list[str]:
        """Return each token as the vocabulary spells it."""
        return [self.tokenizer.id_to_token(token) for token in tokens]

    def decode(self, tokens: Iterable[int]) -> str:
        """Return a caption as text."""
        text = " ".join(self.pieces(token for token in tokens if token not in (0, self.end)))
        return re.sub(r"(^| )##| (?=[.,!?:;])", "", re.sub(r" (['’]) (?=(s|t|m|d|re|ve|ll)\b)", r"\1", text))

    def outputs(self, captions: Sequence[np.ndarray], min_count: int) -> list[int]:
        """Return the tokens that a model may write: the end, the unknown, and those in enough training captions."""
        counts = np.bincount(np.concatenate(captions), minlength=len(self))
        common = np.flatnonzero(counts >= min_count).tolist()
        return list(dict.fromkeys([self.end, self.unknown, *filter(None, common)]))
