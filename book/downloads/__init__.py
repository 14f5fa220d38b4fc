"""The book as a PDF and an EPUB, through pandoc and Typst."""
