"""The client's end of the protocol: one `Session`, with a blocking driver and a Trio one (`remote`)."""
