"""Whether a bot keeps to the protocol, step by step."""
