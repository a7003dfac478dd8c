"""Finals: pools with a roster, a start and a show.

`final` has what a `knockout` and a `round_robin` share, `finals` holds a ladder's, `seeds` says who plays,
and `state` is what their audience may know.
"""
