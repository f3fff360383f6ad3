# One entry a model. `penalty` keeps the weights of single words small; a value is given where its
# probability passes its threshold. docs/tagging.md says how they were chosen.
emotion.en: {penalty: 0.15, thresholds: {happy: 0.24, sad: 0.2, tense: 0.24, mysterious: 0.45}}
emotion.zh: {penalty: 0.15, thresholds: {happy: 0.35, sad: 0.35, tense: 0.35, mysterious: 0.55}}
emotion.de: &few {penalty: 0.4, thresholds: {happy: 0.45, sad: 0.4, tense: 0.42, mysterious: 0.5}}
emotion.es: *few
emotion.fr: *few
emotion.ja: {penalty: 0.4, thresholds: {happy: 0.41, sad: 0.36, tense: 0.38, mysterious: 0.46}}
emotion.pt: *few
emotion.ru: *few
style.en: {penalty: 0.01, thresholds: {formal: 0.65, casual: 0.4, poetic: 0.55, humorous: 0.7}}
style.zh: {penalty: 0.05, thresholds: {formal: 0.7, casual: 0.77, poetic: 0.55, humorous: 0.5}}
