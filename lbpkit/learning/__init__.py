"""Estimators that learn from rows of features."""
