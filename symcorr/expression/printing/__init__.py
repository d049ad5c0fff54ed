"""A formula written out: for people, for typesetters, and for other programs."""
