{# Typst, filled in by Jinja. `row` looks a number up, and `on` is `row` for one table and dataset. `given` ties a sentence to what the numbers say. #}
{% set audit = on("cosmos_audit", "COSMOS test") %}
{% set rule = on("cosmos_detection", "COSMOS test") %}
{% set same = on("cosmos_same_object", "Entities test") %}
{% set twins = on("cosmos_twins", "Twins test") %}
{% set bridge, taught = on("cosmos_bridge", "Entities test"), on("cosmos_bridge", "Twins test") %}
{% set published, changed = "a wrong text, captions", "a wrong photo, phrases" %}
{% set can_tell, is_untaught = twins("grounder minus text alone").above, not taught(published ~ " minus text alone").above %}
{% set table2 = on("cosmos_table2", "Entities test") %}
{% set table9 = on("cosmos_table9", "Entities test") %}
{% set checker = on("cosmos_checker", "COSMOS test part") %}
{% set real, asked = on("captioning_real", "Gutenberg"), on("captioning_real", "sample of unseen books and textbooks") %}
{% set over_text = real("contextual minus text-only", "cider") %}
{% set reddit = on("captioning_table1", "Reddit -NE") %}
{% set veto, text, cider = "accuracy_with_veto", "text alone, stored score", "cider_authors" %}
{% set released = "full rule, stored score, stored boxes, with whole image" %}
{% set described = "full rule, stored score, stored boxes, without whole image" %}
{% set largest = " minus largest box (predicted)" %}
{% set snopes, rest = audit("from Snopes", "out_of_context"), audit("from elsewhere", "out_of_context") %}
{% set is_source = snopes.low > 0.9 and rest.high < 0.1 %}
{% set theirs = audit("veto: the authors' box test minus no veto", veto) %}
{% set exact, by_chance = audit("its own IoU", "exact_with_whole_image"), audit("another row's IoU", "exact_with_whole_image") %}
{% set is_scene = exact.low > 0.5 and exact.low > by_chance.high %}
{% set papers_best = printed("captioning_table1", "contextual", cider, "Reddit -NE") %}
{% set sentence, constant = reddit("first sentence", cider), reddit("constant caption", cider) %}
{% set is_trivial = sentence.low > papers_best.value and constant.low > papers_best.value %}
{% set grounds = table9("detector-trained, true boxes").low > table9("largest box (true)").high and table9("detector-trained, true boxes minus detector-trained, true boxes, shuffled phrases").above %}
{% macro verdicts(table, whose, caption) %}
#wide(ruled((auto, 1.2fr, 1.1fr, auto, 1.15fr), ([{{ whose }}], [Claim], [Evidence], [Ours], [Verdict]),
{% for (source, claim), cells in table.frame.iterrows() %}
  {{ quoted(source) }}, {{ quoted(claim) }}, {{ quoted(cells.evidence) }}, {{ quoted(cells.ours.replace("-", "−")) }}, {{ quoted(cells.verdict) }},
{% endfor %}
), {{ quoted(caption ~ " " ~ table.note) }}){% endmacro %}
{% macro figure(name, more="") %}
#chart("{{ name }}", {{ quoted(drawn(name) ~ " Bars and bands are 95% intervals. " ~ more) }}) <{{ name }}>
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
  {%+ call given(is_source) %}In its public benchmark the label almost always follows the source: {{ snopes.hits }} of the {{ snopes.rows }} pairs from one fact-checker are out of context, and {{ rest.hits }} of the other {{ rest.rows }}.{% endcall +%}
  {%+ call given(theirs.above, is_scene) %}The authors' boxes do add {{ theirs }} to comparing the sentences, but their two objects mostly seem to be the whole scene and one box.{% endcall +%}
  {%+ call given(can_tell) %}On a new test that neither words nor photo can pass alone, a photo can tell one object from two: our grounder is right on {{ twins("grounder").pct }}.{% endcall +%}
  {%+ call given(is_untaught) %}Our small rebuild of COSMOS stays within noise of chance there, even when it is given true boxes.{% endcall +%}
  Contextual captioning claims that a photo and a paragraph together give a better caption than either.
  {%+ call given(not over_text.above) %}On photos from illustrated books, our rebuild is not seen to do better with both than with the paragraph alone.{% endcall +%}
  {%+ call given(is_trivial) %}And on the paper's own test file of titles without names, one constant caption has a higher CIDEr than any of its models is printed with.{% endcall +%}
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
The paper reports an accuracy of {{ printed("cosmos_detection", released).pct }}, against {{ printed("cosmos_detection", text).pct }} for
comparing the sentences alone. It credits four choices: boxes, a sentence encoder, much data, and augmentation.

