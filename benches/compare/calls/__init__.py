"""Ordinary calls of the package and the command, each beside its peers, on shapes from a seed."""
