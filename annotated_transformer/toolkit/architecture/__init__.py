"""Building a model of given sizes, and checking it."""
