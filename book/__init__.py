"""The builder of the book: its site, its Chinese edition, its recordings and its playground."""
