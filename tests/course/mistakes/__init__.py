"""The usual mistakes. Each row gives the exercise, what to replace in its printed solution, with
what, and what the reader must then be told."""
