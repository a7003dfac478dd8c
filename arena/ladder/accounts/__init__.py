"""Who may play: the `accounts`, the `class_list` that makes them, and their `sign_in` and `sessions`."""
