# Settings for scripts/fit_taggers.py, chosen by cross-validation by work on the training labels.
#   languages  those that get a table of the kind
#   penalties  on a word's own weights, on each source's share in them, on the encoder's map and on the head
#   heads      for any language, or for one: how much the labels drawn in each way count, and
#              the probability that a value must pass in each tier
emotion:
  languages: [de, en, es, fr, ja, ko, pt, ru, zh]
  penalties: {own: 0.25, cues: 0.01, vectors: 3, company: 0.05, encoder: 1500, head: 20}
  heads:
    any:
      sources: {even: 1, written: 0.5}
      fast: {happy: 0.3, sad: 0.28, tense: 0.33, mysterious: 0.3}
      accurate: {happy: 0.3, sad: 0.28, tense: 0.3, mysterious: 0.28}
    en:
      sources: {even: 1, written: 0.5, alm: 2}
      fast: {happy: 0.36, sad: 0.3, tense: 0.34, mysterious: 0.3}
      accurate: {happy: 0.33, sad: 0.28, tense: 0.3, mysterious: 0.28}
style:
  languages: [de, en, es, fr, ja, pt, ru, zh]
  penalties: {own: 0.03, cues: 0.01, vectors: 1, marks: 0.01, encoder: 600, head: 3}
  heads:
    any:
      sources: {even: 1, written: 0.3, chosen: 0.3}
      fast: {formal: 0.5, casual: 0.45, poetic: 0.45, humorous: 0.45}
      accurate: {formal: 0.45, casual: 0.45, poetic: 0.45, humorous: 0.45}
mood:
  languages: [en]
  penalties: {own: 0.03, cues: 0.01, vectors: 2, encoder: 1000, head: 5}
  heads:
    any:
      sources: {even: 1, chosen: 1, known: 1, written: 1}
      fast: {happy: 0.5, sad: 0.35, tense: 0.42, mysterious: 0.4}
      accurate: {happy: 0.5, sad: 0.35, tense: 0.42, mysterious: 0.4}
ending:
  languages: [en]
  penalties: {own: 0.1, cues: 0.01, vectors: 2, encoder: 600, head: 20}
  heads:
    any:
      sources: {even: 1, chosen: 1, known: 1, written: 1, spliced: 0.7}
      fast: {happy: 0.55, sad: 0.45, open: 0.48}
      accurate: {happy: 0.55, sad: 0.45, open: 0.48}
climax:
  languages: [en]
  penalties: {own: 0.2, vectors: 3, encoder: 2000, head: 3}
  heads:
    any:
      sources: {even: 1, chosen: 1}
# Emotion for languages without labels. It is calibrated on some that have them.
borrowed:
  languages: [ar, hi, it, nl, pl, sv, tr, uk, vi]
  calibrated_on: [de, es, fr, pt, ru]
  penalties: {own: 1000000, near: 0.1, vectors: 5, marks: 0.1}
