"""Seeded sample sets, already preprocessed, so that every tool gets the same tensors."""
