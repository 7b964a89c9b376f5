{# Typst, filled in by Jinja. `row` looks a number up, and `on` is `row` for one table and dataset. `given` ties a sentence to what the numbers say. #}
{% set audit = on("cosmos_audit", "COSMOS test") %}
{% set rule = on("cosmos_detection", "COSMOS test") %}
{% set same = on("cosmos_same_object", "Entities test") %}
{% set bridge = on("cosmos_bridge", "Entities test") %}
{% set repaired = on("cosmos_repaired", "Entities test") %}
{% set best = on("cosmos_best", "COSMOS test part") %}
{% set real = on("captioning_real", "both corpora") %}
{% set reddit = on("captioning_table1", "Reddit -NE") %}
{% set collapse = on("captioning_collapse", "Reddit -NE") %}
{% set veto, text = "accuracy_with_veto", "text alone, stored score" %}
{% set ours = "full rule, stored score, stored boxes, with whole image" %}
{% set repair, largest = "+ DINOv2's patches as features: repaired", " minus largest box (predicted)" %}
{% set beyond_shape = audit("veto: the authors' box test minus veto: the photo's shape", veto) %}
{% set idea = same("better grounder minus better grounder, photo swapped") %}
{% set mended = bridge(repair ~ largest) %}
{% set lead = real("phrase picker minus first words", "cider") %}
{% set copying = real("contextual minus first words", "cider") %}
{% macro figure(name, more="") %}
#chart("{{ name }}", {{ quoted(drawn(name) ~ " Bars and bands are 95% intervals over photos. " ~ more) }}) <{{ name }}>
{% endmacro %}
#let title = "What does the photo add? Replicating COSMOS and contextual image captioning"
#let notes = sys.inputs.at("notes", default: "")
#set document(title: title, author: "The photocontext contributors", date: none, keywords: "Source " + sys.inputs.source)
#set text(size: 10.5pt, lang: "en", region: "gb")
#set par(justify: true)
#set heading(numbering: "1.1")
#set table(stroke: none, align: left, inset: (x: 4pt, y: 3pt))
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: set text(size: 9pt)
#let wide(body, caption) = figure(body, caption: caption, placement: top, scope: "parent")
#let chart(name, caption) = wide(context image(name + if target() == "html" { ".png" } else { ".pdf" }, alt: caption), caption)
#let ruled(columns, head, ..cells) = {
  set text(size: 8.5pt)
  set par(justify: false)
  table(columns: columns, table.hline(), table.header(..head.map(strong)), table.hline(stroke: 0.4pt), ..cells, table.hline())
}
#let abstract = [
  *Abstract.* We rebuild two papers on how a photo and its text make meaning together, with public data and small stand-in models
  that run on a laptop. COSMOS catches a photo used out of context by asking whether two captions are about one object in it.
  {%+ call given(row("cosmos_matching", "COSMOS test", "with whole image", "match_accuracy").low > 0.5) %}Its matcher learns without labels, as claimed.{% endcall +%}
  {%+ call given(not rule(ours ~ " minus " ~ text).above) %}But our rebuild gives both captions one box in {{ rule(ours, "same_box").pct }} of pairs, and adds nothing to comparing the sentences.{% endcall +%}
  {%+ call given(not beyond_shape.above) %}The authors' own model does gain, yet no more than a rule that sees only the photo's shape, so the benchmark cannot confirm the idea.{% endcall +%}
  {%+ call given(idea.above, mended.above) %}On a test that we built to need the photo, the idea passes once the boxes follow the text, and three changes to the training make them do so.{% endcall +%}
  Contextual captioning claims that a photo and a paragraph together give a better caption than either.
  {%+ call given(copying.below, lead.above) %}On {{ lead.rows }} real captions our small rebuild loses to copying the paragraph's first words, and a model that picks one of the paragraph's phrases beats both.{% endcall +%}
  Every number here is read from a stored result by the code that typesets this article.
]
#show: body => context if target() == "html" {
  html.h1(title)
  par[The photocontext contributors. Also as a #link("article.pdf")[PDF].]
  if notes != "" { par(strong(notes)) }
  abstract
  body
} else {
  set page(paper: "a4", margin: (x: (210mm - 6.9in) / 2, y: 0.9in), columns: 2, numbering: "1")
  set columns(gutter: 0.3in)
  show figure.caption: set align(left)
  show heading: set par(justify: false)
  show heading: set text(size: 11.5pt)
  place(top, float: true, scope: "parent", clearance: 2em)[
    #align(center, par(justify: false, text(size: 17pt, strong(title))))
    #align(center)[The photocontext contributors]
    #if notes != "" { rect(width: 100%, strong(notes)) }
    #pad(x: 0.5in, text(size: 10pt, abstract))
  ]
  body
}

