"""Sign-in, queues, tables and watchers. Pure: it is handed a schedule and a place to save records."""
