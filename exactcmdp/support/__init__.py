"""Helpers that know nothing of MDPs: display, files, memory, progress and limits."""
