"""Proving a claim."""
