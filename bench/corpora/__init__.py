"""Builds labelled sets from the user's own copies of public data. See `python -m bench.corpora`.

Its modules import each other relatively, since bench/'s scripts know this package as `corpora`.
"""