= The papers' claims

The cheapest false news needs no forgery: a real photo, and a caption that tells of another place, day or event. *COSMOS* @cosmos
sets out to catch this from a photo and two captions that it has appeared with. Two captions may differ and both be fair, if they are
about different things in the photo. So the method first finds the box that each caption is about, and calls the pair _out of context_
when the boxes overlap and the meanings do not. Its appeal is that nobody labels a box. A _matcher_ is trained only to score a photo's own
caption above a random one, where a caption's score is that of its best box, and the best box is then taken to be the caption's subject.
The paper reports an accuracy of {{ printed("cosmos_detection", ours).pct }}, against {{ printed("cosmos_detection", text).pct }} for
comparing the sentences alone. It credits four choices: boxes, a sentence encoder, much data, and augmentation.

*Contextual captioning* @captioning goes the other way. A caption in a newspaper or a textbook seldom just describes its photo: it leans
on the text around it. The paper trains an LSTM that starts from the photo and attends to a paragraph, on Reddit's posts, with the title
as the caption and the comments as the paragraph. It claims that both inputs do better than either, that this is more so when paragraph
and caption share words, that BERT's embeddings help, and that people prefer the result.

Both papers thus say that the photo adds something to the text. We ask of each whether that is so, and design each experiment so that it
could have come out the other way. @claims gives our verdict on every claim, and @findings the main result.

{{ figure("findings") }}

= Method

*Data.* COSMOS's training photos are given only on request, so we train on {{ row("cosmos_table1", "Flickr8k", "train photo files", "count").count }}
photos of Flickr8k @flickr, and test on the {{ rule(text).rows }} public pairs of COSMOS's benchmark. Flickr30k Entities @entities and
the three RefCOCO sets give phrases with true boxes. For captioning we have the text of the paper's Reddit posts but not their photos, and
real triples of photo, paragraph and caption from Wikipedia @concadia and from open textbooks @saylor. All were measured on reduced
third-party copies.

*Models.* Both papers train small heads on frozen, pretrained encoders. We keep the heads, the losses and the rules, and put small public
models in the place of the encoders. We call these _stand-ins_. COSMOS's two thresholds stay at the paper's 0.5.

*Intervals.* Square brackets hold a 95% interval from resampling photos, not rows, since rows that share a photo rise and fall
together. A difference is paired: both sides are resampled on the same photos. Trained models are means over three seeds unless we say
otherwise. The intervals are not corrected for the number of comparisons.

*Controls.* Beside every model stands a control that ignores the input in question: the largest box, a constant caption, or the model
itself given another row's photo or text. Before we compare two variants of a mechanism, we check that it acts at all.

*Verdicts.* A claim _holds_ or _does not hold_ only on the paper's own data and models. Otherwise it is _seen with stand-ins_ when its interval
lies above zero, every seed agrees, and the favoured side also beats its controls. It is _uninformative_ when the mechanism hardly acted,
or when the interval holds both zero and the paper's effect. A program gives these verdicts, from the stored numbers.

= Deviations

@deviations lists the differences that matter most, and the project's manual lists them all. Three came to light only in the authors'
released code. COSMOS's code offers the whole image as one more box, which the paper does not mention, and we report both ways. By its
README, the stored boxes come from a detector that finds only people. And the captioner's released attention has no tanh, so the
decoder's state adds the same amount to every word's score and the softmax cancels it: the model cannot choose what to read. We keep
the tanh.

