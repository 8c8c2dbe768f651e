"""Accuracy of the texture models on public data, beside their peers."""