*Contextual captioning* @captioning goes the other way. A caption in a newspaper or a textbook seldom just describes its photo: it leans
on the text around it. The paper trains an LSTM that starts from the photo and attends to a paragraph, on Reddit's posts, with the title
as the caption and the comments as the paragraph. It claims that both inputs do better than either, that this is more so when paragraph
and caption share words, that BERT's embeddings help, and that people prefer the result.

Both papers thus say that the photo adds something to the text. We ask of each whether that is so, and design each experiment so that it
could have come out the other way. @claims gives our verdict on every claim, and @findings the main results.

{{ figure("findings") }}

= Method

*Data.* COSMOS's training photos are given only on request, so we train on {{ row("cosmos_table1", "Flickr8k", "train photo files", "count").count }}
photos of Flickr8k @flickr, and test on the {{ rule(text).rows }} public pairs of COSMOS's benchmark. Flickr30k Entities @entities and
the three RefCOCO sets give phrases with true boxes. For captioning we have the text of the paper's Reddit posts but not their photos, and
real triples of photo, paragraph and caption from Project Gutenberg's books, Wikipedia @concadia and open textbooks @saylor. All were measured on reduced
third-party copies.

*Models.* Both papers train small heads on frozen, pretrained encoders. We keep the heads, the losses and the rules, and put small public
models in the place of the encoders. We call these _stand-ins_. COSMOS's two thresholds stay at the paper's 0.5.

*Intervals.* Square brackets hold a 95% interval that covers both the test photos and the luck of training. We resample photos, not rows, since rows
that share a photo rise and fall together, and a difference is paired on them. A trained model is a mean over three seeds, whose spread gives a second
margin by Student's _t_. The two margins add as independent errors do. A number from one seed says so. No interval is corrected for the number of comparisons.

*Controls.* Beside every model stands a control that ignores the input in question: the largest box, a constant caption, or the model
itself given another row's photo or text. A method that is fitted to labels stands beside a baseline that is fitted to the same labels. Before we compare two variants of a mechanism, we check that it acts at all.

*Verdicts.* A claim _holds_ or _does not hold_ only on the paper's own data and models. Otherwise it is _seen with stand-ins_ when its interval
lies above zero and the favoured side also beats its controls. It is _uninformative_ when the mechanism hardly acted,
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
  [Posts], [Reddit, with photos], [Reddit's text; illustrated books],
  [Photo], [ResNet-152], [ResNet-50],
  [Captioner], [wide], [narrow, but once],
  [Raters], [a crowd], [none],
), caption: [The main deviations from COSMOS, then from contextual captioning.], placement: auto) <deviations>

= Results of the replication

{{ verdicts(claims, "Paper", "The papers' claims, and what we found.") }} <claims>

{% set matching = row("cosmos_matching", "COSMOS test", "without whole image", "match_accuracy") %}
{% call given(matching.low > 0.5) %}*Matching is learnt without labels.*{% endcall %} A photo's own caption outscores a random one
{{ row("cosmos_matching", "Flickr8k test", "without whole image", "match_accuracy").pct }} of the time on Flickr8k, and {{ matching.pct }} on COSMOS's news photos,
where the paper has {{ printed("cosmos_matching", "with whole image", "match_accuracy").pct }}. That nearness is no reproduction: the paper
trained on news, and we did not.

{% set alone = rule(text) %}
{% call given(alone.low <= printed("cosmos_detection", text).value <= alone.high) %}*The text-only baseline reproduces.*{% endcall %} The similarity that the benchmark stores gives {{ alone.ci }}.

{% call given(theirs.above) %}*The authors' box test adds to it.*{% endcall %} A third party has run a checkpoint on these rows @checkpoint, which we take to be the
authors', though nothing says where it came from. With its boxes the rule gains {{ theirs.ci }}, to {{ audit("veto: the authors' box test", veto) }}.
{% call given(audit("veto: the authors' box test", veto).high < printed("cosmos_detection", released).value) %}That is short of the paper's figure, which is on more rows than are public.{% endcall %} We return to that gain in @audit.