#figure(ruled((auto, 1fr, 1fr), ([], [Paper], [Here]),
  [Training], [news photos], [Flickr8k],
  [Boxes], [Mask R-CNN], [DETR, on smaller photos],
  [Text], [Universal Sentence Encoder], [MiniLM],
  [Similarity], [SBERT], [its stored scores, and a cross-encoder],
  [Views], [new in each epoch], [one, cached],
  [Posts], [Reddit, with photos], [Reddit's text; Wikipedia; textbooks],
  [Photo], [ResNet-152], [ResNet-50],
  [Captioner], [wide, long trained], [narrow, briefly trained],
  [Raters], [a crowd], [none],
), caption: [The main deviations from COSMOS, then from contextual captioning.], placement: auto) <deviations>

= Results of the replication

#wide(ruled((auto, 1.2fr, 1.1fr, auto, 1.15fr), ([Paper], [Claim], [Evidence], [Ours], [Verdict]),
{% for (paper, claim), cells in claims.frame.iterrows() %}
  {{ quoted(paper) }}, {{ quoted(claim) }}, {{ quoted(cells.evidence) }}, {{ quoted(cells.ours.replace("-", "−")) }}, {{ quoted(cells.verdict) }},
{% endfor %}
), {{ quoted("The papers' claims, and what we found. " ~ claims.note) }}) <claims>

{% set matching = row("cosmos_matching", "COSMOS test", "with whole image", "match_accuracy") %}
{% call given(matching.low > 0.5) %}*Matching is learnt without labels.*{% endcall %} A photo's own caption outscores a random one
{{ row("cosmos_matching", "Flickr8k test", "with whole image", "match_accuracy").pct }} of the time on Flickr8k, and {{ matching.pct }} on COSMOS's news photos,
where the paper has {{ printed("cosmos_matching", "with whole image", "match_accuracy").pct }}. That nearness is no reproduction: the paper
trained on news, and we did not.

{% set alone = rule(text) %}
{% call given(alone.low <= printed("cosmos_detection", text).value <= alone.high) %}*The text-only baseline reproduces.*{% endcall %} The similarity that the benchmark stores gives {{ alone.ci }}.

{% set gain = rule(ours ~ " minus " ~ text) %}
{% call given(not gain.above) %}*The box test adds nothing to it in our rebuild.*{% endcall %} The gain is {{ gain.ci }} (@cosmos_detection).
The test can only acquit a pair that the sentences have accused, and it does so only when the two boxes part. Ours are the very same box
in {{ rule(ours, "same_box").pct }} of pairs. A third party has run the authors' own checkpoint on these rows @checkpoint.
{% set theirs = audit("veto: the authors' box test minus no veto", veto) %}
{% call given(theirs.above) %}With those overlaps the rule does gain, by {{ theirs.ci }}, to {{ audit("veto: the authors' box test", veto) }}.{% endcall %} We return to that gain in @audit.

{{ figure("cosmos_detection", "“Stored” scores and boxes come with the benchmark; “our” ones are computed from the captions and pixels. The reference IoUs are those of the authors' checkpoint.") }}

{% set grounding = on("cosmos_grounding", "Entities test") %}
{% call given(not grounding("matcher with whole image" ~ largest).above) %}*The matcher does not ground.*{% endcall %} Asked for a
phrase's box, it is right {{ grounding("matcher with whole image").pct }} of the time. Always taking the largest box is right
{{ grounding("largest box (predicted)").pct }} of the time. The paper's one control, a random box, is too weak to show this.
{% set smallest = row("cosmos_diagnosis", "Flickr8k dev", "smallest box alone", "match_accuracy") %}
{% call given(smallest.low > 0.5) %}Nor does matching need the right box: left only each photo's smallest, the model still matches {{ smallest.pct }} of the captions,{% endcall %} since every box's features know much of the scene.

