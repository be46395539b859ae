# Text: 384 numbers from a small sentence encoder. The default.
minilm:
  model: sentence-transformers/all-MiniLM-L6-v2
