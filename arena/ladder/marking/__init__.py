"""A course's side of marking: the `rubric` that the staff write, and the `gradebook` that takes the marks.

`markings` stores the marks, and `marker` has the server make them. `arena.tools.grading` plays the matches.
"""