{% set idle = row("cosmos_table5", "COSMOS test", "COSMOS", "same_box") %}
{% call given(idle.value >= 0.85) %}*So the paper's ablations are uninformative here.*{% endcall %} They compare switches on a part that hardly
acts. Our COSMOS scores {{ row("cosmos_table5", "COSMOS test", "COSMOS minus att-RNN", "context_accuracy").ci }} against its strongest published rival,
which looks like a success. But it gives one box to {{ idle.pct }} of pairs: it leads because it stays closest to text alone.

= An audit of the benchmark <audit>

An accuracy means what it seems to only if the labels cannot be had an easier way. Papadopoulos et al. @verite first showed that one
modality alone does well on COSMOS. We looked for what gives the labels away (@cosmos_audit).

{% set site = audit("the site is Snopes") %}
{% call given(site.low > printed("cosmos_detection", ours).value) %}*The source site gives the label.*{% endcall %} Calling a pair out of context just when its
article is on one fact-checking site is right on {{ site.pct }} of the rows. A classifier trained on the labels gets
{{ audit("learnt: caption 1 alone").pct }} from the first caption alone, and {{ audit("learnt: the photo alone").pct }} from the photo alone,
though neither can show a conflict. We keep each photo's rows in one fold, for {{ audit("repeated photos", "shares_its_photo").pct }} of the rows share their
photo with another. With folds that ignore this, the photo alone would seem to get {{ audit("learnt: the photo alone, folds not grouped").pct }}.

{% call given(not beyond_shape.above) %}*The photo's shape does what the authors' boxes do.*{% endcall %} The box test is a veto on the
sentences' alarms. In its place we put a veto that reads no caption, and asks only how near the photo's shape is to a camera's. It lifts text alone by
{{ audit("veto: the photo's shape minus no veto", veto).ci }}, and once the shape is known the box test adds
{{ audit("veto: its shape or the box test minus veto: the photo's shape", veto).ci }}. The veto's threshold is fitted to other folds' labels, but its form was
picked on these rows, which flatters it.
{% set random = audit("veto: the authors' box test minus veto: at random, as often", veto) %}
{% call given(random.above) %}The box test does beat a veto at random, by {{ random.ci }}, so it tracks something.{% endcall %} But a gain on these rows is no proof that
a model has found an object.

The right of @cosmos_audit plots the labels against the stored similarity, and the rule's accuracy against its thresholds. A step just at the
paper's threshold is what choosing rows with the score in view would leave. It would not prove that, and says nothing of intent.
VERITE was built against such shortcuts. On its true and miscaptioned pairs the caption alone gets
{{ row("cosmos_audit", "VERITE, true or miscaptioned", "learnt: the caption alone").pct }}, and the photo alone, which each pair shares,
{{ row("cosmos_audit", "VERITE, true or miscaptioned", "learnt: the photo alone").pct }}.

{{ figure("cosmos_audit", "“Learnt” rows are cross-validated on the labels. Nothing was chosen by the sensitivity curves.") }}

= The same-object test and the bridge

== A test that needs the photo

COSMOS's idea is that a photo can tell whether two texts mean one object. The benchmark cannot settle that, so we test it directly. From
public annotations we pair phrases on one photo. They mean the _same_ if people gave them one object, and _differ_ if their true boxes
hardly overlap. Within each kind of thing and each band of the phrases' similarity we keep as many pairs of each, so chance is a half, and
neither kind nor similarity can tell. A model answers as the paper's rule does: one thing, if its two boxes overlap.

{% set published = same("matcher minus matcher, photo swapped") %}
{% call given(published.level) %}*The published matcher fails.*{% endcall %} It gets {{ same("matcher").ci }} on {{ same("matcher").rows }} pairs, and
{{ same("matcher, photo swapped") }} when it is shown another photo (@cosmos_same_object).

