"""The ABCD and ABCB mazes."""
