"""Starting, sandboxing and ending bot processes."""