{% call given(idea.above) %}*The idea passes.*{% endcall %} We built a grounder that, like the matcher, trains on no box label. It adds written cues and a
frozen image-text model's view of each box, with a few weights fitted to a dev split's boxes, and finds a phrase's box
{{ row("cosmos_grounder", "Entities test", "better grounder").pct }} of the time. With its boxes the test gets {{ same("better grounder").ci }},
which is {{ idea.ci }} over a swapped photo. These rows have one seed.

{% set beyond = on("cosmos_same_object", "Entities test, beyond the words") %}
{% call given(same("better grounder minus text alone").below) %}*Yet words tell more.*{% endcall %} Balancing similarity does not silence them: a text
classifier trained on the dev split gets {{ same("text alone") }}. Having seen that, we added slices that are balanced on its score too.
{% call given(beyond("better grounder minus better grounder, photo swapped").above) %}There the grounder gets {{ beyond("better grounder") }}, against {{ beyond("better grounder, photo swapped") }} with a swapped photo: the photo helps where the words are level.{% endcall +%}

{{ figure("cosmos_same_object", "A head has used the photo only as far as it stands right of both grey marks on its row.") }}

== Why the published loss does not ground

The loss sets two _texts_ against one photo. Let a head add a large bonus to one box, whatever the text. That box then wins for both
texts, its bonus is in both scores, and the loss never sees it. So the head may settle on whichever box says most about the scene, and
match every text there. Set two _photos_ against one text instead, and such a bonus is punished.

To test this account we walk from the published matcher to a grounder, one change at a time (@cosmos_bridge).
{% set stuck, freed = bridge("as published", "same_box"), bridge("+ a wrong photo in place of a wrong text", "same_box") %}
{% call given(freed.high < stuck.low) %}A wrong photo in place of a wrong text takes the pairs with one box from {{ stuck.pct }} to {{ freed.pct }}.{% endcall +%}
{% call given(mended.above) %}With two more changes, phrases for captions and DINOv2’s patches for the ResNet's features, the paper's own heads and margin beat the largest box, by {{ mended.ci }}.{% endcall +%}
We call this the _repaired_ matcher.
{% call given(not bridge("repaired, but a wrong text" ~ largest).above, not bridge("repaired, but whole captions" ~ largest).above, not bridge("repaired, but crops" ~ largest).above) %}With any one of the three undone, its lead is gone or within noise.{% endcall +%}
{% call given(not bridge("published, but no whole image" ~ largest).above) %}The whole-image box is not the culprit: without it, the published matcher still does not beat the largest box.{% endcall +%}
The repair was the best of some thirty unrecorded trials on the dev split, and its lead is small. Most of what our grounder has beyond it
comes from written cues.

{{ figure("cosmos_bridge", "Rows with a plus add to the row above. The others make one change alone, or undo one.") }}

== The ablations, where they can show something

On the repaired matcher the box test acts, so we ran the paper's ablations again.
{% set data, rival = repaired("100% of the photos minus 10% of the photos"), repaired("COSMOS minus att-RNN") %}
{% call given(data.above, rival.above) %}Two of its orderings now appear in grounding: ten times the photos gain {{ data.ci }}, and boxes beat the strongest rival by {{ rival.ci }}.{% endcall +%}
{% call given(not repaired("sentence encoder minus word vectors + LSTM").above, not repaired("all three minus hypernyms").above) %}The sentence encoder's lead and the gain from augmentation do not.{% endcall +%}
{% set cost = row("cosmos_repaired", "COSMOS test", "COSMOS minus text alone", "context_accuracy") %}
{% call given(cost.below) %}On COSMOS's benchmark the repaired matcher is _worse_ than text alone: the difference is {{ cost.ci }}. The matcher that grounds scores lower there than the one that does not.{% endcall +%}

= A checker for ordinary pairs

The paper's rule flags any two captions of one thing that are not alike, and honest people often describe a photo in unlike words.
Similarity alone passes only {{ row("cosmos_behaviour", "two descriptions", "text alone").pct }} of the pairs of Flickr8k's descriptions, and
{{ row("cosmos_behaviour", "caption and alt text", "text alone").pct }} of Wikipedia's captions beside their own alt text. Our checker flags a pair
only on a ground that it can state: two places, two dates, a contradiction or a denial. It then asks the paper's question, and lifts the
flag if the captions are about two things in the photo.

