"""People's own data: a corpus from saved pages and dumps, its labels, and ratings of captions."""

from . import dumps, news, rating_analysis
from .captions import is_english, without_credit
from .corpus import Labels
from .forms import labelling_form, rating_form
from .pages import read_pages
from .ratings import RatingStudy, choose_posts