{% call given(not rule(described ~ " minus " ~ text).above, not rule(released ~ " minus " ~ text).above) %}*In our rebuild it adds nothing.*{% endcall %} As the paper describes the matcher, the gain is
{{ rule(described ~ " minus " ~ text).ci }}. With the whole image as one more box, as in the released code, it is {{ rule(released ~ " minus " ~ text).ci }} (@cosmos_detection).
The test can only acquit a pair that the sentences have accused, and only when the two boxes part. Ours are the very same box in
{{ rule(described, "same_box").pct }} and {{ rule(released, "same_box").pct }} of pairs, and the checkpoint's in {{ rule("full rule, stored score, reference IoUs", "same_box").pct }}.

{{ figure("cosmos_detection", "“Stored” scores and boxes come with the benchmark; “our” ones are computed from the captions and pixels. The reference IoUs are those of the authors' checkpoint.") }}

{% call given(not table2("matcher without whole image" ~ largest).above) %}*With our detector's boxes, the matcher does no better than the largest.*{% endcall %} Asked for a
phrase's box, the matcher as described has an accuracy of {{ table2("matcher without whole image") }}, and always taking the largest box {{ table2("largest box (predicted)") }}.
As released it has {{ table2("matcher with whole image") }}, since it answers with the whole image {{ table2("matcher with whole image", "chose_whole_image").pct }} of the time.
The paper's one control, a random box, is too weak to show this. But our stand-in shares the blame: the best of DETR's boxes would get only {{ table2("best available box (predicted)") }}.

{% call given(grounds) %}*With true boxes, the same loss beats the largest.*{% endcall %} Trained on phrases, with people's boxes as the candidates and no word on which is meant, the model
of the paper's Table 9 gets {{ table9("detector-trained, true boxes").ci }}. The largest true box gets {{ table9("largest box (true)") }}, and the model with another photo's phrase
{{ table9("detector-trained, true boxes, shuffled phrases") }} (@cosmos_table9). @loss asks how much of the fault is the loss's.

{{ figure("cosmos_table9") }}

{% set idle = row("cosmos_table5", "COSMOS test", "COSMOS", "same_box") %}
{% call given(idle.value >= 0.85) %}*The paper's ablations are uninformative here.*{% endcall %} They compare switches on a part that hardly
acts. Our COSMOS scores {{ row("cosmos_table5", "COSMOS test", "COSMOS minus att-RNN", "context_accuracy").ci }} against its strongest published rival,
which looks like a success. But it gives one box to {{ idle.pct }} of pairs: it leads because it stays closest to text alone. It also has a sentence encoder,
where the rivals have word vectors. Our largest training set is smaller than the paper's smallest, and Flickr's captions have too few names to test hypernyms.

= An audit of the benchmark <audit>

An accuracy means what it seems to only if the labels cannot be had an easier way. Papadopoulos et al. @verite first showed that one
modality alone does well on COSMOS. We looked for what gives the labels away (@cosmos_audit).

{% call given(is_source) %}*The label almost always follows the source.*{% endcall %} Of the {{ snopes.rows }} pairs whose article is on the fact-checking site Snopes, {{ snopes.hits }} are out of context.
Of the other {{ rest.rows }}, {{ rest.hits }} are. So the address alone, with nothing fitted, is right on {{ audit("the site is Snopes").pct }} of the rows. A classifier trained on the labels gets
{{ audit("learnt: caption 1 alone").pct }} from the first caption alone, and {{ audit("learnt: the photo alone").pct }} from the photo alone,
though neither can show a conflict. We keep each photo's rows in one fold, for {{ audit("repeated photos", "shares_its_photo").pct }} of the rows share their
photo with another. With folds that ignore this, the photo alone would seem to get {{ audit("learnt: the photo alone, folds not grouped").pct }}.

{% set random = audit("veto: the authors' box test minus veto: at random, as often", veto) %}
*The benchmark cannot say why the boxes help.* The box test is a veto on the sentences' alarms.
{% call given(random.above) %}It beats a veto at random, by {{ random.ci }}, so it tracks something.{% endcall %} But whatever tracks the source gains too. With a threshold that is
fitted to other folds' labels, the boxes' overlap gets {{ audit("fitted veto: the boxes' IoU", veto) }}, the photo's plain aspect ratio {{ audit("fitted veto: aspect ratio", veto) }}, and its nearness to a
press camera's shape {{ audit("fitted veto: nearness to 3:2", veto) }}. We picked that last form on these rows, which flatters it.
{% set apart, together = audit("the shape does not veto, boxes apart", "alarm_is_right"), audit("the shape does not veto, boxes overlap", "alarm_is_right") %}
{% call given(apart.high < together.low) %}Nor does it explain the boxes: of the alarms that it leaves, {{ together.pct }} are right where the boxes overlap, and {{ apart.pct }} where they part.{% endcall +%}