It passes {{ row("cosmos_behaviour", "two descriptions", "best").pct }} and {{ row("cosmos_behaviour", "caption and alt text", "best").pct }} of those
fair pairs (@cosmos_behaviour). Its weights are fitted to the labels of a dev part of the benchmark. On the other part, where it is the
second checker that we have scored, it gets {{ best("best").ci }}, which is {{ best("best minus text alone").ci }} against text
alone. On VERITE, to which nothing was fitted, it gets {{ row("cosmos_behaviour", "VERITE, true and false", "best").ci }}.
{% set photo = best("best minus best, without the photo") %}
{% call given(not photo.above) %}The photo earns it nothing on the benchmark, {{ photo.ci }},{% endcall %} but on template-made captions about different objects it is right
{{ row("cosmos_behaviour", "different objects", "best").pct }} of the time with the photo, and {{ row("cosmos_behaviour", "different objects", "best, without the photo").pct }}
without. Much of its score on the benchmark comes from reading denials and grammar, which is partly the fact-checkers' style.

{{ figure("cosmos_behaviour") }}

= Captioning

== Reddit's posts

Without Reddit's photos we can rebuild only the text-only model. Scored as the authors' code scores, its CIDEr is
{{ reddit("text-only", "cider_authors").ci }}, where the paper has {{ printed("captioning_table1", "text-only", "cider_authors", "Reddit -NE") }}.
{% call given(reddit("text-only minus constant caption", "cider_authors").below) %}But one constant caption does better, at {{ reddit("constant caption", "cider_authors") }},{% endcall %} and
the first sentence of the comments gets {{ reddit("first sentence", "cider_authors") }}. The paper has neither control. We settled our
rule for the constant after seeing two other rules' test scores.

Our model writes its {{ reddit("text-only", "cider").rows }} captions with {{ reddit("text-only", "distinct_words").count }} distinct words, where people used
{{ reddit("references", "distinct_words").count }}. We changed one suspect at a time, with one seed, on a sample of the posts.
{% set words = collapse("as in 10", "distinct_words") %}
{% set steps, vocabulary = collapse("four times the steps", "distinct_words"), collapse("whole vocabulary", "distinct_words") %}
{% set drawn_words = collapse("drawn at temperature 1", "distinct_words") %}
{% call given(drawn_words.value > 2 * steps.value, drawn_words.value > 2 * vocabulary.value) %}Greedy decoding is the cause. There it uses {{ words.count }} words, with four times the steps {{ steps.count }}, and with the whole vocabulary {{ vocabulary.count }}. Drawing each token by its chance, from the same weights, gives {{ drawn_words.count }}.{% endcall +%}
{% set uses = collapse("as in 10, shuffled paragraphs minus as in 10", "val_loss") %}
{% call given(uses.above, not collapse("drawn at temperature 1 minus constant caption", "cider").above) %}But those captions do not beat the constant either. Another post's comments raise the loss by only {{ uses.ci }} nats a token: the model has learnt too little from them to change its likeliest word.{% endcall +%}
We therefore draw no verdict from it.

== Captions that people wrote

On Flickr8k's descriptions made into posts, with one seed,
{% set mix = on("captioning_flickr", "Flickr8k even mix") %}
{% call given(mix("contextual minus image-only", "cider").above, mix("contextual minus text-only", "cider").above) %}both inputs do beat either:{% endcall %} CIDEr is
{{ mix("contextual", "cider") }}, against {{ mix("image-only", "cider") }} for the photo and {{ mix("text-only", "cider") }} for the paragraph. But we made
those posts up. So we turn to {{ lead.rows }} real ones, cross-validated in folds that keep a photo's copies, an article and a chapter together. The LSTMs are
first trained on Flickr8k and Reddit's text, and then tuned on each fold with three seeds (@captioning_real).

