# One entry a model. `penalty` keeps the weights of single words small; a value is given where its
# probability passes its threshold. Both were chosen on the training works.
emotion.en: {penalty: 0.15, thresholds: {happy: 0.2, sad: 0.2, tense: 0.2, mysterious: 0.6}}
emotion.zh: {penalty: 0.15, thresholds: {happy: 0.4, sad: 0.4, tense: 0.35, mysterious: 0.6}}
emotion.de: &few {penalty: 0.4, thresholds: {happy: 0.55, sad: 0.4, tense: 0.45, mysterious: 0.5}}
emotion.es: *few
emotion.fr: *few
emotion.ja: *few
emotion.pt: *few
emotion.ru: *few
style.en: {penalty: 0.01, thresholds: {formal: 0.5, casual: 0.4, poetic: 0.6, humorous: 0.6}}
style.zh: {penalty: 0.05, thresholds: {formal: 0.5, casual: 0.5, poetic: 0.5, humorous: 0.4}}