{% call given(is_scene) %}*The two objects mostly seem to be the scene and one box.*{% endcall %} We have only the overlap of the checkpoint's two boxes. But each row has just eleven
candidates: ten stored boxes and the whole image. The rule sees two objects in {{ exact.rows }} rows. In {{ exact.pct }} of those the overlap equals, to within rounding, that of one box with the
whole image. Other rows' overlaps do so in {{ by_chance.pct }}. This is an inference: we lack the boxes.

The right of @cosmos_audit plots the labels against the stored similarity, and the rule's accuracy against its thresholds. A step just at the
paper's threshold is what choosing rows with the score in view would leave. It would not prove that, and says nothing of intent.
VERITE was built against such shortcuts. On its true and miscaptioned pairs the caption alone gets
{{ row("cosmos_audit", "VERITE, true or miscaptioned", "learnt: the caption alone").pct }}, and the photo alone, which each pair shares,
{{ row("cosmos_audit", "VERITE, true or miscaptioned", "learnt: the photo alone").pct }}.

{{ figure("cosmos_audit", "“Learnt” rows are cross-validated on the labels. Nothing was chosen by the sensitivity curves.") }}

= Can a photo tell one object from two? <twins>

COSMOS's idea is that a photo can tell whether two texts mean one object. Pairs of phrases that people wrote about a photo cannot test that.
{% call given(same("text alone").low > same("grounder").high) %}Even when we balance them by their similarity, a classifier of the words alone gets {{ same("text alone").ci }}, and our grounder's boxes add {{ same("text and boxes minus text alone").ci }}.{% endcall +%}

== Twins

So we build _twins_. Two photos of one person each go side by side: a woman in red and a man in blue. A second picture has a woman in blue and a man in red.
Of both we ask whether "the woman" is "the person in red", and whether she is "the person in blue". On such a _set_ of four rows, the words alone and the picture alone
are each right on exactly half. Rules read the attributes off Flickr30k Entities' annotations: a top's colour, headwear, what is held, and a dog's colour and whereabouts.
The test has {{ twins("grounder", "all_four").rows }} sets, whose photos no model here trained on. Sets that share a photo are resampled together. A box model answers as the paper's rule does: one object, if its two boxes overlap.

{% call given(can_tell) %}*A photo can tell.*{% endcall %} Our grounder (@grounder) gets {{ twins("grounder").ci }}, with all four rows right in {{ twins("grounder", "all_four").pct }} of the sets.
A frozen image-text model, SigLIP 2, gets {{ twins("SigLIP 2 on each half").ci }} if it is handed the two halves (@cosmos_twins).
{% call given(not twins("matcher without whole image minus text alone").above, not twins("att-RNN minus text alone").above) %}The matcher, at {{ twins("matcher without whole image").ci }}, is at chance, like its rivals.{% endcall +%}

{{ figure("cosmos_twins") }}

== Is it the loss, or our stand-ins? <loss>

We take away what we could blame. The candidates are people's true boxes, each seen as its own crop, and there is no whole image. Then we cross the paper's
wrong text with a wrong photo, and its whole captions with the phrases in them (@cosmos_bridge). What each outcome would mean was written down before the run.

{% call given(is_untaught) %}*As published, the loss is not seen to teach the idea.*{% endcall %} It gets {{ taught(published).ci }} on twins.
{% call given(not taught("told the box minus " ~ published).above, not taught(changed ~ " minus " ~ published).above) %}But twins cannot rank the losses, for this head gets only {{ taught("told the box").ci }} even when its training is told each phrase's box.{% endcall +%}
{% call given(bridge(published ~ " minus words and geometry").below, bridge(changed ~ " minus words and geometry").above) %}Grounding can. The published loss finds a phrase's box with an accuracy of {{ bridge(published) }}, and {{ bridge(published ~ ", shuffled phrases") }} from another photo's phrase.
Trees that see only the phrase and the boxes' sizes and places, fitted to a dev split's boxes, get {{ bridge("words and geometry") }}. A wrong photo with phrases passes them, at {{ bridge(changed).ci }}.{% endcall +%}
{% call given(bridge("dev's choice, DETR's boxes").low < bridge("largest box, DETR's boxes").high) %}Our stand-ins share the blame: with DETR's boxes that loss gets {{ bridge("dev's choice, DETR's boxes") }}, and the largest of them {{ bridge("largest box, DETR's boxes") }}.{% endcall +%}