{% call given(copying.below) %}*The paper's model loses to copying.*{% endcall %} The contextual LSTM has a CIDEr of {{ real("contextual", "cider").ci }}, and the
paragraph's first words {{ real("first words", "cider").ci }}. It writes with {{ real("contextual", "distinct_words").count }} distinct words, so its captions cannot rank
its inputs. Its loss on the true caption can.
{% set with_text, with_photo = real("image-only minus contextual", "val_loss"), real("text-only minus contextual", "val_loss") %}
{% call given(with_text.above, with_photo.below) %}Adding the paragraph to the photo gains {{ with_text.ci }} nats a token, but adding the photo to the paragraph gains {{ with_photo.ci }}: it does harm.{% endcall +%}
With a copy mechanism, which the paper leaves to future work, CIDEr is {{ real("pointer-generator", "cider").ci }}. These are results about
little data: they do not say what the model could learn from the paper's many posts.

{% call given(lead.above) %}*Picking a phrase beats copying.*{% endcall %} Our own captioner writes nothing. One regression gives each word's chance of being in the
caption, from its place, kind and rarity, and from how well a frozen image-text model finds it in the photo. A second ranks the paragraph's
phrases. It gets {{ real("phrase picker", "cider").ci }}, or {{ lead.ci }} over the first words, and by construction it invents no name or number.
{% call given(real("phrase picker minus first words", "semsim").below) %}By the mean of word vectors it is behind them.{% endcall %} Its design
was chosen on these same posts, so that score flatters it.

{% set sees, blind = "phrase picker minus phrase picker, shuffled photos", "phrase picker minus text-only phrase picker" %}
{% call given(real(sees, "cider").above) %}*The photo helps the picker a little.*{% endcall %} Its own photo is worth {{ real(sees, "cider").ci }} over another's,
and {{ real(blind, "cider").ci }} over a picker trained with none. The smallest effect that these posts would reveal four times in five is
{{ real(blind, "smallest_effect") }}.
{% set wiki, books = row("captioning_real", "Concadia", blind, "cider"), row("captioning_real", "Saylor", blind, "cider") %}
{% call given(wiki.above, books.level) %}The gain is on Wikipedia, {{ wiki.ci }}, whose captions name what is pictured. On the textbooks, {{ books.ci }}, none shows.{% endcall +%}

{{ figure("captioning_real") }}

= Limits

We have not refuted either paper. We trained on other data, with smaller encoders, for less time, and a matcher that sees the paper's many
news photos may ground where ours does not. The code can load the papers' own encoders and sizes, but that has been run only shrunk, on
generated data, and never on a GPU. What we say of the authors' checkpoint rests on one third party's run of it, on the public part of the
benchmark.

Our own models were each chosen among several, and we say beside each number on what. The detector has seen RefCOCO's photos. The suite of
changed captions is written by templates, and is easier than real ones. Captions are scored against one reference, which misses a good
caption that says something else, and nobody has rated ours. All the models read only English, and none has been checked for bias between
groups of people.

= Conclusion

{% call given(not beyond_shape.above, idea.above, mended.above) %}COSMOS's idea passes our test, but neither its loss, at our scale, nor its benchmark shows that. A model that never moves its box scores as text alone does, a rule that never reads a caption gains as much as the authors' boxes, and the loss can be met without finding any object. Asking for the right photo, and not the right text, is the first step to one that does.{% endcall +%}
{% call given(copying.below) %}For contextual captioning, the baseline to beat is the paragraph itself.{% endcall %} In both cases the lesson came from a control that
takes a few lines: give the model the wrong photo, and see what it loses.

*Reproducing this article.* `photocontext run` repeats the study on generated data, and with `--profile laptop` on the real data.
`photocontext article` typesets the stored results, and marks any sentence here that they contradict. `photocontext score` puts another
method through the same tests.

#context if target() != "html" { place.flush() }
#set par(justify: false)
#set text(size: 9pt)
#bibliography("references.yml", title: "References")
