"""The site. It changes nothing itself: what owners ask for is passed on to the server."""
