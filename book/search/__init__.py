"""Search by Pagefind, with one entry for each section of the built site."""
