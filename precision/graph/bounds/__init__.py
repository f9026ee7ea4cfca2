"""Proven limits on a graph's error over ranges of its inputs. docs/bounds.md has the derivation."""
