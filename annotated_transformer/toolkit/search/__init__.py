"""Decoding with a trained model: beam search, sampling, scoring, and the CTranslate2 engine."""
