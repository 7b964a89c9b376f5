"""The paper's three conditions, put to a pretrained vision-language model. It is asked, and never trained."""

import pandas as pd

from photocontext.captioning import controls
from photocontext.captioning.drafts import PLAIN
from photocontext.captioning.tidying import tidied
from photocontext.encoders.describer import Prompt
from photocontext.encoders.features import Encoder, Features

READ = 120  # words of the paragraph
WITH_TEXT = "This text was printed beside a photo: {}\n\n" + PLAIN


def outcomes(features: Features, describer: Encoder, posts: pd.DataFrame) -> pd.DataFrame:
    """Return each condition's caption of each post, and its `loss` over the true caption's `tokens`."""
    texts = posts.paragraph.str.split().str[:READ].str.join(" ").map(WITH_TEXT.format)
    given = posts.assign(image=pd.Series(features.sights(describer, posts.image), posts.index, object), paragraph=texts)
    conditions = {
        "pretrained image-only": given.assign(paragraph=PLAIN),
        "pretrained text-only": given.assign(image=None),
        "pretrained contextual": given,
        "pretrained contextual, shuffled photos": controls.shuffled(given, "image"),
        "pretrained contextual, shuffled paragraphs": controls.shuffled(given, "paragraph"),
    }
    prompts = [list(map(Prompt, each.image, each.paragraph)) for each in conditions.values()]
    answers = zip(*features.answers(describer, list(zip(*prompts, strict=True))), strict=True)
    rows = controls.as_rows(
        posts, {name: list(map(tidied, each)) for name, each in zip(conditions, answers, strict=True)}
    )
    taught = [ask._replace(answer=true) for each in prompts for ask, true in zip(each, posts.caption, strict=True)]
    rows[["loss", "tokens"]] = features.answer_losses(describer, taught)
    return rows
