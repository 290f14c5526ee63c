"""Parsing the command line: the parser, and the arguments that several commands share."""
