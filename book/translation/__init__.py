"""The Chinese edition: its entries, its messages, and the checks of both."""
