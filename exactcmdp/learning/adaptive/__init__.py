"""Theorem F: double the samples until they certify the policy. docs/sample-bounds.md proves it."""
