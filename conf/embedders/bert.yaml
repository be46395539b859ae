# Text: 768 numbers, those of BERT's first token.
bert:
  model: google-bert/bert-base-uncased
  pooling: first_token
