"""People's own data: a corpus from saved pages and dumps, its labels, and ratings of captions."""

import lazy_loader

_FACE = {
    "corpus": ["Labels"],
    "forms": ["labelling_form", "rating_form"],
    "pages": ["is_english", "read_pages", "without_credit"],
    "ratings": ["RatingStudy", "choose_posts"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["dumps", "news", "rating_analysis"], _FACE)
