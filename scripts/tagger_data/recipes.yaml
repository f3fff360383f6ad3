# One entry a model. `penalty` keeps the weights of single words small; a value is given where its
# probability passes its threshold, and never if it has none. docs/tagging.md says how they were chosen.
emotion.en: {penalty: 0.2, thresholds: {happy: 0.33, sad: 0.28, tense: 0.35, mysterious: 0.55}}
emotion.zh: {penalty: 0.1, thresholds: {happy: 0.52, sad: 0.35, tense: 0.42}}
emotion.de: {penalty: 0.07, thresholds: {happy: 0.46, sad: 0.48, tense: 0.46}}
emotion.es: {penalty: 0.07, thresholds: {happy: 0.6, sad: 0.4, tense: 0.48}}
emotion.fr: {penalty: 0.07, thresholds: {happy: 0.5, sad: 0.48, tense: 0.52}}
emotion.ja: {penalty: 0.07, thresholds: {happy: 0.45, sad: 0.42}}
emotion.pt: {penalty: 0.07, thresholds: {happy: 0.55, sad: 0.5, tense: 0.52}}
emotion.ru: {penalty: 0.07, thresholds: {happy: 0.48, sad: 0.48, tense: 0.5}}
style.en: {penalty: 0.005, thresholds: {formal: 0.68, casual: 0.55, poetic: 0.65, humorous: 0.82}}
style.zh: {penalty: 0.04, thresholds: {formal: 0.6, casual: 0.72, poetic: 0.7}}
