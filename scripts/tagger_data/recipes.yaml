# One entry a model. `penalty` keeps the weights of single words small; a value is given where its
# probability passes its threshold. Both were chosen by cross-validation on the training examples.
emotion.en: {penalty: 0.02, thresholds: {happy: 0.25, sad: 0.2, tense: 0.25, mysterious: 0.5}}
emotion.zh: {penalty: 0.05, thresholds: {happy: 0.5, sad: 0.45, tense: 0.45, mysterious: 0.5}}
emotion.de: &few {penalty: 0.1, thresholds: {happy: 0.55, sad: 0.5, tense: 0.55, mysterious: 0.6}}
emotion.es: *few
emotion.fr: *few
emotion.ja: *few
emotion.pt: *few
emotion.ru: *few
style.en: {penalty: 0.005, thresholds: {formal: 0.6, casual: 0.6, poetic: 0.6, humorous: 0.45}}
style.zh: {penalty: 0.01, thresholds: {formal: 0.55, casual: 0.6, poetic: 0.5, humorous: 0.45}}
