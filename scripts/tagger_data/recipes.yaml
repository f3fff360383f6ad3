# One entry a model. `penalty` keeps the weights of single words small; a value is given where its
# probability passes its threshold, and never if it has none. docs/tagging.md says how they were chosen.
emotion.en: {penalty: 0.2, thresholds: {happy: 0.33, sad: 0.28, tense: 0.35, mysterious: 0.55}}
emotion.zh: {penalty: 0.1, thresholds: {happy: 0.58, sad: 0.58, tense: 0.48}}
emotion.de: {penalty: 0.07, thresholds: {happy: 0.46, sad: 0.48, tense: 0.46}}
emotion.es: {penalty: 0.07, thresholds: {happy: 0.6, sad: 0.48, tense: 0.6}}
emotion.fr: {penalty: 0.07, thresholds: {happy: 0.5, sad: 0.48, tense: 0.52}}
emotion.ja: {penalty: 0.07, thresholds: {happy: 0.55, sad: 0.52}}
emotion.pt: {penalty: 0.07, thresholds: {happy: 0.55, sad: 0.5, tense: 0.52}}
emotion.ru: {penalty: 0.07, thresholds: {happy: 0.48, sad: 0.48, tense: 0.5}}
style.en: {penalty: 0.005, thresholds: {formal: 0.68, casual: 0.55, poetic: 0.65}}
style.zh: {penalty: 0.04, thresholds: {formal: 0.85, casual: 0.78, poetic: 0.7}}
