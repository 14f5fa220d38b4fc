"""What a user needs around a model, and the book does not teach."""
