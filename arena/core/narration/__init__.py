"""A match in plain English: one narrator for the coach, `arena play`, `arena replay` and the site."""
