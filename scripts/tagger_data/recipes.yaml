# Settings for scripts/fit_taggers.py, chosen by cross-validation by work on the training labels.
#   languages  those that get a table of the kind
#   penalties  on a word's own weights, on each source's share in them, on the encoder's map and on the head
#   heads      for any language, or for one: how much the labels drawn in each way count, and
#              the probability that a value must pass in each tier
emotion:
  languages: [de, en, es, fr, ja, ko, pt, ru, zh]
  penalties: {own: 0.18, cues: 0.01, vectors: 3, company: 0.05, encoder: 1500, head: 20}
  heads:
    any:
      sources: {even: 1, written: 0.5}
      fast: {happy: 0.3, sad: 0.28, tense: 0.33, mysterious: 0.25}
      accurate: {happy: 0.3, sad: 0.28, tense: 0.3, mysterious: 0.28}
    en:
      sources: {even: 1, written: 0.5, alm: 2}
      fast: {happy: 0.43, sad: 0.38, tense: 0.41, mysterious: 0.25}
      accurate: {happy: 0.43, sad: 0.39, tense: 0.41, mysterious: 0.28}
style:
  languages: [de, en, es, fr, ja, pt, ru, zh]
  penalties: {own: 0.03, cues: 0.01, vectors: 1, marks: 0.01, encoder: 600, head: 3}
  heads:
    any:
      sources: {even: 1, written: 0.3, chosen: 0.3}
      fast: {formal: 0.45, casual: 0.4, poetic: 0.36, humorous: 0.38}
      accurate: {formal: 0.42, casual: 0.4, poetic: 0.34, humorous: 0.36}
mood:
  languages: [en]
  penalties: {own: 0.03, feelings: 0.01, vectors: 2, encoder: 1000, head: 5}
  heads:
    any:
      sources: {even: 1, chosen: 1, known: 1, written: 1}
      fast: {happy: 0.5, sad: 0.35, tense: 0.42, mysterious: 0.4}
      accurate: {happy: 0.5, sad: 0.35, tense: 0.42, mysterious: 0.4}
ending:
  languages: [en]
  penalties: {own: 0.1, cues: 0.003, feelings: 0.01, vectors: 2, encoder: 600, head: 20}
  heads:
    any:
      sources: {even: 1, chosen: 1, known: 1, written: 1, spliced: 0.7}
      fast: {happy: 0.54, sad: 0.46, open: 0.5}
      accurate: {happy: 0.56, sad: 0.52, open: 0.53}
climax:
  languages: [en]
  penalties: {own: 0.2, vectors: 3, encoder: 2000, head: 3}
  heads:
    any:
      sources: {even: 1, chosen: 1}
antagonist:
  languages: [de, en, es, fr, ja, pt, ru, zh]
  penalties: {own: 0.3, cues: 0.0003, vectors: 2, encoder: 500, head: 10}
  heads:
    any:
      sources: {even: 1, chosen: 1, known: 1}
      fast: {antagonist: 0.28}
      accurate: {antagonist: 0.22}
# Emotion for languages without labels. It is calibrated on some that have them.
borrowed:
  languages:
    [ar, bg, ca, cs, da, el, fa, fi, he, hi, hr, hu, id, it, lt, lv, mk, ms, nl, "no", pl, ro, sk, sl, sv, tr, uk, ur, vi]
  calibrated_on: [de, es, fr, pt, ru]
  penalties: {own: 1000000, near: 0.1, vectors: 5, marks: 0.1}
