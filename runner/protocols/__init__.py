"""The ways to split a dataset: which rows train a detector, and which are scored."""

from runner.protocols.protocol import NoSplit, Protocol, Split, shuffled

__all__ = ["NoSplit", "Protocol", "Split", "shuffled"]
