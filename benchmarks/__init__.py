"""Measurements that the manual and the book quote. Each writes a file to `results/`."""
