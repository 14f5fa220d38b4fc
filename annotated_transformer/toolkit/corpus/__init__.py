"""Reading sentence pairs: files, named sets and downloads. `read.py` is the way in."""
