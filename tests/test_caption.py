"""Our captioner: its rules of wording, its choice among drafts, and `caption` itself."""

from dataclasses import replace

import pytest
from PIL import Image
from skimage import data

from photocontext import caption
from photocontext.captioning import drafts
from photocontext.captioning.drafts import DESCRIPTION, HINT, PHRASE, Draft
from photocontext.captioning.names import read_names
from photocontext.captioning.offers import make_offers
from photocontext.captioning.tidying import as_hint, is_sound, stands_alone, tidied
from photocontext.core.cache import Cache
from photocontext.encoders.describer import Prompt
from photocontext.encoders.features import Features
from photocontext.tools import captioner, shipped

BRIDGE = "Abraham Lincoln and General Grant crossed the Potomac River in 1864. Grant praised the wooden bridge."


@pytest.mark.parametrize(
    ("answer", "wanted"),
    [
        ("A black and white photo of a ship at a port.", "A ship at a port."),
        ("In this image we can see two cranes. One is red.", "Two cranes."),
        ("A dam is shown over a river.", "A dam over a river."),
        ("This is a photo of Mt. Hood at dawn. It is cold.", "Mt. Hood at dawn."),
        ("A bird sits on a branch in a black and white photo.", "A bird sits on a branch."),
        ("A man hangs a picture on a wall.", "A man hangs a picture on a wall."),
    ],
)
def test_an_answer_becomes_one_sentence_about_the_scene(answer, wanted):
    assert tidied(answer) == wanted and is_sound(wanted) == (wanted != "Two cranes.")


@pytest.mark.parametrize(
    "draft", ["A long bridge over the", "This may show a mill.", 'A sign saying "Stop".', "A very very old mill.", ""]
)
def test_a_draft_that_is_cut_off_hedges_quotes_or_stutters_is_unsound(draft):
    assert not is_sound(draft)


def test_only_a_finished_phrase_that_points_at_nothing_stands_alone():
    phrases = ["A rocket on its pad", "Its pad at dusk", "The car of this balloon", "The river camp and", "Tanks", "."]
    assert list(filter(stands_alone, phrases)) == ["A rocket on its pad"]
    assert [as_hint(each) for each in ("these three cranes", "the dam", "2014Rank(with link")] == [
        "cranes",
        "the dam",
        "",
    ]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name in ("rocket", "astronaut", "chelsea"):
        Image.fromarray(getattr(data, name)()).save(folder / f"{name}.png")
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture(scope="module")
def bridge(photos, tmp_path_factory):
    features = Features(Cache(tmp_path_factory.mktemp("cache")))
    return make_offers(features, shipped.ENCODERS, [photos["rocket"]], [BRIDGE])[0]


def chosen(offer, *given):
    docs = shipped.ENCODERS.topics.parse([text for text, *_ in given])
    made = [Draft(text, kind, read_names(doc), fit) for (text, kind, fit), doc in zip(given, docs, strict=True)]
    return [each.text for each in drafts.choose(made, offer)]


@pytest.mark.parametrize(
    "text", ["Grant on a bridge", "Abraham Lincoln at a river", "A bridge in Lisbon", "A bridge built in 1966"]
)
def test_no_fit_makes_a_person_or_an_unknown_name_or_number_safe(bridge, text):
    assert chosen(bridge, (text, HINT, 99)) == []


def test_a_place_needs_a_closer_fit_than_a_thing_and_never_stands_under_a_portrait(bridge):
    place, thing = "A bridge over the Potomac River.", "A wooden bridge."
    assert chosen(bridge, (place, HINT, 13), (thing, HINT, 13)) == [thing]
    assert chosen(bridge, (place, HINT, 16), (thing, HINT, 13)) == [place, thing]
    assert chosen(bridge, (place, HINT, 16), ("An old man.", DESCRIPTION, 12)) == ["An old man."]


def test_the_paragraph_wins_a_near_tie_and_a_poor_fit_is_dropped(bridge):
    given = ("A long road.", DESCRIPTION, 16), ("The wooden bridge", PHRASE, 15), ("A tall tree.", DESCRIPTION, 8)
    assert chosen(bridge, *given) == ["The wooden bridge", "A long road."]


def test_the_paragraph_is_used_where_the_photo_bears_it_out(photos):
    answer = caption(photos["rocket"], "Rocket No. 7 stands on its pad at dusk. Engineers watched the weather.")
    assert answer.caption.startswith("Rocket No. 7 stands") and (str(answer), answer.warnings) == (answer.caption, [])
    assert answer._repr_png_().startswith(b"\x89PNG")


def test_another_storys_paragraph_is_left_out_and_the_user_is_told(photos):
    answer = caption(photos["chelsea"], BRIDGE)
    assert "cat" in answer.caption.lower()
    assert answer.warnings == [f"{captioner.OFF_TOPIC} It was not used."]


def test_a_face_is_never_given_a_name(photos):
    paragraph = "The astronauts Sally Ride and Eileen Collins both flew the shuttle. Collins wore an orange suit."
    answer = caption(photos["astronaut"], paragraph)
    picked = caption(photos["astronaut"], paragraph, shipped.MODELS)
    assert picked.caption and (answer.caption or captioner.NOTHING_SAFE in answer.warnings)
    assert not [name for name in ("Sally", "Ride", "Eileen", "Collins") if name in f"{answer.json} {picked.json}"]


def test_where_nothing_is_safe_there_is_no_caption(photos, monkeypatch):
    monkeypatch.setattr(captioner, "ENCODERS", replace(shipped.ENCODERS, describer=None))
    answer = caption(photos["chelsea"], "Die alte Brücke über den Fluss wurde im Krieg zerstört.")
    assert (answer.caption, answer.alternatives) == ("", [])
    assert answer.warnings[0] == captioner.NOTHING_SAFE and "English" in answer.warnings[-1]
    assert str(answer).startswith("(Warning") and answer._repr_png_()


def test_the_describer_lays_out_a_prompt_as_its_own_processor_does(photos, tmp_path):
    from transformers import AutoProcessor

    describer = shipped.ENCODERS.describer
    processor = AutoProcessor.from_pretrained(describer.weights.folder(), do_image_splitting=False)
    said = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": drafts.PLAIN}]}]
    text = processor.apply_chat_template(said, add_generation_prompt=True)
    wanted = processor(text=text, images=[Image.open(photos["chelsea"])]).input_ids[0]
    [sight] = Features(Cache(tmp_path)).sights(describer, [photos["chelsea"]])
    assert describer._tokens(Prompt(sight, drafts.PLAIN)) == list(wanted)
    assert len(describer._tokens(Prompt(sight, "<image>"))) < len(sight) + 20


def test_the_true_caption_has_the_lower_loss_only_with_the_photo(photos, tmp_path):
    features, describer = Features(Cache(tmp_path)), shipped.ENCODERS.describer
    sights = features.sights(describer, [photos["chelsea"], photos["rocket"]])
    prompts = [Prompt(sight, drafts.PLAIN, "A tabby cat") for sight in sights]
    (own, tokens), (other, _) = features.answer_losses(describer, prompts)
    assert own < other - 3 and tokens == len(describer._words("A tabby cat"))
