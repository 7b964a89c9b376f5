cosmos:
  type: article
  title: "COSMOS: Catching Out-of-Context Misinformation with Self-Supervised Learning"
  author: ["Aneja, Shivangi", "Bregler, Chris", "Nießner, Matthias"]
  date: 2021
  url: https://arxiv.org/abs/2101.06278
captioning:
  type: article
  title: Exploiting Image-Text Synergy for Contextual Image Captioning
  author: ["Nag Chowdhury, Sreyasi", "Bhowmik, Rajarshi", "Ravi, Hareesh", "de Melo, Gerard", "Razniewski, Simon", "Weikum, Gerhard"]
  date: 2021
  parent: {type: proceedings, title: LANTERN}
  url: https://github.com/Sreyasi/contextual_captions
verite:
  type: web
  title: "VERITE: A Robust Benchmark for Multimodal Misinformation Detection Accounting for Unimodal Bias"
  author: ["Papadopoulos, Stefanos-Iordanis", "Koutlis, Christos", "Papadopoulos, Symeon", "Petrantonakis, Panagiotis C."]
  date: 2024
  url: https://github.com/stevejpapad/image-text-verification
concadia:
  type: web
  title: "Concadia: Towards Image-Based Text Generation with a Purpose"
  author: [{name: "Kreiss et al."}]
  date: 2022
  url: https://github.com/elisakreiss/concadia
entities:
  type: web
  title: "Flickr30k Entities: Collecting Region-to-Phrase Correspondences for Richer Image-to-Sentence Models"
  author: [{name: "Plummer et al."}]
  date: 2015
  url: https://github.com/BryanPlummer/flickr30k_entities
flickr:
  type: web
  title: The Flickr8k dataset
  author: [{name: "Hodosh, Young and Hockenmaier"}]
  date: 2013
  url: https://github.com/jbrownlee/Datasets/releases/tag/Flickr8k
saylor:
  type: web
  title: Open textbooks
  author: [{name: Saylor Academy}]
  url: https://github.com/saylordotorg
checkpoint:
  type: web
  title: A third party's run of the COSMOS checkpoint, at commit 4dc91591
  author: [{name: pwnyniche}]
  url: https://github.com/pwnyniche/COSMOS
