"""Planning, a host's session, the fleet's limits, and stepping."""