{{ figure("cosmos_bridge", "“Told the box” is trained on each phrase's true box. “Words and geometry” never sees what is in a box.") }}

= Our own models

These are no part of either paper, and are judged apart, by the same rules (@own).

{{ verdicts(own, "Our", "What we claim of our own models.") }} <own>

== A grounder <grounder>

{% set grounding = on("cosmos_grounding", "Entities test") %}
Our grounder scores each of a wider set of boxes by eleven cues, such as the detector's name for it and a frozen image-text model's view of it. One cue is learnt from photos and phrases alone.
The eleven weights are fitted to the boxes of a dev split. It finds a phrase's box with an accuracy of {{ grounding("grounder").ci }}.
{% call given(grounding("grounder minus fitted, without the phrase").above) %}The same boxes and fitting without the phrase get {{ grounding("fitted, without the phrase") }} (@cosmos_grounding).{% endcall +%}

{{ figure("cosmos_grounding") }}

== A checker for ordinary pairs

The paper's rule flags any two captions of one thing that are not alike, and honest people often describe a photo in unlike words.
Similarity alone passes only {{ row("cosmos_behaviour", "two descriptions", "text alone", "passed").pct }} of the pairs of Flickr8k's descriptions. Our checker flags a pair
only on a ground that it can state: two places, two dates, a contradiction or a denial. It passes {{ row("cosmos_behaviour", "two descriptions", "our checker", "passed").pct }} of them.
Each such set has one class, so these shares are no accuracies, and must be read beside the false pairs that are caught (@cosmos_behaviour).

{% call given(not checker("our checker minus TF-IDF").above) %}*On the benchmark it does not beat counting words.*{% endcall %} It is fitted to the labels of a dev part, and on the other part gets
{{ checker("our checker").ci }}. TF-IDF gets {{ checker("TF-IDF") }} from all the same labels, and {{ checker("TF-IDF, dev part alone") }} from the dev part's alone.
{% set misled = on("cosmos_checker", "COSMOS, where wording misleads") %}
{% call given(misled("our checker minus text alone").below) %}Much of its score is the fact-checkers' style: it catches {{ checker("our checker", "caught").pct }} of the false pairs, but {{ misled("our checker", "caught").pct }} of those without their wording. For text alone, which flags far more fair pairs, it is {{ checker("text alone", "caught").pct }} and {{ misled("text alone", "caught").pct }}.{% endcall +%}
{% call given(not checker("our checker minus our checker, without the photo").above) %}Fitted without the photo, it gets {{ checker("our checker, without the photo") }}.{% endcall +%}

{{ figure("cosmos_behaviour") }}

= Captioning

== Reddit's posts

{% call given(is_trivial) %}*Trivial captions score above the printed results for titles without names.*{% endcall %} We take the paper's own test file of those, and prepare the text as its released code does.
The first sentence of the comments has a CIDEr of {{ sentence.ci }}, and one constant caption {{ constant.ci }}. The paper's best model is printed at {{ papers_best }} (@captioning_table1).
The constant leads on BLEU-1 and ROUGE-L too, where the first sentence does not. The paper has neither control. Its code calls a modified CIDEr, which we lack, and we settled our rule for the constant after seeing two other rules' test scores.
By CIDEr we mean CIDEr-D, as is usual.

{{ figure("captioning_table1") }}

Without Reddit's photos we can rebuild only the text-only model. Its CIDEr is {{ reddit("text-only", cider).ci }}, where the paper has
{{ printed("captioning_table1", "text-only", cider, "Reddit -NE") }}.
Our model writes its {{ reddit("text-only", "cider").rows }} captions with {{ reddit("text-only", "distinct_words").count }} distinct words, where people used
{{ reddit("references", "distinct_words").count }}. We therefore draw no verdict from it.

== Posts with photos

