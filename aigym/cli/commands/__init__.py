"""One module a command, named after it, whose `command` is a function or a `typer.Typer`.

Each imports what is heavy inside its function, so that `aigym --help` stays quick.
"""
