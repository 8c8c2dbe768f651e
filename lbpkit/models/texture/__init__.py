"""Classifying and segmenting textures, and finding their flaws."""
