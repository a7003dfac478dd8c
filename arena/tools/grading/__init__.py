"""`arena grade`: marking a class's bots by a rubric.

`roll` and `ladder` read whose work there is. `marking` plays each bot against each opponent, as a `series`
of matches that `book` keeps in a log. `results` makes the marks and the feedback of those, with the notes
of `copies`, and `render` shows them. `child` and `for_server` do the same for the staff's pages.
"""
