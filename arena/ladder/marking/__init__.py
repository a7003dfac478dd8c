"""A course's side of marking: the `rubric` that the staff write, and the `gradebook` that takes the marks.

`arena.tools.grading` plays the matches.
"""
