"""The command line. Commands are thin: all that they do is callable from Python."""
