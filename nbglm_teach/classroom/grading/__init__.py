"""`nbglm grade`. Start at batch.py; docs/grading.md describes what it does."""
