"""Writing a data folder: `folder` locks it, `store` is its database's one writer, and `backup` copies it."""
