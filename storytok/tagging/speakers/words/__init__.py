"""The first pass: text becomes words, each with flags that say what it can be."""
