"""From values as read to state numbers.

A `Table` holds the values as read, and a `Scheme` says how each column is coded. The two are
kept apart, so that binning again loses nothing and a later batch is coded like the first.
"""
