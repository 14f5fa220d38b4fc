"""All that happens to a line of text before the model reads it, and after the model has written.

A model knows clean, single sentences. People write paragraphs, and paste them from anywhere. So a
line is tidied (`habits`), cut into sentences and things to carry over (`cutting`), translated and
put together again (`lines`), and checked (`doubts`).
"""