We take posts from Project Gutenberg's illustrated books: a photo, the first sentence of its legend, and a paragraph beside it. The models train until validation stops them,
and are tested on {{ real("contextual", "cider").rows }} posts of other chapters. Here the intervals resample whole chapters.

{% set no_photo, no_paragraph = real("contextual minus contextual, shuffled photos", "val_loss"), real("contextual minus contextual, shuffled paragraphs", "val_loss") %}
{% call given(no_photo.below, no_paragraph.below, not over_text.above) %}*The model uses both inputs, but is not seen to beat the paragraph alone.*{% endcall %} Against another chapter's photo, its own changes the loss on the true caption by
{{ no_photo.ci }} nats a token, and its own paragraph by {{ no_paragraph.ci }}. Its CIDEr is {{ real("contextual", "cider").ci }}, which is {{ real("contextual minus image-only", "cider").ci }} over the photo alone and
{{ over_text.ci }} over the paragraph alone (@captioning_real). That interval does not rule out a gain of the paper's own size.
{% call given(real("contextual minus first words", "cider").below) %}Copying the paragraph's first words does better, at {{ real("first words", "cider") }}.{% endcall %} On books that it has not seen, the model gets
{{ row("captioning_real", "Gutenberg, unseen books", "contextual", "cider").ci }}, and one constant caption {{ row("captioning_real", "Gutenberg, unseen books", "constant caption", "cider") }}. So its inputs may mostly tell it which book it is in.

{{ figure("captioning_real") }}

{% set width = row("captioning_curve", "Gutenberg", "at the paper's width minus contextual", "cider") %}
{% call given(not width.above) %}*Width is no cure.*{% endcall %} Its words multiply and its loss falls as the training posts grow (@captioning_curve). The paper's wider layers change its loss by {{ row("captioning_curve", "Gutenberg", "at the paper's width minus contextual", "val_loss").ci }}, and its CIDEr by {{ width.ci }}.

{{ figure("captioning_curve") }}

{% set by_loss = asked("pretrained contextual minus pretrained text-only", "val_loss") %}
{% set by_cider = asked("pretrained contextual minus pretrained text-only", "cider") %}
{% call given(by_loss.below, asked("pretrained contextual minus pretrained image-only", "val_loss").below, not by_cider.above) %}*A pretrained model gains from both inputs by its loss, and not by CIDEr.*{% endcall %} We asked SmolVLM-500M
for captions of {{ by_cider.rows }} posts from unseen books and textbooks, with no training. Adding the photo to the paragraph changes its loss by {{ by_loss.ci }}, and its CIDEr by {{ by_cider.ci }}. It may have met these books before.

= Limits

We have not refuted either paper. We trained on other data, with smaller encoders, for less time, and a matcher that sees the paper's many
news photos may ground where ours does not. The code can load the papers' own encoders and sizes, but that has been run only shrunk, on
generated data, and never on a GPU. What we say of the authors' checkpoint rests on one third party's run of it, on the public part of the
benchmark.

Our own models were each chosen among several, and we say beside each number on what. The detector has seen RefCOCO's photos. The suite of
changed captions is written by templates, and is easier than real ones. Captions are scored against one reference, which misses a good
caption that says something else, and no person has rated ours. All the models read only English, and none has been checked for bias between
groups of people.

= Conclusion

{% call given(is_source, theirs.above, is_scene) %}COSMOS's box test does gain on its benchmark. But the labels there follow the source, and the boxes that gain mostly seem to set one box against the whole scene. So the gain is neither proof nor disproof that a model has found an object.{% endcall +%}
{% call given(is_trivial) %}For contextual captioning, the baselines to beat need no model.{% endcall %} In both cases the lesson came from a control that
takes a few lines. {% call given(can_tell, is_untaught) %}A photo can tell one object from two, but at our size COSMOS's training is not seen to teach it.{% endcall %} {% call given(not over_text.above) %}Nor is a photo seen to improve a small model's caption, once it has the paragraph.{% endcall +%}

*Reproducing this article.* `photocontext run` repeats the study on generated data, and with `--profile laptop` on the real data.
`photocontext article` typesets the stored results, and marks any sentence here that they contradict. `photocontext score` puts another
method through the same tests.

#context if target() != "html" { place.flush() }
#set par(justify: false)
#set text(size: 9pt)
#bibliography("references.yml", title: "References")
