"""Hooks for `benchopt test`. Every solver and dataset passes all of its checks, so none is needed."""
