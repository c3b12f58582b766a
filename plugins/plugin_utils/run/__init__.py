"""Planning, a host's session, the fleet's limits, apply and audit, `sidelab step`, and Windows hosts."""
