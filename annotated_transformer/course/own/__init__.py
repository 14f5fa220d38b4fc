"""The reader's own Transformer: their file of answers, and the model that it makes."""
