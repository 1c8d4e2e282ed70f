"""Backgrounds, summaries and detection calls for Affymetrix chips."""
